"""The review service: verdicts, proposals and second readers."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from quarterdeck.domain.approvals import Decisions, SeenTask
from quarterdeck.domain.base import Phrase
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.diffs import LineComment
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import ProjectChanged
from quarterdeck.domain.requests import Request
from quarterdeck.domain.task_states import CLOSED, require
from quarterdeck.domain.tasks import Task
from quarterdeck.domain.verdicts import Review, Verdict
from quarterdeck.engine.core.core import Core, Service
from quarterdeck.engine.core.requests.transactions import close_request
from quarterdeck.engine.core.turns.messages import earlier_try, queue_message
from quarterdeck.engine.lifecycle.parts import TaskParts
from quarterdeck.engine.reviews import proposals
from quarterdeck.engine.reviews.reading import diff_under_review
from quarterdeck.engine.reviews.reviewers import is_at_rest, message_for_worker, reviewed_by, start_reviewer
from quarterdeck.engine.tasks.context import TaskContext, context_of, find_context, load_context
from quarterdeck.repos.reading import text_at, tree_path
from quarterdeck.store import announcements as news
from quarterdeck.store.entries import Transcript
from quarterdeck.store.tables.conversations import RequestRow
from quarterdeck.store.tables.projects import ProjectRow
from quarterdeck.store.transaction import Tx
from quarterdeck.text.i18n import translate

_AFFECTS_REVIEWS = (
    news.TaskMoved,
    news.TaskReprioritized,
    news.EvidenceRecorded,
    news.TroubleRaised,
    news.ConversationReleased,
    news.ConversationArchived,
)


class Reviews(Service):
    """Records what models think of finished work. None of it lands anything without the person, or their rule."""

    def __init__(self, core: Core, parts: TaskParts) -> None:
        super().__init__(core)
        self._parts = parts
        self._deciding: set[str] = set()  # projects with a proposal that is being approved
        core.hooks.choosing.append(self._on_option_chosen)

    async def start(self) -> None:
        self.store.bus.on_any(_AFFECTS_REVIEWS, self._on_news)
        self.store.bus.on(ProjectChanged, lambda event: self._nudge(event.project.id))
        for project in await self.store.read(lambda tx: tx.all(ProjectRow)):
            self._nudge(project.id)

    # The coordinator

    async def judge(self, project: str, named: str, *, ready: bool, text: str) -> tuple[Task, bool]:
        """Returns the task, and whether a proposal that held it was withdrawn."""

        def judge(tx: Tx) -> tuple[Task, bool]:
            context = find_context(tx, project, named)
            task = context.task
            if task.phase in CLOSED:
                raise KnownError("tasks.ALREADY_CLOSED", task=context.id)
            if task.head is None or context.view(tx).state != "finished":
                raise KnownError("reviews.NOT_FINISHED", task=context.id)
            if task.read_by_coordinator not in (None, task.head):
                raise KnownError("reviews.READ_AGAIN", task=context.id)
            was_against = task.current_verdict is not None and not task.current_verdict.ready
            task.verdict = Verdict(ready=ready, text=text.strip(), commit=task.head)
            context.note(tx, Phrase.of("reviews.verdict_ready" if ready else "reviews.verdict_not_ready"), text.strip())
            if ready and was_against and is_at_rest(tx, context):
                self._parts.merges.ask_by_rule(tx, context)
            return context.view(tx), not ready and proposals.withdraw_from_proposals(tx, context)

        return await self.store.write(judge)

    async def note_read(self, project: str, named: str, commit: str) -> None:
        def note(tx: Tx) -> None:
            find_context(tx, project, named).task.read_by_coordinator = commit

        await self.store.write(note)

    async def propose(self, coordinator: str, named: Sequence[str], text: str) -> Request:
        await self.core.recorder.flush()
        return await self.store.write(lambda tx: proposals.propose(tx, tx.conversation(coordinator), named, text))

    async def _on_option_chosen(self, caller: Caller, request: Request, option: str) -> None:
        """Approves first: if the engine dies before the proposal is closed, it has nothing left to decide."""
        if not request.commits or option != proposals.APPROVE:
            return
        seen = [SeenTask(task=task, commit=commit) for task, commit in request.commits.items()]
        self._deciding.add(request.project)
        try:
            decisions = await self._parts.approvals.approve(caller, request.project, seen, ready=False)
            await self.store.write(lambda tx: _close_proposal(tx, request, decisions))
        finally:
            self._deciding.discard(request.project)
        if decisions.refused:
            raise _refusal(decisions)

    # The second reader

    async def ask(self, caller: Caller, project: str, named: str, agent: str | None) -> Task:
        await self._parts.following.look(project)

        def start(tx: Tx) -> Task:
            context = find_context(tx, project, named)
            require("ask-review", context.facts(tx))
            return start_reviewer(tx, caller, context, agent).view(tx)

        return await self.store.write(start)

    async def diff(self, reviewer: str) -> str:
        return await diff_under_review(self.store, await load_context(self.store, reviewer))

    async def submit(self, conversation: str, *, ready: bool, text: str, comments: Sequence[LineComment]) -> None:
        reviewer = await load_context(self.store, conversation)
        commit = reviewer.task.start
        assert commit is not None
        placed = [await _placed(reviewer, each) for each in comments]
        agent = reviewer.worker.agent
        review = Review(ready=ready, text=text.strip(), commit=commit, agent=agent, task=reviewer.id, comments=placed)

        def record(tx: Tx) -> None:
            reviewed = reviewed_by(tx, reviewer)
            if reviewed is None or reviewed.task.head != commit:
                raise KnownError("reviews.REVIEW_OUTDATED", task=f"T{reviewer.task.reviews}")
            reviewed.task.review = review

        await self.store.write(record)

    async def send_to_worker(self, caller: Caller, project: str, named: str) -> Task:
        def send(tx: Tx) -> Task:
            context = find_context(tx, project, named)
            if not earlier_try(tx, caller):
                require("send-review", context.facts(tx, caller))
                assert context.task.review is not None
                review = context.task.review
                subject = Phrase.of("chat.about_review", agent=review.agent)
                queue_message(tx, context.worker, message_for_worker(review), caller=caller, subject=subject)
                context.task.returns = 0
                context.worker.unread = False
            return context.view(tx)

        return await self.store.write(send)

    def _on_news(self, announcement: news.Announcement) -> None:
        if not announcement.precedes_result:
            self._nudge(announcement.project)

    def _nudge(self, project: str) -> None:
        self.core.jobs.pump((self, project), lambda: self._advance(project), project=project)

    async def _advance(self, project: str) -> None:
        def advance(tx: Tx) -> list[str]:
            if tx.get(ProjectRow, project) is None:
                return []
            if project not in self._deciding:
                proposals.expire_outdated(tx, project)
            return self._parts.rounds.advance(tx, project)

        for reviewer in await self.store.write_eventually(advance):
            with suppress(KnownError):  # its card stays, and Archive says why
                await self._parts.actions.discard(reviewer, discard_ignored=True)
                await self.store.write(partial(_put_away, reviewer=reviewer))


def _put_away(tx: Tx, reviewer: str) -> None:
    context = context_of(tx, reviewer)
    context.worker.archived = True
    context.worker.unread = False


def _close_proposal(tx: Tx, request: Request, decisions: Decisions) -> None:
    row = tx.get(RequestRow, request.id)
    if row and row.is_open:
        close_request(tx, row, proposals.APPROVE)
    if row and decisions.refused:
        Transcript(tx, row.conversation).note(Phrase.from_error(_refusal(decisions)))


def _refusal(decisions: Decisions) -> KnownError:
    reasons = " ".join(translate(each.reason.key, each.reason.params) for each in decisions.refused)
    if approved := ", ".join(task.id for task in decisions.tasks):
        return KnownError("reviews.PARTLY_APPROVED", reasons=reasons, tasks=approved)
    return KnownError("reviews.NONE_APPROVED", reasons=reasons)


async def _placed(reviewer: TaskContext, comment: LineComment) -> LineComment:
    """With the line that it is about. In a file that the task deleted, that is a line of the old one."""
    task = reviewer.task
    assert task.start is not None
    side = "new"
    try:
        text = await text_at(reviewer.root, task.start, comment.path)
    except KnownError as error:
        if error.code != "NO_SUCH_FILE" or task.reviews_from is None:
            raise
        side = "old"
        text = await text_at(reviewer.root, task.reviews_from, comment.path)
    lines = text.removesuffix("\n").split("\n")
    if comment.line > len(lines):
        raise KnownError("reviews.NO_SUCH_LINE", path=comment.path, line=comment.line, last=len(lines))
    quote = lines[comment.line - 1].rstrip()[:300]
    return comment.model_copy(update={"path": tree_path(comment.path), "side": side, "quote": quote})
