"""Everything that is pending for a coordinator goes to it in one message, when it is idle."""

from quarterdeck.domain.fences import fenced, from_engine
from quarterdeck.engine.coordinator.task_table import TaskTables
from quarterdeck.engine.core.budget import spend_wake
from quarterdeck.engine.core.results import pending_results
from quarterdeck.engine.core.timings import Timings
from quarterdeck.engine.core.turns.transactions import is_held_by_trouble
from quarterdeck.store.tables.conversations import ConversationRow, MessageRow
from quarterdeck.store.tables.projects import ResultRow
from quarterdeck.store.tables.tasks import TaskRow
from quarterdeck.store.transaction import Tx

_WAKE_CHARACTERS = 60_000
_UNDER_WAY = """
    SELECT t.phase FROM tasks AS t JOIN conversations AS c ON c.id = t.conversation
    WHERE t.project = ? AND (t.phase = 'checking' OR (t.phase = 'working' AND c.turn = 'running'))
"""
_REPEAT = "(Repeated: you may have seen this already, in a turn that did not finish.)\n"


def seconds_to_gather(tx: Tx, project: str, timings: Timings) -> float:
    """How much longer results wait for those of tasks that are about to finish, since each wake costs a turn."""
    results = pending_results(tx, project)
    if not results or any(each.item.kind not in ("result", "overlap") or each.message for each in results):
        return 0
    phases = {phase for (phase,) in tx.sql(_UNDER_WAY, project)}
    if not phases:
        return 0
    longest = timings.gather_checks if "checking" in phases else timings.gather_turns
    return max(min(results[0].at + longest - tx.now, longest), 0)


def next_wake(tx: Tx, row: ConversationRow, tables: TaskTables, timings: Timings) -> MessageRow | None:
    project = tx.project(row.project)
    if project.coordinator != row.id or is_held_by_trouble(row) or seconds_to_gather(tx, project.id, timings):
        return None
    results = pending_results(tx, project.id)
    if not results or not spend_wake(tx, project, from_trigger=any(each.from_trigger for each in results)):
        return None
    share = max(_WAKE_CHARACTERS // len(results), 400)
    text = from_engine(
        "This is the engine, not the person. News since your last turn:",
        *((_REPEAT if each.message else "") + _within(each.text, share) for each in results),
        tables.news(tx, row.id, project.id),
    )
    items = [each.item.model_copy(update={"repeated": each.message is not None}) for each in results]
    message = tx.insert(MessageRow(conversation=row.id, role="wake", text=text, wake=items))
    for each in results:
        each.message = message.id
        if each.item.kind == "result" and (task := tx.get(TaskRow, each.item.conversation)):
            task.read_by_coordinator = task.head
    return message


def mark_delivered(tx: Tx, message: MessageRow) -> None:
    for result in tx.all(ResultRow, ResultRow.message == message.id):
        result.delivered = True


def _within(text: str, limit: int) -> str:
    """Shortening could remove a fence's start or end, so shortened text is fenced again as a whole."""
    return text if len(text) <= limit else fenced("shortened result; read_task has the rest", text, limit)
