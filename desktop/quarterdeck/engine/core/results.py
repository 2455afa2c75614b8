"""News for a project's coordinator, saved with the change that caused it and delivered in a later wake."""

from sqlmodel import col

from quarterdeck.domain.entries import WakeItem
from quarterdeck.domain.events import ResultAdded
from quarterdeck.store.tables.projects import ResultRow
from quarterdeck.store.transaction import Tx


def add_result(tx: Tx, project: str, item: WakeItem, text: str, *, from_trigger: bool = False) -> ResultRow:
    """`item` is the card's line. `text` is for the model: put what came from outside through `fences.fenced`."""
    row = tx.insert(ResultRow(project=project, item=item, text=text, from_trigger=from_trigger, at=tx.now))
    tx.emit(ResultAdded(project=project, item=item))
    return row


def pending_results(tx: Tx, project: str) -> list[ResultRow]:
    return tx.all(ResultRow, ResultRow.project == project, ~col(ResultRow.delivered), order=ResultRow.id)
