"""The merge queue: one attempt at a time for each base, the person's own merges before approved tasks."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.commit_messages import tidy_message
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.task_states import require
from quarterdeck.domain.tasks import Landing, Task
from quarterdeck.engine.core.budget import person_acted
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.core.turns.messages import release
from quarterdeck.engine.evidence.overlaps import note_overlaps
from quarterdeck.engine.merging import line
from quarterdeck.engine.merging.attempt import Attempt, Result, still_stands
from quarterdeck.engine.merging.batches import Batches
from quarterdeck.engine.merging.readiness import why_not_ready
from quarterdeck.engine.merging.refusals import Refusal, error_of, record_refusal
from quarterdeck.engine.tasks import transitions
from quarterdeck.engine.tasks.archive import Archive
from quarterdeck.engine.tasks.commands import TaskCommands
from quarterdeck.engine.tasks.context import (
    TaskContext,
    context_of,
    contexts_in,
    load_view,
)
from quarterdeck.engine.tasks.jobs import TaskJobs
from quarterdeck.engine.tasks.predecessors import unmerged_predecessors
from quarterdeck.engine.tasks.reports import report
from quarterdeck.engine.tasks.worktrees import TaskWorktrees
from quarterdeck.repos.refs import resolve
from quarterdeck.store.tables.projects import ProjectRow
from quarterdeck.store.tables.tasks import TaskRow
from quarterdeck.store.transaction import Tx


class MergeQueue:
    """Lands the tasks that wait to be merged, records what became of each, and answers whoever asked."""

    def __init__(
        self,
        core: Core,
        worktrees: TaskWorktrees,
        batches: Batches,
        commands: TaskCommands,
        jobs: TaskJobs,
        archive: Archive,
    ) -> None:
        self._core = core
        self._store = core.store
        self._worktrees = worktrees
        self._batches = batches
        self._commands = commands
        self._jobs = jobs
        self._archive = archive
        self._waiting: dict[str, list[asyncio.Future[KnownError | None]]] = {}
        self._running: dict[Attempt, asyncio.Task[Result]] = {}

    async def merge(
        self, caller: Caller, context: TaskContext, commit: str | None, message: str | None, *, anyway: bool
    ) -> Task:
        """Returns once the task has landed, or raises. `commit` is the one that the person reviewed."""
        head = await resolve(context.root, f"refs/heads/{context.task.branch}") or context.task.head
        done: asyncio.Future[KnownError | None] = asyncio.get_running_loop().create_future()

        def ask(tx: Tx) -> None:
            current = context_of(tx, context.conversation)
            if current.task.phase == "merged":
                tx.then(lambda: done.set_result(None))
                return
            if message is not None:
                _set_message(current, message)
            if current.task.phase != "merging":
                current.task.merge_anyway = anyway
            self.enqueue(tx, caller, current, head, commit)
            tx.then(lambda: self._waiting.setdefault(context.conversation, []).append(done))

        await self._store.write(ask)
        if error := await done:
            raise error
        return await load_view(self._store, context.conversation)

    def enqueue(self, tx: Tx, caller: Caller, context: TaskContext, head: str | None, reviewed: str | None) -> None:
        if context.task.phase != "merging":
            _require_mergeable(tx, context, head)
            if reviewed and not (head or "").startswith(reviewed):
                raise KnownError("tasks.MOVED_ON", task=context.id)
            context.task.head = head
            context.task.returns = 0
            transitions.merge_requested(context.task, tx.now, by_rule=False)
            tx.then(lambda: self.go_on(context))
        person_acted(tx, context.project.id, caller)
        release(tx, context.worker)
        context.worker.unread = False

    def ask_by_rule(self, tx: Tx, context: TaskContext) -> bool:
        """Approves the task if the project merges by itself. True if its result is to wait for the landing."""
        approval = context.task.approval
        if approval and not approval.by_rule:
            return approval.sent_back_at is not None or approval.follows
        is_wanted = context.project.rules.auto_merge and not context.worker.held
        if not is_wanted or why_not_ready(tx, context) or line.unapproved_predecessor(tx, context):
            line.leave(tx, context, None)
            return False
        line.join(tx, context, by_rule=True)
        line.renumber(tx, context.project.id)
        tx.then(lambda: self.go_on(context))
        return True

    def record_landing(self, tx: Tx, context: TaskContext, landing: Landing) -> None:
        """Also for a merge that was made on the forge."""
        task = context.task
        if accepted := [each.text.in_english() for each in task.findings or [] if each.holds]:
            context.note(tx, Phrase.of("findings.merged_despite"), "\n".join(accepted))
        transitions.landed(task, landing)
        task.landed_message = context.commit_message
        task.drafted_message = task.merge_message = None  # further work is another change
        context.worker.trouble = None
        context.worker.changed_at = tx.now
        context.note(tx, Phrase.of("tasks.merged", base=task.base, commit=landing.after[:10]))
        if landing.anyway:
            overruled = Phrase.of("merging.merged_anyway")
            task.warn("anyway", overruled)
            context.note(tx, overruled)
        note_overlaps(tx, context)
        if task.unreported:
            report(tx, context)
        for other in contexts_in(tx, task.project, ["finished"]):
            if other.task.has_changes and (other.task.repository, other.task.base) == (task.repository, task.base):
                other.task.mark_stale()
            if task.number in other.task.built_on and other.worker.trouble is None and other.task.approval is None:
                self.ask_by_rule(tx, other)
        tx.then(lambda: self._archive.tidy(context))
        tx.then(lambda: self._answer(context.conversation, None))

    def withdraw(self, tx: Tx, context: TaskContext) -> None:
        """For a task that was cancelled or archived. Whoever waits for its merge is told."""
        line.leave(tx, context, Phrase.of("approvals.ended_closed"))
        self.call_off(tx, context)
        tx.then(lambda: self._answer(context.conversation, KnownError("tasks.MERGE_WITHDRAWN", task=context.id)))

    def call_off(self, tx: Tx, context: TaskContext) -> None:
        """Ends a check that counts on this task. The others of its batch are checked again without it."""

        def cancel() -> None:
            for attempt, job in self._running.items():
                if context.conversation in attempt.depends_on and not job.cancelling():
                    job.cancel()

        tx.then(cancel)

    def go_on(self, context: TaskContext) -> None:
        project = context.project.id
        base = line.base_of(context)
        self._core.jobs.pump((self, project, base), lambda: self._drain(project, base), project=project)

    def _answer(self, conversation: str, error: KnownError | None) -> None:
        for waiter in self._waiting.pop(conversation, []):
            if not waiter.done():
                waiter.set_result(error)

    async def _drain(self, project: str, base: line.Base) -> None:
        while contexts := await self._store.read(lambda tx: _next_up(tx, project, base)):
            result = await self._attempt(contexts)
            for context, landing in result.landed:
                await self._conclude(context, partial(self.record_landing, landing=landing))
            refusals = await self._store.read(partial(_due, refused=result.refused)) if result.refused else []
            for context, refusal in refusals:
                await self._refuse(context, refusal)
            await self._store.write_eventually(partial(_end_batch, contexts=contexts))
            if result.refused and not (refusals or result.landed):
                return  # they all wait for a resolution or a predecessor, whose end brings us back

    async def _attempt(self, contexts: list[TaskContext]) -> Result:
        attempt = Attempt(self._core, self._worktrees, self._batches, contexts)
        job = self._running[attempt] = self._core.jobs.spawn(attempt.run(), project=contexts[0].project.id)
        try:
            await asyncio.wait([job])
        finally:
            del self._running[attempt]
        return Result() if job.cancelled() else job.result()

    async def _refuse(self, seen: TaskContext, refusal: Refusal) -> None:
        failed_setup = error_of(refusal).code.startswith("SETUP_")
        details = await self._commands.excerpt(seen, "merge") if failed_setup else ""

        def record(tx: Tx, context: TaskContext) -> None:
            if still_stands(tx, seen, context):
                error = record_refusal(tx, context, refusal, details)
                tx.then(lambda: self._answer(context.conversation, error))

        await self._conclude(seen, record)

    async def _conclude(self, context: TaskContext, record: Callable[[Tx, TaskContext], None]) -> None:
        if fault := await self._jobs.conclude(context.conversation, record):
            self._answer(context.conversation, fault)


def _next_up(tx: Tx, project: str, base: line.Base) -> list[TaskContext]:
    if tx.get(ProjectRow, project) is None:
        return []
    if merging := [each for each in contexts_in(tx, project, ["merging"]) if line.base_of(each) == base]:
        return [min(merging, key=lambda each: (each.task.landing is None, each.task.merge_asked_at))]
    return line.next_batch(tx, [each for each in line.approved_in(tx, project) if line.base_of(each) == base])


def _due(tx: Tx, refused: list[tuple[TaskContext, Refusal]]) -> list[tuple[TaskContext, Refusal]]:
    """An approved task waits for its predecessors, and with a conflict it waits until nobody else resolves one."""
    first = refused[0][0]
    if first.task.phase == "merging":
        return refused
    approved = [each for each in line.approved_in(tx, first.project.id) if line.base_of(each) == line.base_of(first)]
    conflicts = [each for each in refused if error_of(each[1]).code == "MERGE_CONFLICT"]
    others = [each for each in refused if error_of(each[1]).code not in ("MERGE_CONFLICT", "MERGE_PREDECESSOR_FIRST")]
    return others if any(map(line.is_resolving, approved)) else others + conflicts[:1]


def _end_batch(tx: Tx, contexts: list[TaskContext]) -> None:
    for context in contexts:
        if task := tx.get(TaskRow, context.conversation):
            task.update_approval(in_batch=False)
    line.renumber(tx, contexts[0].project.id)


def _set_message(context: TaskContext, text: str) -> None:
    message = tidy_message(text)
    if not message:
        raise KnownError("merging.MESSAGE_EMPTY")
    if context.task.phase == "merging" and message != context.commit_message:
        raise KnownError("merging.MESSAGE_TOO_LATE", task=context.id)
    context.task.merge_message = message


def _require_mergeable(tx: Tx, context: TaskContext, head: str | None) -> None:
    facts = context.facts(tx)
    if head != context.task.head:  # somebody has committed to the branch since the check
        facts = replace(facts, has_changes=True)
    require("merge", facts)
    for earlier in unmerged_predecessors(tx, context):
        if earlier.task.phase != "merging":
            raise KnownError("tasks.MERGE_PREDECESSOR_FIRST", task=context.id, earlier=earlier.id)
