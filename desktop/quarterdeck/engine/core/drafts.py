"""What a person has typed and not sent yet."""

from quarterdeck.domain.callers import Caller
from quarterdeck.store.tables.conversations import DraftRow
from quarterdeck.store.transaction import Tx


def save_draft(tx: Tx, caller: Caller, place: str, text: str, *, only_if: str | None = None) -> None:
    draft = tx.get(DraftRow, (caller.account, place))
    if only_if is not None and (draft is None or draft.text.strip() != only_if.strip()):
        return
    if text:
        tx.merge(DraftRow(account=caller.account, place=place, text=text))
    elif draft:
        tx.delete(draft)
