"""What the person and the coordinator do to a task: follow up, cancel, resume, accept, archive."""

from collections.abc import Callable

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.task_states import ACTIVE
from quarterdeck.domain.tasks import Task
from quarterdeck.engine.core.agents import find_agent
from quarterdeck.engine.core.budget import person_acted
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.core.requests.transactions import expire_requests
from quarterdeck.engine.core.turns import messages
from quarterdeck.engine.core.turns.recap import forget_session
from quarterdeck.engine.tasks.admission import was_dropped
from quarterdeck.engine.tasks.archive import Archive
from quarterdeck.engine.tasks.checks import Checks
from quarterdeck.engine.tasks.context import TaskContext, case_of, cases_numbered, find_case, has_queued_message
from quarterdeck.engine.tasks.merging import MergeQueue, require_person
from quarterdeck.engine.tasks.overlaps import note_overlaps
from quarterdeck.engine.tasks.previews import Previews
from quarterdeck.engine.tasks.reports import report
from quarterdeck.engine.tasks.workshop import Workshop
from quarterdeck.store.transaction import Tx


class TaskActions:
    def __init__(
        self, core: Core, workshop: Workshop, checks: Checks, merges: MergeQueue, archive: Archive, previews: Previews
    ) -> None:
        self._core = core
        self._store = core.store
        self._workshop = workshop
        self._checks = checks
        self._merges = merges
        self._archive = archive
        self._previews = previews

    async def message(self, caller: Caller, project: str, named: str, text: str) -> Task:
        """A follow-up from the coordinator. It waits for the worker's turn to end, and never overrides the person."""

        def send(tx: Tx, case: TaskContext) -> None:
            messages.check_text(text)
            worker = case.worker
            if worker.archived or (worker.held and case.task.phase == "cancelled"):
                raise KnownError("tasks.CLOSED_BY_PERSON", task=case.id)
            if worker.trouble and worker.trouble.kind != "limit" and not worker.held:
                messages.release(tx, worker)
            case.task.returns, case.task.question = 0, None
            expire_questions(tx, case)
            messages.queue_message(tx, worker, text)

        return await self._act(caller, project, named, send)

    async def cancel(self, caller: Caller, project: str, named: str) -> Task:
        def cancel(tx: Tx, case: TaskContext) -> None:
            was_active = case.task.phase in ACTIVE
            if case.task.phase in ("merged", "accepted") and not has_queued_message(tx, case.conversation):
                raise KnownError("tasks.ALREADY_CLOSED", task=case.id)
            if not caller.is_person and case.task.phase == "merging":
                raise KnownError("tasks.LANDING_NOW", task=case.id)
            self._halt(tx, case)
            if case.task.phase == "finished":
                case.task.phase = "cancelled"
            case.worker.held |= caller.is_person
            note_overlaps(tx, case)
            if was_active and caller.is_person:  # else it would wait for a result that never comes
                report(tx, case, Phrase.of("tasks.cancelled_by_person"))

        task = await self._act(caller, project, named, cancel)
        await self._wind_down(task.conversation)
        return await self._view(task.conversation)

    async def resume(self, caller: Caller, project: str, named: str, agent: str | None = None) -> Task:
        case = await self._store.read(lambda tx: find_case(tx, project, named))
        successor = await self._store.read(lambda tx: find_agent(tx, agent).name) if agent else case.worker.agent
        handover = successor != case.worker.agent
        stalled = case.worker.trouble is not None and case.worker.trouble.kind == "stalled"
        if case.worker.turn != "idle" and (handover or stalled):
            await self._core.turns.stop(case.conversation)
        if handover:
            await self._core.sessions.close(case.conversation)

        def resume(tx: Tx, case: TaskContext) -> None:
            task, worker = case.task, case.worker
            if task.phase in ("merged", "accepted", "merging"):
                raise KnownError("tasks.ALREADY_CLOSED", task=case.id)
            if handover:
                case.note(tx, Phrase.of("tasks.handed_over", agent=successor))
                forget_session(tx, worker)
                worker.agent, worker.chosen, worker.options, worker.commands = successor, {}, [], []
            elif worker.turn != "idle" or (task.phase == "checking" and not worker.held):
                return
            elif task.phase == "finished" and worker.trouble is None and not has_queued_message(tx, worker.id):
                raise KnownError("tasks.NOTHING_TO_RESUME", task=case.id)
            dropped = [each.task.number for each in cases_numbered(tx, task.project, task.after) if was_dropped(each)]
            task.after = [number for number in task.after if number not in dropped]
            task.urged, task.returns, worker.archived = caller.is_person, 0, False
            if task.phase == "finished" and worker.trouble:
                messages.queue_message(tx, worker, f"This is still open: {worker.trouble.reason.in_english()}")
            elif task.phase == "cancelled":
                task.phase = "working" if task.start else "queued"
            expire_questions(tx, case)
            messages.resume(tx, worker)

        return await self._act(caller, project, named, resume)

    async def accept(self, caller: Caller, project: str, named: str) -> Task:
        """Closes a finished task without merging. Only the person may leave changes behind that way."""

        def accept(tx: Tx, case: TaskContext) -> None:
            task = case.task
            if task.phase == "accepted":
                return
            if task.phase == "merged":
                raise KnownError("tasks.ALREADY_CLOSED", task=case.id)
            if task.phase != "finished" or has_queued_message(tx, case.conversation):
                raise KnownError("tasks.NOT_FINISHED", task=case.id)
            if task.has_changes and not caller.is_person:
                raise KnownError("tasks.HAS_CHANGES", task=case.id)
            task.phase, case.worker.trouble, case.worker.unread = "accepted", None, False
            note_overlaps(tx, case)
            tx.then(lambda: self._archive.tidy(case))

        return await self._act(caller, project, named, accept)

    async def recheck(self, caller: Caller, project: str, named: str) -> Task:
        """Also the way to finish a task that failed or was cancelled, as its worktree stands."""

        def recheck(tx: Tx, case: TaskContext) -> None:
            task, worker = case.task, case.worker
            if worker.archived:
                raise KnownError("tasks.TASK_ARCHIVED", task=case.id)
            if task.head is None:
                raise KnownError("tasks.NO_WORKTREE", task=case.id)
            if worker.turn != "idle" or task.phase == "merging":
                raise KnownError("tasks.STILL_WORKING", task=case.id)
            messages.release(tx, worker)
            expire_questions(tx, case)
            self._checks.ask_for(tx, case)

        return await self._act(caller, project, named, recheck)

    async def set_archived(
        self, caller: Caller, project: str, named: str, archived: bool, *, discard_ignored: bool = False
    ) -> Task:
        require_person(caller)
        case = await self._store.read(lambda tx: find_case(tx, project, named))
        was_active = case.task.phase in ACTIVE
        if archived:
            await self.discard(case.conversation, discard_ignored=discard_ignored)
        elif case.task.saved and case.task.phase != "accepted":
            await self._workshop.make_worktree(case.conversation)

        def mark(tx: Tx, case: TaskContext) -> None:
            going_on = case.task.phase in (*ACTIVE, "merging") or has_queued_message(tx, case.conversation)
            if archived and going_on:  # another client's doing, while the worktree was being saved
                raise KnownError("tasks.STILL_WORKING", task=case.id)
            case.worker.archived, case.worker.unread = archived, False
            note_overlaps(tx, case)
            if archived and was_active and case.task.phase == "cancelled":
                report(tx, case, Phrase.of("tasks.cancelled_by_person"))

        return await self._act(caller, project, named, mark)

    async def discard(self, conversation: str, *, discard_ignored: bool = False) -> None:
        """Stops the task and takes its worktree away, as before an archive or a deletion."""
        await self._store.write(lambda tx: self._halt(tx, case_of(tx, conversation)))
        await self._wind_down(conversation)
        await self._archive.put_away(conversation, discard_ignored=discard_ignored)

    def _halt(self, tx: Tx, case: TaskContext) -> None:
        task, worker = case.task, case.worker
        self._merges.withdraw(tx, case)
        if task.phase == "merging":
            task.phase = "finished"
        elif task.phase in ACTIVE:
            task.phase = "cancelled"
        task.unreported, task.question, task.urged, task.waiting = False, None, False, None
        worker.trouble = None
        messages.drop_waiting_messages(tx, worker)
        expire_questions(tx, case)

    async def _wind_down(self, conversation: str) -> None:
        await self._core.turns.stop(conversation, hold=False)
        await self._workshop.interrupt(conversation)
        await self._previews.stop(conversation)
        # Another client may have set it going again meanwhile.
        async with self._core.sessions.alone(conversation):
            if not ((live := self._core.sessions.live(conversation)) and live.in_turn):
                await self._core.sessions.close(conversation)
        if (case := await self._workshop.case(conversation)).task.phase == "checking":
            self._checks.begin(case)

    async def _act(self, caller: Caller, project: str, named: str, change: Callable[[Tx, TaskContext], None]) -> Task:
        def act(tx: Tx) -> Task:
            case = find_case(tx, project, named)
            change(tx, case)
            person_acted(tx, case.project.id, caller)
            return case.view(tx)

        return await self._store.write(act)

    async def _view(self, conversation: str) -> Task:
        return await self._store.read(lambda tx: case_of(tx, conversation).view(tx))


def expire_questions(tx: Tx, case: TaskContext) -> None:
    if case.worker.turn == "idle":  # in a turn, what is open is the agent's own request
        expire_requests(tx, case.conversation, questions=True)
