"""Messages on their way to an agent. Queueing one is all it takes: `Turns` notices and sends it when it can."""

from collections.abc import Sequence
from typing import Literal

from quarterdeck.domain import limits
from quarterdeck.domain.base import Phrase
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.entries import Attachment
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.titles import title_from_message
from quarterdeck.engine.core.agents import change_agent
from quarterdeck.engine.core.budget import person_acted
from quarterdeck.store.entries import Transcript
from quarterdeck.store.tables.conversations import ConversationRow, MessageRow, MessageState
from quarterdeck.store.transaction import Tx

GO_ON = "Your last turn was cut short. Check what is already done, then go on from there."


def check_text(text: str, *, has_files: bool = False) -> None:
    if not text.strip() and not has_files:
        raise KnownError("conversations.MESSAGE_EMPTY")
    if len(text.encode()) > limits.PERSON_TEXT_BYTES:
        raise KnownError("conversations.MESSAGE_TOO_LARGE", limit=limits.PERSON_TEXT_BYTES // limits.MB)


def messages_in(tx: Tx, conversation: str, state: MessageState) -> list[MessageRow]:
    return tx.all(MessageRow, MessageRow.state == state, MessageRow.conversation == conversation, order=MessageRow.seq)


def earlier_try(tx: Tx, caller: Caller) -> MessageRow | None:
    """The message that this same request queued before the engine died."""
    return tx.first(MessageRow, MessageRow.request_id == caller.request_id) if caller.request_id else None


def earlier_tries(tx: Tx, caller: Caller) -> list[MessageRow]:
    """Every message that this request has queued, in order."""
    found: list[MessageRow] = []
    while key := _request_key(caller, len(found)):
        message = tx.first(MessageRow, MessageRow.request_id == key)
        if message is None:
            break
        found.append(message)
    return found


def _request_key(caller: Caller, index: int) -> str | None:
    """The stored id is unique, so a request's later messages, such as the briefs of several tasks, are numbered."""
    if caller.request_id and index:
        return f"{caller.request_id}\n{index}"
    return caller.request_id


def queue_message(
    tx: Tx,
    row: ConversationRow,
    text: str,
    *,
    role: Literal["user", "brief"] = "brief",
    caller: Caller | None = None,
    attachments: Sequence[Attachment] = (),
    now: bool = False,
    subject: Phrase | None = None,
) -> MessageRow:
    """The person's message also lifts a hold and clears a failure; anyone else's waits behind them.

    With `now` it goes into the running turn, if there is one and the agent can be steered. `subject` heads a
    brief in the transcript; the agent does not get it.
    """
    earlier = earlier_tries(tx, caller) if caller else []
    for message in earlier:
        if message.conversation == row.id or role == "user":  # a handover moves the person's message
            return message
    if role == "user":
        check_text(text, has_files=bool(attachments))
        row.title = row.title or title_from_message(text)
    if caller and caller.is_person:
        person_acted(tx, row.project, caller)
        release(tx, row)
        row.archived = False
    request_id = _request_key(caller, len(earlier)) if caller else None
    message = MessageRow(conversation=row.id, role=role, text=text, attachments=list(attachments))
    message.request_id = request_id
    message.subject = subject
    message.steering = "wanted" if now and row.turn != "idle" else None
    return tx.insert(message)


def release(tx: Tx, row: ConversationRow) -> None:
    row.held = False
    if row.trouble and row.trouble.kind == "limit":  # trying again is the only way to learn that it is over
        change_agent(tx, row.agent, limited_until=None)
    if row.turn == "idle":
        row.trouble = None


def resume(tx: Tx, row: ConversationRow, *, cut_short: bool = False) -> None:
    """Sends again what the agent never took, or else tells it to go on."""
    cut_short = cut_short or row.trouble is not None
    release(tx, row)
    if row.turn != "idle" or messages_in(tx, row.id, "queued"):
        return
    if unsent := messages_in(tx, row.id, "unsent"):
        unsent[-1].state = "queued"
    elif cut_short or row.kind == "worker":
        queue_message(tx, row, GO_ON, subject=Phrase.of("chat.about_going_on"))


def drop_waiting_messages(tx: Tx, row: ConversationRow) -> None:
    """Nothing more will be sent. The text moves to the transcript, so that none is lost."""
    for message in messages_in(tx, row.id, "unsent") + messages_in(tx, row.id, "queued"):
        enter(tx, message)
        message.state = "done"
        message.stop_reason = "cancelled"


def enter(tx: Tx, message: MessageRow) -> None:
    if message.position is None:
        transcript = Transcript(tx, message.conversation)
        parts = {name: getattr(message, name) for name in ("attachments", "wake", "subject", "review")}
        entry = transcript.add(message.role, message.text, **parts)
        message.position = entry.position


def last_answer(tx: Tx, row: ConversationRow) -> str:
    """The agent's last message in its latest turn."""
    transcript = Transcript(tx, row.id)
    entries = transcript.of_roles("agent", start=row.turn_start, last=1)
    return transcript.body(entries[0]) if entries else ""
