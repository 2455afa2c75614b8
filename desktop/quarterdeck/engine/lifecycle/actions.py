"""What the person and the coordinator do to a task: follow up, cancel, resume, merge, accept, archive."""

from collections.abc import Callable

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.task_states import ACTIVE, is_repeat, require
from quarterdeck.domain.tasks import Task
from quarterdeck.engine.core.agents import find_agent
from quarterdeck.engine.core.budget import person_acted
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.core.requests.transactions import expire_requests
from quarterdeck.engine.core.turns import messages
from quarterdeck.engine.core.turns.recap import forget_session
from quarterdeck.engine.evidence.checks import Checks
from quarterdeck.engine.evidence.overlaps import note_overlaps
from quarterdeck.engine.merging.queue import MergeQueue
from quarterdeck.engine.tasks import transitions
from quarterdeck.engine.tasks.admission import was_dropped
from quarterdeck.engine.tasks.archive import Archive
from quarterdeck.engine.tasks.context import (
    TaskContext,
    context_of,
    contexts_numbered,
    find_context,
    has_queued_message,
    load_context,
    load_named,
    load_view,
    require_person,
)
from quarterdeck.engine.tasks.jobs import TaskJobs
from quarterdeck.engine.tasks.previews import Previews
from quarterdeck.engine.tasks.reports import report
from quarterdeck.engine.tasks.staffing import take_usual_model
from quarterdeck.engine.tasks.worktrees import TaskWorktrees
from quarterdeck.store.transaction import Tx


class TaskActions:
    """Each action asks the guards in `domain.task_states`, then makes its move through `transitions`."""

    def __init__(
        self,
        core: Core,
        worktrees: TaskWorktrees,
        jobs: TaskJobs,
        checks: Checks,
        merges: MergeQueue,
        archive: Archive,
        previews: Previews,
    ) -> None:
        self._core = core
        self._store = core.store
        self._worktrees = worktrees
        self._jobs = jobs
        self._checks = checks
        self._merges = merges
        self._archive = archive
        self._previews = previews

    async def message(self, caller: Caller, project: str, named: str, text: str, *, now: bool = False) -> Task:
        """A follow-up from the coordinator, after the worker's turn or `now`. It never overrides the person."""

        def send(tx: Tx, context: TaskContext) -> None:
            messages.check_text(text)
            worker = context.worker
            require("message", context.facts(tx, caller))
            if worker.trouble and worker.trouble.kind != "limit" and not worker.held:
                messages.release(tx, worker)
            context.task.returns = 0
            context.task.question = None
            expire_questions(tx, context)
            subject = Phrase.of("chat.about_follow_up")
            messages.queue_message(tx, worker, text, now=now, subject=subject)

        return await self._act(caller, project, named, send)

    async def cancel(self, caller: Caller, project: str, named: str) -> Task:
        def cancel(tx: Tx, context: TaskContext) -> None:
            was_active = context.task.phase in ACTIVE
            require("cancel", context.facts(tx, caller))
            transitions.cancelled(context.task)
            self._drop_pending(tx, context)
            context.worker.held |= caller.is_person
            note_overlaps(tx, context)
            if was_active and caller.is_person:  # else it would wait for a result that never comes
                report(tx, context, Phrase.of("tasks.cancelled_by_person"))

        task = await self._act(caller, project, named, cancel)
        await self._wind_down(task.conversation)
        return await load_view(self._store, task.conversation)

    async def resume(self, caller: Caller, project: str, named: str, agent: str | None = None) -> Task:
        context = await load_named(self._store, project, named)
        successor = await self._store.read(lambda tx: find_agent(tx, agent).name) if agent else context.worker.agent
        handover = successor != context.worker.agent
        stalled = context.worker.trouble is not None and context.worker.trouble.kind == "stalled"
        if context.worker.turn != "idle" and (handover or stalled):
            await self._core.turns.stop(context.conversation)
        if handover:
            await self._core.sessions.close(context.conversation)

        def resume(tx: Tx, context: TaskContext) -> None:
            task = context.task
            worker = context.worker
            facts = context.facts(tx, caller)
            require("hand-over" if handover else "resume", facts)
            if handover:
                context.note(tx, Phrase.of("tasks.handed_over", agent=successor))
                forget_session(tx, worker)
                worker.agent = successor
                worker.chosen = {}
                take_usual_model(tx, context.project, worker)
                worker.options = []
                worker.commands = []
            elif worker.turn != "idle" or is_repeat("resume", facts):
                return
            dropped = [
                each.task.number for each in contexts_numbered(tx, task.project, task.after) if was_dropped(each)
            ]
            task.after = [number for number in task.after if number not in dropped]
            transitions.resumed(task, by_person=caller.is_person)
            worker.archived = False
            if task.phase == "finished" and worker.trouble:
                reminder = f"This is still open: {worker.trouble.reason.in_english()}"
                messages.queue_message(tx, worker, reminder, subject=Phrase.of("chat.about_going_on"))
            expire_questions(tx, context)
            messages.resume(tx, worker)

        return await self._act(caller, project, named, resume)

    async def merge(
        self, caller: Caller, project: str, named: str, commit: str | None, message: str | None, *, anyway: bool
    ) -> Task:
        """The person's own edits in the worktree are committed and checked first."""
        require_person(caller)
        context = await load_named(self._store, project, named)
        if context.task.phase == "finished":
            unseen = commit is not None and await self._worktrees.has_unseen_edits(context)
            is_current = commit is not None and (context.task.head or "").startswith(commit)
            await self._checks.recheck_if_edited(context)
            if unseen:
                raise KnownError("tasks.MOVED_ON", task=context.id)
            context = await load_context(self._store, context.conversation)
            if is_current and context.task.phase == "checking":
                commit = None  # the edits that the diff showed make a new one
        if context.task.phase == "checking" and not context.task.unreported:
            await self._jobs.wait(context.conversation)
        return await self._merges.merge(caller, context, commit, message, anyway=anyway)

    async def accept(self, caller: Caller, project: str, named: str) -> Task:
        """Closes a finished task without merging. Only the person may leave changes behind that way."""

        def accept(tx: Tx, context: TaskContext) -> None:
            facts = context.facts(tx, caller)
            if is_repeat("accept", facts):
                return
            require("accept", facts)
            transitions.accepted(context.task)
            context.worker.trouble = None
            context.worker.unread = False
            note_overlaps(tx, context)
            tx.then(lambda: self._archive.tidy(context))

        return await self._act(caller, project, named, accept)

    async def recheck(self, caller: Caller, project: str, named: str) -> Task:
        """Also the way to finish a task that failed or was cancelled, as its worktree stands."""

        def recheck(tx: Tx, context: TaskContext) -> None:
            require("recheck", context.facts(tx, caller))
            messages.release(tx, context.worker)
            expire_questions(tx, context)
            self._checks.ask_for(tx, context)

        return await self._act(caller, project, named, recheck)

    async def set_archived(
        self, caller: Caller, project: str, named: str, archived: bool, *, discard_ignored: bool = False
    ) -> Task:
        require_person(caller)
        context = await load_named(self._store, project, named)
        was_active = context.task.phase in ACTIVE
        if archived:
            await self.discard(context.conversation, discard_ignored=discard_ignored)
        elif context.task.saved and context.task.phase != "accepted":
            await self._worktrees.make(context.conversation)

        def mark(tx: Tx, context: TaskContext) -> None:
            going_on = context.task.phase in (*ACTIVE, "merging") or has_queued_message(tx, context.conversation)
            if archived and going_on:  # another client's doing, while the worktree was being saved
                raise KnownError("tasks.STILL_WORKING", task=context.id)
            context.worker.archived = archived
            context.worker.unread = False
            note_overlaps(tx, context)
            if archived and was_active and context.task.phase == "cancelled":
                report(tx, context, Phrase.of("tasks.cancelled_by_person"))

        return await self._act(caller, project, named, mark)

    async def discard(self, conversation: str, *, discard_ignored: bool = False) -> None:
        """Stops the task and takes its worktree away, as before an archive or a deletion."""

        def halt(tx: Tx) -> None:
            context = context_of(tx, conversation)
            require("archive", context.facts(tx))
            transitions.halted(context.task)
            self._drop_pending(tx, context)

        await self._store.write(halt)
        await self._wind_down(conversation)
        await self._archive.put_away(conversation, discard_ignored=discard_ignored)

    def _drop_pending(self, tx: Tx, context: TaskContext) -> None:
        self._merges.withdraw(tx, context)
        context.worker.trouble = None
        messages.drop_waiting_messages(tx, context.worker)
        expire_questions(tx, context)

    async def _wind_down(self, conversation: str) -> None:
        await self._core.turns.stop(conversation, hold=False)
        await self._jobs.interrupt(conversation)
        await self._previews.stop(conversation)
        # Another client may have set it going again meanwhile.
        async with self._core.sessions.alone(conversation):
            if not ((live := self._core.sessions.live(conversation)) and live.in_turn):
                await self._core.sessions.close(conversation)
        if (context := await load_context(self._store, conversation)).task.phase == "checking":
            self._checks.begin(context)

    async def _act(self, caller: Caller, project: str, named: str, change: Callable[[Tx, TaskContext], None]) -> Task:
        def act(tx: Tx) -> Task:
            context = find_context(tx, project, named)
            change(tx, context)
            person_acted(tx, context.project.id, caller)
            return context.view(tx)

        return await self._store.write(act)


def expire_questions(tx: Tx, context: TaskContext) -> None:
    if context.worker.turn == "idle":  # in a turn, what is open is the agent's own request
        expire_requests(tx, context.conversation, questions=True)
