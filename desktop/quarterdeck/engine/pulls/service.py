"""What the person does about a task's pull request, and the one rule that pushes for them."""

from dataclasses import dataclass

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.pulls import PullDetails
from quarterdeck.domain.task_states import require
from quarterdeck.domain.tasks import Task
from quarterdeck.engine.check_folders.service import CheckFolders
from quarterdeck.engine.core.budget import person_acted
from quarterdeck.engine.core.core import Core, Service
from quarterdeck.engine.core.turns.messages import queue_message
from quarterdeck.engine.merging.forge_merges import ForgeMerges
from quarterdeck.engine.pulls.feedback import MOST_REMARKS, MOST_RUNS, feedback_message
from quarterdeck.engine.pulls.following import Following, change_details, is_open, pull_row, record_pull
from quarterdeck.engine.pulls.pushed import is_pushed
from quarterdeck.engine.pulls.pushing import Pusher
from quarterdeck.engine.tasks.context import TaskContext, context_of, load_named, load_view, require_person
from quarterdeck.repos.pull_templates import pull_template
from quarterdeck.store.announcements import (
    Announcement,
    EvidenceRecorded,
    MessageWithdrawn,
    PullRequestChanged,
    RequestClosed,
    TaskMoved,
    TurnEnded,
)
from quarterdeck.store.cards import views
from quarterdeck.store.tables.conversations import CardRow
from quarterdeck.store.transaction import Tx

_MAY_ALLOW_A_PUSH = (TaskMoved, EvidenceRecorded, PullRequestChanged, TurnEnded, MessageWithdrawn, RequestClosed)


@dataclass(frozen=True)
class PullSources:
    """What a new pull request's title and description are made from."""

    subject: str  # of the task's commit message
    explanation: str  # the rest of that message
    template: str
    task: Task


class Pulls(Service):
    """Opens and pushes to pull requests, and sends their news to the worker."""

    def __init__(self, core: Core, forge_merges: ForgeMerges, folders: CheckFolders) -> None:
        super().__init__(core)
        self.following = Following(core, forge_merges)
        self._pusher = Pusher(core, folders)
        self._offered: dict[str, str] = {}  # by conversation, the last commit that the rule tried to push

    async def start(self) -> None:
        self.store.bus.on_any(_MAY_ALLOW_A_PUSH, self._on_news)
        for context in await self.following.start():
            self._push_by_rule_soon(context.project.id, context.conversation)

    async def open(
        self, caller: Caller, project: str, named: str, *, title: str | None = None, body: str = "", draft: bool = False
    ) -> Task:
        require_person(caller)
        async with self.following.alone(await load_named(self.store, project, named)) as context:
            require("pr-open", await self.store.read(context.facts))
            forge = await self.following.forge(context)
            # Asked first, so that nothing is pushed where gh is missing or signed out.
            pull = await forge.find_pull(context.task.branch)
            await self._push(context)
            pull = pull or await forge.open_pull(
                branch=context.task.branch,
                base=context.task.base,
                title=" ".join((title or "").split()) or context.worker.title,
                body=body,
                draft=draft,
            )

            def record(tx: Tx) -> Task:
                current = context_of(tx, context.conversation)
                person_acted(tx, context.project.id, caller)
                record_pull(tx, current, pull)
                return current.view(tx)

            return await self.store.write(record)

    async def push(self, caller: Caller, project: str, named: str) -> Task:
        require_person(caller)
        async with self.following.alone(await load_named(self.store, project, named)) as context:
            require("pr-push", await self.store.read(context.facts))
            await self._push(context)
        return await load_view(self.store, context.conversation)

    async def refresh(self, project: str, named: str) -> Task:
        context = await load_named(self.store, project, named)
        if context.task.pull_request is None:
            raise KnownError("pulls.NO_PULL_REQUEST", task=context.id)
        await self.following.look(context)
        return await load_view(self.store, context.conversation)

    async def details(self, project: str, named: str) -> PullDetails:
        context = await load_named(self.store, project, named)
        row = await self.store.read(lambda tx: pull_row(tx, context.conversation))
        unpushed = context.task.has_open_pull and not await is_pushed(context, row.details.head, row.pushed)
        return row.details.model_copy(update={"unpushed": unpushed})

    async def sources(self, project: str, named: str) -> PullSources:
        context = await load_named(self.store, project, named)
        subject, _, explanation = context.commit_message.partition("\n")
        template = await pull_template(context.root, context.task.origin) if context.task.origin else ""
        return PullSources(subject, explanation, template, await load_view(self.store, context.conversation))

    async def send_feedback(self, caller: Caller, project: str, named: str) -> Task:
        require_person(caller)
        async with self.following.alone(await load_named(self.store, project, named)) as context:
            require("pr-send", await self.store.read(context.facts))
            assert context.task.pull_request is not None
            number = context.task.pull_request.number
            runs, remarks = (await self.store.read(lambda tx: pull_row(tx, context.conversation))).details.unsent()
            runs = runs[:MOST_RUNS]
            remarks = remarks[:MOST_REMARKS]
            if not runs and not remarks:
                raise KnownError("pulls.NOTHING_TO_SEND", task=context.id)
            forge = await self.following.forge(context)
            message = feedback_message(number, [(run, await forge.log_of(run)) for run in runs], remarks)

            def send(tx: Tx) -> Task:
                current = context_of(tx, context.conversation)
                sent = [
                    *pull_row(tx, context.conversation).details.sent,
                    *(r.id for r in runs),
                    *(r.id for r in remarks),
                ]
                change_details(tx, current, sent=sent)
                subject = Phrase.of("chat.about_pull_request", number=number)
                queue_message(tx, current.worker, message, caller=caller, subject=subject)
                return current.view(tx)

            return await self.store.write(send)

    async def _push(self, context: TaskContext) -> None:
        await self._pusher.push(context)
        self.following.hurry(context.conversation)

    def _on_news(self, news: Announcement) -> None:
        if news.may_affect_landing:
            key = (self, "ready", news.conversation)
            self.core.jobs.pump(key, lambda: self._push_if_ready(news.conversation), project=news.project)

    async def _push_if_ready(self, conversation: str) -> None:
        cards = await self.store.read(lambda tx: views(tx, CardRow.conversation == conversation))
        task = cards[0].task if cards else None
        if task is None or not is_open(task.pull_request) or task.state != "finished" or task.step is not None:
            return
        if task.evidence and self._offered.get(conversation) != task.evidence.commit:
            self._push_by_rule_soon(task.project, conversation)

    def _push_by_rule_soon(self, project: str, conversation: str) -> None:
        self.core.jobs.pump((self, conversation), lambda: self._push_by_rule(conversation), project=project)

    async def _push_by_rule(self, conversation: str) -> None:
        context = await self.following.current(conversation)
        if context is None or not context.project.rules.auto_push:
            return
        async with self.following.alone(context) as context:
            task = context.task
            row = await self.store.read(lambda tx: pull_row(tx, conversation))
            tip = task.head
            passed = task.check is None or (task.check.passed and task.check.commit == tip)
            if not (is_open(task.pull_request) and task.phase == "finished" and passed and tip):
                return
            view = await load_view(self.store, conversation)
            if any(finding.kind == "stray_files" for finding in view.findings):  # a pushed secret cannot be taken back
                return
            if tip == self._offered.get(conversation) or await is_pushed(context, row.details.head, row.pushed):
                return
            self._offered[conversation] = tip
            try:
                await self._push(context)
            except KnownError as error:
                problem = Phrase.from_error(error)
                await self.store.write(lambda tx: context_of(tx, conversation).task.warn("push", problem))
