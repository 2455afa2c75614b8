"""Keeps each task's pull request up to date. Nothing is asked of the forge unless one is open."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from sqlmodel import col

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import ListChanged
from quarterdeck.domain.pulls import CiRun, PullDetails, Remark, checks_of, review_of
from quarterdeck.domain.tasks import PullRequest
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.merging.forge_merges import ForgeMerges
from quarterdeck.engine.pulls.pushed import change_on_forge
from quarterdeck.engine.tasks.context import TaskContext, context_of
from quarterdeck.repos.forge import Forge, Pull, RateLimited
from quarterdeck.repos.forge_remotes import Remote, find_remote
from quarterdeck.repos.locks import exclusively
from quarterdeck.repos.refs import is_ancestor, resolve
from quarterdeck.store.announcements import Announcement, ConversationArchived, ConversationReleased, PullRequestChanged
from quarterdeck.store.tables.pulls import PullRow
from quarterdeck.store.tables.tasks import TaskRow
from quarterdeck.store.transaction import Tx

_BACK_OFF = 1.5
_LONGEST_PAUSE = 600


def is_open(pull: PullRequest | None) -> bool:
    return pull is not None and pull.is_open


def pull_row(tx: Tx, conversation: str, *, to_change: bool = False) -> PullRow:
    if row := tx.get(PullRow, conversation):
        return row
    return tx.insert(PullRow(conversation=conversation)) if to_change else PullRow(conversation=conversation)


def change_details(tx: Tx, context: TaskContext, **changes: object) -> bool:
    row = pull_row(tx, context.conversation, to_change=True)
    details = row.details.model_copy(update=changes)
    changed = details != row.details
    if changed:
        row.details = details
        tx.emit(ListChanged(name="pulls", project=context.project.id))
    return changed


def record_pull(
    tx: Tx,
    context: TaskContext,
    pull: Pull,
    runs: Sequence[CiRun] = (),
    remarks: Sequence[Remark] = (),
    problem: Phrase | None = None,
) -> bool:
    """Returns whether anything was new."""
    earlier = context.task.pull_request
    summary = PullRequest(
        number=pull.number,
        url=pull.url,
        state=pull.state,
        checks=checks_of(runs),
        review=review_of(remarks),
        comments=sum(bool(remark.text) for remark in remarks),
    )
    if summary != earlier:
        context.task.pull_request = summary
    if earlier is None or earlier.number != pull.number:
        context.note(tx, Phrase.of("pulls.opened", number=pull.number, url=pull.url))
    else:
        if summary.checks == "failed" != earlier.checks:
            _tell(tx, context, Phrase.of("pulls.ci_failed", number=pull.number))
        if (count := summary.comments - earlier.comments) > 0:
            _tell(tx, context, Phrase.of("pulls.new_comments", number=pull.number, count=count))
    changed = change_details(tx, context, head=pull.head, runs=list(runs), remarks=list(remarks), problem=problem)
    return changed or summary != earlier


def _tell(tx: Tx, context: TaskContext, news: Phrase) -> None:
    context.note(tx, news)
    context.worker.unread = True


async def _runs_and_remarks(
    forge: Forge, pull: Pull, known: PullDetails
) -> tuple[list[CiRun], list[Remark], Phrase | None]:
    """What cannot be read stays as it was known, and hides nothing else. A fine-grained token may not read checks."""
    runs = known.runs if known.head == pull.head else []
    remarks = known.remarks
    problem = None
    try:
        runs = await forge.checks(pull.head)
    except KnownError as error:
        problem = Phrase.of("pulls.ci_refused") if error.code == "FORGE_REFUSED" else Phrase.from_error(error)
    try:
        remarks = await forge.remarks(pull.number)
    except KnownError as error:
        problem = Phrase.from_error(error)
    return runs, remarks, problem


class Following:
    """Asks the forge about open pull requests, less often while nothing changes."""

    def __init__(self, core: Core, forge_merges: ForgeMerges) -> None:
        self.first_pause = 30.0
        self._core = core
        self._store = core.store
        self._forge_merges = forge_merges
        self._forges: dict[Remote, Forge] = {}
        self._hurry: dict[str, asyncio.Event] = {}  # one for each conversation that is followed

    @property
    def followed(self) -> list[str]:
        return list(self._hurry)

    async def start(self) -> list[TaskContext]:
        """Returns the tasks whose pull requests were open when the engine last ran."""

        def with_open_pulls(tx: Tx) -> list[TaskContext]:
            tasks = tx.all(TaskRow, col(TaskRow.pull_request).is_not(None))
            return [context_of(tx, task.conversation) for task in tasks if is_open(task.pull_request)]

        self._store.bus.on_any((PullRequestChanged, ConversationArchived, ConversationReleased), self._on_news)
        contexts = await self._store.read(with_open_pulls)
        for context in contexts:
            self._follow(context.conversation, 0)
        return contexts

    def hurry(self, conversation: str) -> None:
        """News is to be expected, so the pauses start short again."""
        if event := self._hurry.get(conversation):
            event.set()

    async def current(self, conversation: str) -> TaskContext | None:
        """None once the task has been archived or deleted."""
        context = await self._store.read(lambda tx: tx.get(TaskRow, conversation) and context_of(tx, conversation))
        return context if context and not context.worker.archived else None

    @asynccontextmanager
    async def alone(self, context: TaskContext) -> AsyncIterator[TaskContext]:
        """One thing at a time for each pull request. Gives the task as it is by then."""
        async with exclusively(context.folder / "pull request"):
            yield await self._store.read(lambda tx: context_of(tx, context.conversation))

    async def forge(self, context: TaskContext) -> Forge:
        """Tasks of one repository share it, and so its rate limit."""
        remote = await find_remote(context.root, context.task.base)
        return self._forges.setdefault(remote, Forge(remote))

    async def look(self, context: TaskContext) -> bool:
        """Asks the forge, and returns whether anything was new."""
        async with self.alone(context) as context:
            assert context.task.pull_request is not None
            forge = await self.forge(context)
            conversation = context.conversation
            pull = await forge.pull(context.task.pull_request.number)
            # The task first: after a crash in between, the pull request is still open here and is looked at again.
            if pull.merge_commit and is_open(context.task.pull_request):
                await self._bring_home(context, pull.head, pull.merge_commit)
            known = (await self._store.read(lambda tx: pull_row(tx, conversation))).details
            runs, remarks, problem = await _runs_and_remarks(forge, pull, known)
            return await self._store.write(
                lambda tx: record_pull(tx, context_of(tx, conversation), pull, runs, remarks, problem)
            )

    async def _bring_home(self, context: TaskContext, head: str, merge: str) -> None:
        last = (await self._store.read(lambda tx: pull_row(tx, context.conversation))).pushed
        await self._forge_merges.record(context.conversation, await change_on_forge(context, head, last), merge)
        base = context.task.base
        if not (
            await resolve(context.root, f"{merge}^{{commit}}")
            and await is_ancestor(context.root, merge, f"refs/heads/{base}")
        ):
            behind = Phrase.of("pulls.pull_base", base=base)
            await self._store.write(lambda tx: context_of(tx, context.conversation).note(tx, behind))

    def _on_news(self, news: Announcement) -> None:
        if news.may_affect_landing:
            key = (self, news.conversation)
            self._core.jobs.pump(key, lambda: self._start_or_end_poll(news.conversation), project=news.project)

    async def _start_or_end_poll(self, conversation: str) -> None:
        context = await self.current(conversation)
        if context and is_open(context.task.pull_request):
            self._follow(conversation, self.first_pause)
        else:
            self.hurry(conversation)  # so that its poll ends now

    def _follow(self, conversation: str, pause: float) -> None:
        if conversation not in self._hurry:
            self._hurry[conversation] = asyncio.Event()
            self._core.jobs.spawn(self._poll(conversation, pause))

    async def _poll(self, conversation: str, pause: float) -> None:
        hurry = self._hurry[conversation]
        try:
            while True:
                with suppress(TimeoutError):
                    await asyncio.wait_for(hurry.wait(), pause)
                hurried = hurry.is_set()
                hurry.clear()
                context = await self.current(conversation)
                if context is None or not is_open(context.task.pull_request):
                    return
                pause = self.first_pause if hurried else await self._look_quietly(context, pause)
        finally:
            del self._hurry[conversation]

    async def _look_quietly(self, context: TaskContext, pause: float) -> float:
        """Returns the next pause."""
        longer = min(_LONGEST_PAUSE, max(self.first_pause, pause * _BACK_OFF))
        try:
            return self.first_pause if await self.look(context) else longer
        except KnownError as error:
            problem = Phrase.from_error(error)
            if await self.current(context.conversation):
                await self._store.write_eventually(lambda tx: change_details(tx, context, problem=problem))
            return max(longer, error.seconds) if isinstance(error, RateLimited) else longer
