"""What a new session is told of the conversation so far, with no model call."""

from typing import NamedTuple

from quarterdeck.domain.entries import Entry
from quarterdeck.domain.fences import fenced, shortened
from quarterdeck.store.entries import Transcript
from quarterdeck.store.tables.conversations import ConversationRow
from quarterdeck.store.transaction import Tx


class _Room(NamedTuple):
    entries: int
    each: int  # characters
    together: int


_SPEAKERS = {"user": "Person", "brief": "Instruction", "agent": "Agent", "request": "Question"}
_OPENING_WITHIN = 20  # entries; notices and moved questions can come first
_OPENING_CHARACTERS = 12_000  # a worker's brief, which the rest depends on
# Each side has room of its own, so that a talkative agent cannot crowd out what the person decided.
_ASKED = _Room(entries=100, each=2000, together=9000)
_SAID = _Room(entries=12, each=1500, together=4000)


def summary(tx: Tx, conversation: str, end: int | None = None) -> str:
    """The first message and the latest ones, bounded. Wakes are left out: the task table says where things stand."""
    transcript = Transcript(tx, conversation)
    opening = next(iter(transcript.of_roles("user", "brief", end=_OPENING_WITHIN)), None)
    if opening is None or (end is not None and opening.position >= end):
        return ""
    start = opening.position + 1
    asked = transcript.of_roles("user", "brief", "request", start=start, end=end, last=_ASKED.entries)
    asked = [each for each in asked if each.request is None or each.request.kind == "question"]
    said = transcript.of_roles("agent", start=start, end=end, last=_SAID.entries)
    kept = _latest(asked, _ASKED) | _latest(said, _SAID)
    lines = [kept[position] for position in sorted(kept)]
    if len(kept) < len(asked) + len(said) or len(said) == _SAID.entries:
        lines.insert(0, "[… some messages left out …]")
    return "\n\n".join([f"{_SPEAKERS[opening.role]}: {shortened(opening.text, _OPENING_CHARACTERS)}", *lines])


def _latest(entries: list[Entry], room: _Room) -> dict[int, str]:
    """Lines by position. What does not fit whole is cut shorter before anything is dropped."""
    each = max(min(room.each, room.together // max(len(entries), 1)), 300)
    if sum(min(len(entry.text), room.each) for entry in entries) <= room.together:
        each = room.each
    lines: dict[int, str] = {}
    for entry in reversed(entries):
        if sum(map(len, lines.values())) > room.together:
            break
        lines[entry.position] = f"{_SPEAKERS[entry.role]}: {shortened(entry.text, each if lines else room.each)}"
    return lines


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
