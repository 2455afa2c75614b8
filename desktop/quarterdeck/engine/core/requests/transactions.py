"""Requests as stored: opened, listed, closed and expired, each with its entry in the transcript."""

from quarterdeck.domain.fences import shortened
from quarterdeck.domain.requests import Request
from quarterdeck.domain.titles import tidy_title
from quarterdeck.store.columns import new_id
from quarterdeck.store.entries import Transcript
from quarterdeck.store.tables.conversations import ConversationRow, RequestRow
from quarterdeck.store.transaction import Tx

_DETAILS_CHARACTERS = 100_000


def new_request(row: ConversationRow, kind: str, title: str, details: str, **fields: object) -> Request:
    texts = {"title": tidy_title(title), "details": shortened(details, _DETAILS_CHARACTERS)}
    return Request.model_validate(
        {"id": new_id()[:8], "conversation": row.id, "project": row.project, "kind": kind} | texts | fields
    )


def open_requests(tx: Tx) -> list[Request]:
    return sorted((row.request for row in tx.all(RequestRow, RequestRow.is_open)), key=lambda request: request.at)


def open_request(tx: Tx, request: Request, call_id: str = "") -> Request:
    tool_position = Transcript(tx, request.conversation).position_of(f"tool:{call_id}") if call_id else None
    request = request.model_copy(update={"at": tx.now, "tool_position": tool_position})
    _mark_call(tx, request)
    entry = Transcript(tx, request.conversation).add("request", request.title, request=request)
    tx.add(RequestRow(id=request.id, conversation=request.conversation, request=request, position=entry.position))
    return request


def close_request(tx: Tx, row: RequestRow, answer: str | None) -> Request:
    """With no answer, the request expires."""
    row.is_open = False
    row.request = row.request.model_copy(update={"state": "answered" if answer else "expired", "answer": answer})
    transcript = Transcript(tx, row.conversation)
    transcript.save(transcript.get(row.position).model_copy(update={"request": row.request}))
    _mark_call(tx, row.request)
    return row.request


def move_request(tx: Tx, row: RequestRow, conversation: str) -> None:
    """It is asked in another conversation from now on, under the same id."""
    transcript = Transcript(tx, row.conversation)
    left = row.request.model_copy(update={"state": "expired"})
    transcript.save(transcript.get(row.position).model_copy(update={"request": left}))
    row.conversation = conversation
    row.request = row.request.model_copy(update={"conversation": conversation})
    row.position = Transcript(tx, conversation).add("request", row.request.title, request=row.request).position


def _mark_call(tx: Tx, request: Request) -> None:
    """The call's own row shows how its request stands, so that the two need not both be shown."""
    if request.tool_position is None:
        return
    transcript = Transcript(tx, request.conversation)
    entry = transcript.get(request.tool_position)
    if entry.tool:
        entry.tool.permission = request.state
        if chosen := next((option for option in request.options if option.id == request.answer), None):
            entry.tool.permission = "allowed" if chosen.kind.startswith("allow") else "refused"
        transcript.save(entry)


def expire_requests(tx: Tx, conversation: str | None = None, *, questions: bool = False) -> None:
    """For requests whose agent can no longer hear the answer."""
    for row in tx.all(RequestRow, RequestRow.is_open):
        if conversation in (None, row.conversation) and (questions or row.request.kind != "question"):
            close_request(tx, row, None)
