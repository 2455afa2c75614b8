"""A batch that the coordinator proposes waits in Needs you, as a question, until the person decides."""

from collections.abc import Sequence

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.requests import Option, Request
from quarterdeck.domain.task_states import OPEN, require
from quarterdeck.engine.core.requests.transactions import close_request, new_request, open_request
from quarterdeck.engine.merging.readiness import why_not_ready
from quarterdeck.engine.tasks.context import TaskContext, find_context, task_named
from quarterdeck.engine.tasks.predecessors import unmerged_predecessors
from quarterdeck.store.tables.conversations import ConversationRow, RequestRow
from quarterdeck.store.tables.tasks import TaskRow
from quarterdeck.store.transaction import Tx
from quarterdeck.text.i18n import tr, translate

APPROVE = "approve"
DECLINE = "decline"


def propose(tx: Tx, coordinator: ConversationRow, named: Sequence[str], text: str) -> Request:
    """It replaces any open proposal of the same tasks, so the person is never asked twice."""
    batch = {each.id: each for each in (find_context(tx, coordinator.project, name) for name in named)}
    for context in batch.values():
        _require_proposable(tx, context, batch)
    for row in open_proposals(tx, coordinator.project):
        if batch.keys() & row.request.commits.keys():
            close_request(tx, row, None)
    title = tr("reviews.proposal", tasks=", ".join(batch))
    details = "\n".join([title, *(_line(tx, each) for each in batch.values()), "", text.strip()])
    options = [
        Option(id=APPROVE, name=tr("reviews.approve"), kind="allow_once"),
        Option(id=DECLINE, name=tr("reviews.decline"), kind="reject_once"),
    ]
    commits = {name: context.task.head for name, context in batch.items()}
    return open_request(tx, new_request(coordinator, "question", title, details, options=options, commits=commits))


def _require_proposable(tx: Tx, context: TaskContext, batch: dict[str, TaskContext]) -> None:
    task = context.task
    if task.approval or task.phase == "merging":
        raise KnownError("reviews.IN_LINE", task=context.id)
    require("approve", context.facts(tx))
    if (verdict := task.current_verdict) and not verdict.ready:
        raise KnownError("reviews.JUDGED_NOT_READY", task=context.id)
    for earlier in unmerged_predecessors(tx, context):
        if earlier.id not in batch and earlier.task.approval is None and earlier.task.phase != "merging":
            raise KnownError("reviews.PROPOSE_PREDECESSOR", task=context.id, earlier=earlier.id)


def _line(tx: Tx, context: TaskContext) -> str:
    """The engine's own word on each task stands above the coordinator's, which may leave a doubt out."""
    evidence = context.task.evidence
    assert evidence is not None
    line = f"{context.id}  {context.worker.title}  +{evidence.added} −{evidence.removed}"
    doubts = [each.text for each in context.task.all_findings if each.holds]
    if context.task.check is None:
        return f"{line}\n    ▲ {tr('evidence.check_none')}" + "".join(map(_doubt, doubts))
    if why := why_not_ready(tx, context):
        doubts.insert(0, why)
    return line + "".join(map(_doubt, doubts))


def _doubt(phrase: Phrase) -> str:
    return f"\n    ▲ {translate(phrase.key, phrase.params)}"


def open_proposals(tx: Tx, project: str) -> list[RequestRow]:
    rows = tx.all(RequestRow, RequestRow.is_open)
    return [row for row in rows if row.request.project == project and row.request.commits]


def expire_outdated(tx: Tx, project: str) -> None:
    """A proposal goes once it has nothing left to decide."""
    for row in open_proposals(tx, project):
        tasks = [(task_named(tx, project, name), commit) for name, commit in row.request.commits.items()]
        if not any(task and _is_undecided(tx, task, commit) for task, commit in tasks):
            close_request(tx, row, None)


def _is_undecided(tx: Tx, task: TaskRow, commit: str) -> bool:
    is_open = task.phase in OPEN and not tx.conversation(task.conversation).archived
    return is_open and task.head == commit and task.approval is None


def withdraw_from_proposals(tx: Tx, context: TaskContext) -> bool:
    """For a task that the coordinator has turned against. True if a proposal went with it."""
    rows = [row for row in open_proposals(tx, context.project.id) if context.id in row.request.commits]
    for row in rows:
        close_request(tx, row, None)
    return bool(rows)
