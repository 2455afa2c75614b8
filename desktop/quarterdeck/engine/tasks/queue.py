"""Moves the queue on whenever something that it depends on has changed."""

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.conversations import Trouble
from quarterdeck.domain.events import AgentChanged, ProjectChanged
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.tasks.admission import DEPENDENCY_TROUBLES, admit, lift_unreviewed_cap
from quarterdeck.engine.tasks.context import TaskContext
from quarterdeck.engine.tasks.questions import pass_on_unanswered
from quarterdeck.engine.tasks.reports import report
from quarterdeck.store.announcements import (
    Announcement,
    ConversationArchived,
    ConversationHeld,
    ConversationReleased,
    EvidenceRecorded,
    MessageQueued,
    MessageWithdrawn,
    RequestClosed,
    RequestOpened,
    TaskMoved,
    TaskReprioritized,
    TroubleRaised,
    TurnEnded,
)
from quarterdeck.store.tables.projects import ProjectRow
from quarterdeck.store.transaction import Tx

_AFFECTS_THE_QUEUE = (
    MessageQueued,
    MessageWithdrawn,
    TurnEnded,
    ConversationHeld,
    ConversationReleased,
    ConversationArchived,
    TroubleRaised,
    RequestOpened,
    RequestClosed,
    TaskMoved,
    TaskReprioritized,
    EvidenceRecorded,
)


def stopped_by_person() -> Trouble:
    return Trouble(kind="interrupted", reason=Phrase.of("tasks.STOPPED"))


class Queue:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._store = core.store

    async def start(self) -> None:
        self._store.bus.on_any(_AFFECTS_THE_QUEUE, self._on_news)
        self._store.bus.on(ProjectChanged, lambda event: self.nudge(event.project.id))
        self._store.bus.on(AgentChanged, lambda _: self._core.jobs.pump(self, self._nudge_all))
        await self._nudge_all()

    def nudge(self, project: str) -> None:
        self._core.jobs.pump((self, project), lambda: self._advance(project), project=project)

    def _on_news(self, news: Announcement) -> None:
        if news.kind != "chat":
            self.nudge(news.project)

    async def _nudge_all(self) -> None:
        for project in await self._store.read(lambda tx: tx.all(ProjectRow)):
            self.nudge(project.id)

    async def _advance(self, project_id: str) -> None:
        def advance(tx: Tx) -> list[TaskContext]:
            if (project := tx.get(ProjectRow, project_id)) is None:
                return []
            pass_on_unanswered(tx, project)
            lift_unreviewed_cap(tx, project)
            _flag_stranded(tx, project)
            admission = admit(tx, project)
            for context, reason in admission.delayed:
                _explain(tx, context, reason)
            return admission.admitted

        for context in await self._store.write_eventually(advance):
            self._core.turns.kick(context.conversation, project_id)


def _explain(tx: Tx, context: TaskContext, reason: Phrase | None) -> None:
    worker = context.worker
    blocked = worker.trouble is not None and worker.trouble.reason.code in DEPENDENCY_TROUBLES
    if reason and reason.code in DEPENDENCY_TROUBLES:
        if worker.trouble is None or blocked:
            worker.trouble = Trouble(kind="failed", reason=reason)
        # A failure is reported where it arose.
        if reason.code == "DEPENDENCY_DROPPED" and context.task.waiting != reason:
            report(tx, context, reason)
    elif blocked:
        worker.trouble = None
    elif worker.held and worker.trouble is None:
        worker.trouble = stopped_by_person()
    context.task.waiting = reason


def _flag_stranded(tx: Tx, project: ProjectRow) -> None:
    """A task whose only message the person withdrew would otherwise rest in Done with its work undone."""
    tx.flush()
    query = """
        SELECT c.id FROM tasks AS t JOIN conversations AS c ON c.id = t.conversation
        WHERE t.project = ? AND t.phase IN ('queued', 'working') AND c.turn = 'idle' AND c.trouble IS NULL
        AND NOT c.archived AND c.id NOT IN (SELECT conversation FROM messages WHERE state = 'queued')
    """
    for (conversation,) in tx.sql(query, project.id).fetchall():
        tx.conversation(conversation).trouble = stopped_by_person()
