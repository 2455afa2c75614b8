"""Everything that is pending for a coordinator goes to it in one message, when it is idle."""

from quarterdeck.domain.fences import fenced, from_engine
from quarterdeck.engine.coordinator.reports import task_table
from quarterdeck.engine.core.budget import spend_wake
from quarterdeck.engine.core.results import pending_results
from quarterdeck.engine.core.turns.transactions import is_held_by_trouble
from quarterdeck.store.tables.conversations import ConversationRow, MessageRow
from quarterdeck.store.tables.projects import ResultRow
from quarterdeck.store.transaction import Tx

_WAKE_CHARACTERS = 60_000
_REPEAT = "(Repeated: you may have seen this already, in a turn that did not finish.)\n"


def next_wake(tx: Tx, row: ConversationRow) -> MessageRow | None:
    project = tx.project(row.project)
    if project.coordinator != row.id or is_held_by_trouble(row):
        return None
    results = pending_results(tx, project.id)
    if not results or not spend_wake(tx, project, from_trigger=any(each.from_trigger for each in results)):
        return None
    share = max(_WAKE_CHARACTERS // len(results), 400)
    text = from_engine(
        "This is the engine, not the person. News since your last turn:",
        *((_REPEAT if each.message else "") + _within(each.text, share) for each in results),
        task_table(tx, project.id),
    )
    items = [each.item.model_copy(update={"repeated": each.message is not None}) for each in results]
    message = tx.insert(MessageRow(conversation=row.id, role="wake", text=text, wake=items))
    for each in results:
        each.message = message.id
    return message


def mark_delivered(tx: Tx, message: MessageRow) -> None:
    for result in tx.all(ResultRow, ResultRow.message == message.id):
        result.delivered = True


def _within(text: str, limit: int) -> str:
    """Shortening could remove a fence's start or end, so shortened text is fenced again as a whole."""
    return text if len(text) <= limit else fenced("shortened result; read_task has the rest", text, limit)
