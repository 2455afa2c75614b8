"""What a person has typed and not sent yet."""

from quarterdeck.domain.callers import Caller
from quarterdeck.store.store import Store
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


class Drafts:
    """Each person's unsent text, by the place where it was typed."""

    def __init__(self, store: Store) -> None:
        self._store = store

    async def get(self, caller: Caller, place: str) -> str:
        draft = await self._store.read(lambda tx: tx.get(DraftRow, (caller.account, place)))
        return draft.text if draft else ""

    async def save(self, caller: Caller, place: str, text: str) -> None:
        await self._store.write(lambda tx: save_draft(tx, caller, place, text))
