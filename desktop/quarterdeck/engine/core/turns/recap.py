"""What a new session is told of the conversation so far, with no model call."""

from quarterdeck.domain.fences import fenced, shortened
from quarterdeck.store.entries import Transcript
from quarterdeck.store.tables.conversations import ConversationRow
from quarterdeck.store.transaction import Tx

_SPEAKERS = {"user": "Person", "brief": "Instruction", "agent": "Agent", "wake": "Results"}
_RECENT_ENTRIES = 30
_ENTRY_CHARACTERS = 1500
_OPENING_CHARACTERS = 12_000  # a worker's brief, which the rest depends on
_RECENT_CHARACTERS = 12_000


def summary(tx: Tx, conversation: str, end: int | None = None) -> str:
    """The first message and the latest ones, bounded. Empty when nothing was said."""
    transcript = Transcript(tx, conversation)
    opening = [entry for entry in transcript.page(0, 3) if entry.role in ("user", "brief")][:1]
    if not opening or (end is not None and opening[0].position >= end):
        return ""
    recent = transcript.of_roles(
        "user", "brief", "agent", "wake", start=opening[0].position + 1, end=end, last=_RECENT_ENTRIES
    )
    lines: list[str] = []
    for entry in reversed(recent):
        if sum(map(len, lines)) > _RECENT_CHARACTERS:
            break
        lines.insert(0, f"{_SPEAKERS[entry.role]}: {shortened(entry.text, _ENTRY_CHARACTERS)}")
    if len(lines) < len(recent) or len(recent) == _RECENT_ENTRIES:
        lines.insert(0, "[… earlier messages left out …]")
    return "\n\n".join([f"{_SPEAKERS[opening[0].role]}: {shortened(opening[0].text, _OPENING_CHARACTERS)}", *lines])


def recap_of(text: str) -> str | None:
    if not text:
        return None
    return "You are taking over a conversation that you cannot see. This is how it went:\n" + fenced(
        "earlier conversation", text, limit=len(text)
    )


def forget_session(tx: Tx, row: ConversationRow) -> None:
    """The next turn opens a new session, perhaps of another agent, and tells it what came before."""
    end = row.turn_start - 1 if row.turn != "idle" else None  # a turn under way sends its own message
    row.recap = recap_of(summary(tx, row.id, end))
    tx.sql("UPDATE messages SET fork_point = NULL WHERE conversation = ?", row.id)
    row.session = None
    row.introduced = False
    row.briefed = ""
    row.context = None
