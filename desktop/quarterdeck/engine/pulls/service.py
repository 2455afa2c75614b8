"""What the person does about a task's pull request, and the one rule that pushes for them."""

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import ConversationChanged
from quarterdeck.domain.pulls import PullDetails
from quarterdeck.domain.tasks import Task
from quarterdeck.engine.core.budget import person_acted
from quarterdeck.engine.core.core import Core, Service
from quarterdeck.engine.core.turns.messages import queue_message
from quarterdeck.engine.pulls.feedback import MOST_REMARKS, MOST_RUNS, feedback_message
from quarterdeck.engine.pulls.following import Following, change_details, is_open, pull_row, record_pull
from quarterdeck.engine.tasks.context import TaskContext, case_of
from quarterdeck.engine.tasks.merging import require_person
from quarterdeck.engine.tasks.service import Tasks
from quarterdeck.repos.refs import resolve
from quarterdeck.repos.remotes import push_branch
from quarterdeck.store.transaction import Tx


class Pulls(Service):
    def __init__(self, core: Core, tasks: Tasks) -> None:
        super().__init__(core)
        self._tasks = tasks
        self.following = Following(core, tasks)
        self._offered: dict[str, str] = {}  # by conversation, the last commit that the rule tried to push

    async def start(self) -> None:
        self.store.bus.on(ConversationChanged, self._on_conversation_changed)
        for case in await self.following.start():
            self._push_by_rule_soon(case.project.id, case.conversation)

    async def open(
        self, caller: Caller, project: str, named: str, *, title: str | None = None, body: str = "", draft: bool = False
    ) -> Task:
        require_person(caller)
        async with self.following.alone(await self._tasks.find(project, named)) as case:
            _require_finished(case)
            if not case.task.has_changes:
                raise KnownError("pulls.NOTHING_TO_PUSH", task=case.id)
            forge = await self.following.forge(case)
            # Asked first, so that nothing is pushed where gh is missing or signed out.
            pull = await forge.find_pull(case.task.branch)
            await self._push(case)
            pull = pull or await forge.open_pull(
                branch=case.task.branch,
                base=case.task.base,
                title=" ".join((title or "").split()) or case.worker.title,
                body=body,
                draft=draft,
            )

            def record(tx: Tx) -> Task:
                current = case_of(tx, case.conversation)
                person_acted(tx, case.project.id, caller)
                record_pull(tx, current, pull)
                return current.view(tx)

            return await self.store.write(record)

    async def push(self, caller: Caller, project: str, named: str) -> Task:
        require_person(caller)
        async with self.following.alone(await self._tasks.find(project, named)) as case:
            _require_open(case)
            _require_finished(case)
            await self._push(case)
        return await self._view(case)

    async def refresh(self, project: str, named: str) -> Task:
        case = await self._tasks.find(project, named)
        if case.task.pull_request is None:
            raise KnownError("pulls.NO_PULL_REQUEST", task=case.id)
        await self.following.look(case)
        return await self._view(case)

    async def details(self, project: str, named: str) -> PullDetails:
        case = await self._tasks.find(project, named)
        row = await self.store.read(lambda tx: pull_row(tx, case.conversation))
        tip = await resolve(case.root, f"refs/heads/{case.task.branch}") if is_open(case.task.pull_request) else None
        return row.details.model_copy(update={"unpushed": tip not in (None, row.pushed, row.details.head)})

    async def send_feedback(self, caller: Caller, project: str, named: str) -> Task:
        require_person(caller)
        async with self.following.alone(await self._tasks.find(project, named)) as case:
            number = _require_open(case)
            runs, remarks = (await self.store.read(lambda tx: pull_row(tx, case.conversation))).details.unsent()
            runs, remarks = runs[:MOST_RUNS], remarks[:MOST_REMARKS]
            if not runs and not remarks:
                raise KnownError("pulls.NOTHING_TO_SEND", task=case.id)
            forge = await self.following.forge(case)
            message = feedback_message(number, [(run, await forge.log_of(run)) for run in runs], remarks)

            def send(tx: Tx) -> Task:
                current = case_of(tx, case.conversation)
                sent = [*pull_row(tx, case.conversation).details.sent, *(r.id for r in runs), *(r.id for r in remarks)]
                change_details(tx, current, sent=sent)
                queue_message(tx, current.worker, message, caller=caller)
                return current.view(tx)

            return await self.store.write(send)

    async def _view(self, case: TaskContext) -> Task:
        return await self.store.read(lambda tx: case_of(tx, case.conversation).view(tx))

    async def _push(self, case: TaskContext) -> None:
        commit = await push_branch(case.root, case.task.branch, case.task.base)

        def record(tx: Tx) -> None:
            current, row = case_of(tx, case.conversation), pull_row(tx, case.conversation, to_change=True)
            row.pushed = commit
            current.task.warn("push", None)
            if (pull := current.task.pull_request) and commit != row.details.head:  # its CI was of an earlier commit
                current.task.pull_request = pull.model_copy(update={"checks": "none"})
                change_details(tx, current, runs=[])

        await self.store.write(record)
        self.following.hurry(case.conversation)

    def _on_conversation_changed(self, event: ConversationChanged) -> None:
        task = event.conversation.task
        ready = task and is_open(task.pull_request) and task.state == "finished" and task.step is None
        if task and ready and task.evidence and self._offered.get(task.conversation) != task.evidence.commit:
            self._push_by_rule_soon(task.project, task.conversation)

    def _push_by_rule_soon(self, project: str, conversation: str) -> None:
        self.core.jobs.pump((self, conversation), lambda: self._push_by_rule(conversation), project=project)

    async def _push_by_rule(self, conversation: str) -> None:
        case = await self.following.current(conversation)
        if case is None or not case.project.rules.auto_push:
            return
        async with self.following.alone(case) as case:
            task, row = case.task, await self.store.read(lambda tx: pull_row(tx, conversation))
            tip = await resolve(case.root, f"refs/heads/{task.branch}")
            passed = task.check is None or (task.check.passed and task.check.commit == tip)
            if not (is_open(task.pull_request) and task.phase == "finished" and passed and tip and tip == task.head):
                return
            if tip in (row.pushed, row.details.head, self._offered.get(conversation)):
                return
            self._offered[conversation] = tip
            try:
                await self._push(case)
            except KnownError as error:
                problem = Phrase.from_error(error)
                await self.store.write(lambda tx: case_of(tx, conversation).task.warn("push", problem))


def _require_open(case: TaskContext) -> int:
    pull = case.task.pull_request
    if pull is None or not is_open(pull):
        raise KnownError("pulls.NO_PULL_REQUEST", task=case.id)
    return pull.number


def _require_finished(case: TaskContext) -> None:
    if case.task.phase in ("merged", "accepted", "merging"):
        raise KnownError("tasks.ALREADY_CLOSED", task=case.id)
    if case.task.phase != "finished":
        raise KnownError("tasks.NOT_FINISHED", task=case.id)
