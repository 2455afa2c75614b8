"""A trigger that a coordinator suggests waits in Needs you, as a question, until the person decides."""

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.requests import Option
from quarterdeck.domain.triggers import summary_of
from quarterdeck.engine.core.requests.transactions import close_request, new_request, open_request
from quarterdeck.engine.triggers.transactions import triggers_of
from quarterdeck.store.tables.conversations import RequestRow
from quarterdeck.store.tables.triggers import TriggerRow
from quarterdeck.store.transaction import Tx
from quarterdeck.text.i18n import tr

CONFIRM = "confirm"
DECLINE = "decline"
_OPEN_PROPOSALS = 5


def ask(tx: Tx, conversation: str, row: TriggerRow) -> None:
    if sum(each.state == "proposed" for each in triggers_of(tx, row.project)) > _OPEN_PROPOSALS:
        raise KnownError("triggers.TOO_MANY_PROPOSALS", limit=_OPEN_PROPOSALS)
    title = tr("triggers.proposal_title", name=row.name)
    options = [
        Option(id=CONFIRM, name=tr("triggers.confirm"), kind="allow_once"),
        Option(id=DECLINE, name=tr("triggers.decline"), kind="reject_once"),
    ]
    details = f"{title}\n{summary_of(row.source, row.id)}\n\n{row.instruction}"
    request = new_request(tx.conversation(conversation), "question", title, details, options=options)
    row.request = open_request(tx, request).id


def close(tx: Tx, row: TriggerRow, answer: str | None) -> None:
    """For a decision that was made elsewhere than in the question."""
    asked = tx.get(RequestRow, row.request) if row.request else None
    if asked and asked.is_open:
        close_request(tx, asked, answer)
    row.request = None


def answered(tx: Tx) -> list[tuple[TriggerRow, bool]]:
    """Proposals whose question has had a plain yes or no, and which it was."""
    decisions = {
        **dict.fromkeys((CONFIRM, tr("triggers.confirm").casefold()), True),
        **dict.fromkeys((DECLINE, tr("triggers.decline").casefold()), False),
    }
    found = []
    for row in tx.all(TriggerRow, TriggerRow.state == "proposed"):
        asked = tx.get(RequestRow, row.request) if row.request else None
        if asked is None:
            continue
        answer = (asked.request.answer or "").strip().casefold()
        if answer in decisions:
            found.append((row, decisions[answer]))
    return found
