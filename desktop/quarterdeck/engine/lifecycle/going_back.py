"""Rewinds a task to the end of a turn, discards one file's changes, and undoes either."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.checkpoints import Reversal, Work
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.fences import defused
from quarterdeck.domain.task_states import Action, require
from quarterdeck.domain.tasks import Task
from quarterdeck.engine.core.budget import person_acted
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.evidence.checks import Checks
from quarterdeck.engine.lifecycle.actions import expire_questions
from quarterdeck.engine.tasks import transitions
from quarterdeck.engine.tasks.checkpoints import checkpoint_of
from quarterdeck.engine.tasks.context import (
    TaskContext,
    change_task,
    has_queued_message,
    load_context,
    load_named,
    load_view,
    require_person,
)
from quarterdeck.engine.tasks.jobs import TaskJobs
from quarterdeck.engine.tasks.worktrees import TaskWorktrees
from quarterdeck.repos.candidates import work_so_far
from quarterdeck.repos.diffs import changes_between
from quarterdeck.repos.going_back import give_up_merge, restore_files, return_to
from quarterdeck.repos.merges import Change, apply_change
from quarterdeck.repos.reading import tree_path
from quarterdeck.repos.refs import commit_tree, is_ancestor
from quarterdeck.repos.wording import printable
from quarterdeck.store.transaction import Tx

_UNDO_STEPS = 50

# Changes the worktree, which holds the given work, and returns what it holds then.
_Move = Callable[[TaskContext, Work], Awaitable[Work]]


@dataclass(frozen=True)
class _Step:
    """One way of going back, and what the person and the worker are told of it."""

    action: Action
    move: _Move
    what: Phrase
    for_worker: str


class GoingBack:
    """The conversation stays as it is. The worker is told with its next message, so going back starts no turn."""

    def __init__(self, core: Core, worktrees: TaskWorktrees, jobs: TaskJobs, checks: Checks) -> None:
        self._store = core.store
        self._worktrees = worktrees
        self._jobs = jobs
        self._checks = checks

    async def rewind(self, caller: Caller, project: str, named: str, turn: int) -> Task:
        context = await self._allowed(caller, project, named, "rewind")
        checkpoint = checkpoint_of(context.task, turn)
        if landed := context.task.landed:
            later = [await is_ancestor(context.root, each, checkpoint.start) for each in (landed.head, landed.after)]
            if not any(later):
                raise KnownError("going_back.TURN_LANDED", task=context.id, turn=turn)

        async def move(context: TaskContext, _: Work) -> Work:
            return await self._return_to(context, Work.model_validate(checkpoint.model_dump()))

        told = (
            f"The person rewound your worktree to the end of turn {turn}. "
            "What was changed after that is gone on purpose. Do not redo it unless asked."
        )
        return await self._take(
            caller, context, _Step("rewind", move, Phrase.of("going_back.rewound", turn=turn), told)
        )

    async def discard(self, caller: Caller, project: str, named: str, path: str) -> Task:
        context = await self._allowed(caller, project, named, "discard")
        path = tree_path(path)
        context = await self._worktrees.make(context.conversation)
        await _names_of(context, *await work_so_far(await self._worktrees.source(context)), path)

        async def move(context: TaskContext, now: Work) -> Work:
            await restore_files(context.folder, now.start, await _names_of(context, now.start, now.head, path))
            candidate = await self._worktrees.take_candidate_while_alone(context.conversation)
            return now.model_copy(update={"start": candidate.start, "head": candidate.head})

        told = f"The person discarded your changes to `{defused(path)}`. Do not redo them unless asked."
        what = Phrase.of("going_back.discarded", path=path)
        return await self._take(caller, context, _Step("discard", move, what, told))

    async def undo(self, caller: Caller, project: str, named: str) -> Task:
        context = await self._allowed(caller, project, named, "undo")
        last = (context.task.reversals or [])[-1]
        is_rewind = last.what.code == "rewound"
        what = Phrase.of("going_back.rewind_undone" if is_rewind else "going_back.discard_undone", **last.what.params)
        told = f"The person undid this, so those changes are back: {defused(last.what.in_english())}"
        return await self._take(caller, context, _Step("undo", partial(self._undo, last), what, told))

    async def _undo(self, last: Reversal, context: TaskContext, now: Work) -> Work:
        """Edits that the person has made since stay."""
        if (context.task.reversals or [])[-1:] != [last]:  # another client was quicker
            raise KnownError("going_back.NOTHING_TO_UNDO", task=context.id)
        if now.head == last.after.head:
            return await self._return_to(context, last.before)
        onto = last.before
        if now.start != last.after.start:  # it has taken in a predecessor's later work
            moved = await apply_change(context.root, now.start, last.after.start, last.after.head)
            since = await commit_tree(context.root, moved.tree, [now.start], "Before the edits")
        else:
            since = last.after.head
        trial = await apply_change(context.root, onto.head, since, now.head)
        if trial.conflicts:
            raise KnownError("going_back.EDITED_SINCE", task=context.id, commit=onto.head[:10])
        await self._return_to(context, onto)
        await change_task(self._store, context.conversation, lambda _, each: _hold(each, onto))
        await restore_files(context.folder, trial.tree, ["."])
        candidate = await self._worktrees.take_candidate_while_alone(context.conversation)
        return onto.model_copy(update={"start": candidate.start, "head": candidate.head})

    async def _return_to(self, context: TaskContext, work: Work) -> Work:
        await return_to(await self._worktrees.source(context), Change(work.start, work.head))
        return work

    async def _allowed(self, caller: Caller, project: str, named: str, action: Action) -> TaskContext:
        require_person(caller)
        context = await load_named(self._store, project, named)
        require(action, await self._store.read(context.facts))
        return context

    async def _take(self, caller: Caller, context: TaskContext, step: _Step) -> Task:
        """While the files move the task counts as being checked, so it cannot land, and a restart checks it."""
        conversation = context.conversation

        def begin(tx: Tx, context: TaskContext) -> None:
            require(step.action, context.facts(tx))
            transitions.check_requested(context.task)
            context.task.question = None
            context.worker.trouble = None
            context.worker.held &= has_queued_message(tx, conversation)
            expire_questions(tx, context)
            person_acted(tx, context.project.id, caller)

        await self._worktrees.make(conversation)
        await change_task(self._store, conversation, begin)
        try:
            await self._jobs.interrupt(conversation)
            async with self._worktrees.alone(conversation):
                context, before = await self._commit_everything(conversation)
                after = await step.move(context, before)
                await change_task(self._store, conversation, partial(self._record, step, before, after))
        finally:
            self._checks.begin(context)
        return await load_view(self._store, conversation)

    async def _commit_everything(self, conversation: str) -> tuple[TaskContext, Work]:
        """So that an undo also brings back what was uncommitted."""
        try:
            candidate = await self._worktrees.take_candidate_while_alone(conversation)
        except KnownError as error:
            if error.code != "CONFLICT_UNRESOLVED":
                raise
            context = await load_context(self._store, conversation)
            candidate = await give_up_merge(await self._worktrees.source(context), context.commit_message)

        def record(_: Tx, context: TaskContext) -> tuple[TaskContext, Work]:
            task = context.task
            work = Work(
                start=candidate.start, head=candidate.head, built_from=task.built_from, message=task.drafted_message
            )
            _hold(context, work)
            return context, work

        return await change_task(self._store, conversation, record)

    def _record(self, step: _Step, before: Work, after: Work, tx: Tx, context: TaskContext) -> None:
        task = context.task
        earlier = task.reversals or []
        if step.action == "undo":
            task.reversals = earlier[:-1]
        else:
            task.reversals = [*earlier, Reversal(what=step.what, before=before, after=after)][-_UNDO_STEPS:]
        _hold(context, after)
        task.take_in = None
        task.warn("returned", None)
        context.worker.reminder = "\n".join(filter(None, [context.worker.reminder, step.for_worker]))
        context.note(tx, step.what)
        self._checks.update_successors(tx, context)


def _hold(context: TaskContext, work: Work) -> None:
    task = context.task
    task.mark_stale()
    task.start = task.origin = work.start
    task.head = work.head
    task.built_from = work.built_from or task.built_from
    task.drafted_message = work.message


async def _names_of(context: TaskContext, start: str, latest: str, path: str) -> list[str]:
    """A changed file's name, and its old one if it was renamed."""
    for change in await changes_between(context.root, start, latest):
        names = [change.path, *filter(None, [change.old_path])]
        if path in map(printable, names):
            return names
    raise KnownError("tasks.FILE_NOT_CHANGED", task=context.id, path=path)
