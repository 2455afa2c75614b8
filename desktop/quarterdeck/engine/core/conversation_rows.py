"""Makes the row of a new conversation, of any kind."""

from quarterdeck.domain.callers import Caller
from quarterdeck.store.tables.conversations import ConversationRow
from quarterdeck.store.transaction import Tx


def new_row(tx: Tx, caller: Caller, project: str, agent: str, **fields: object) -> ConversationRow:
    row = ConversationRow(project=project, agent=agent, assignee=caller.account, created_at=tx.now, changed_at=tx.now)
    return row.sqlmodel_update(fields)


def remind(row: ConversationRow, text: str) -> None:
    """Adds to what goes with a coordinator's next message."""
    if text not in (row.reminder or ""):
        row.reminder = "\n".join(filter(None, [row.reminder, text]))
