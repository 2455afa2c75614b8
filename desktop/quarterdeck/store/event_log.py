"""The event log. It keeps the latest events, and stores a card as its differences from an earlier one.

Events are pruned a block at a time, and differences refer only to an event of their own block.
"""

import json
from collections.abc import Iterator
from typing import Any

from quarterdeck.domain.base import Json
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import ConversationChanged, Event, Logged
from quarterdeck.store.transaction import Tx

BLOCK = 1000  # events
BLOCKS_KEPT = 50

_Difference = tuple[list[str], Any]  # the keys that lead to a value, and the new value


def last_seq(tx: Tx) -> int:
    return int(tx.sql("SELECT coalesce(max(seq), 0) FROM events").fetchone()[0])


def append(tx: Tx, event: Event) -> Logged:
    seq = last_seq(tx) + 1
    data = event.model_dump(mode="json")
    text = _dump(data)
    subject = event.conversation.id if isinstance(event, ConversationChanged) else None
    base = None
    if subject and (whole := _latest_whole(tx, subject, since=seq - seq % BLOCK)):
        whole_seq, whole_text = whole
        differences = _dump(list(_differences(json.loads(whole_text), data, [])))
        if len(differences) < len(text) / 3:  # or else this one is the better base for the next
            text = differences
            base = whole_seq
            subject = None
    tx.sql(
        "INSERT INTO events (seq, at, type, data, subject, base) VALUES (?, ?, ?, ?, ?, ?)",
        *(seq, tx.now, event.type, text, subject, base),
    )
    if seq % BLOCK == 0:
        tx.sql("DELETE FROM events WHERE seq < ?", seq - BLOCKS_KEPT * BLOCK)
    return Logged(seq=seq, at=tx.now, type=event.type, data=data)


def page(tx: Tx, after: int, limit: int) -> list[Logged]:
    """With `after` 0 it begins at the oldest event that is kept."""
    oldest = tx.sql("SELECT coalesce(min(seq), 0) FROM events").fetchone()[0]
    if 0 < after < oldest - 1:
        raise KnownError("api.EVENTS_GONE", after=after, oldest=oldest)
    rows = tx.sql(
        "SELECT event.seq, event.at, event.type, event.data, whole.data FROM events AS event"
        " LEFT JOIN events AS whole ON whole.seq = event.base WHERE event.seq > ? ORDER BY event.seq LIMIT ?",
        *(after, limit),
    )
    return [Logged(seq=seq, at=at, type=kind, data=_load(text, whole)) for seq, at, kind, text, whole in rows]


def _latest_whole(tx: Tx, subject: str, since: int) -> tuple[int, str] | None:
    query = "SELECT seq, data FROM events WHERE subject = ? AND seq >= ? ORDER BY seq DESC LIMIT 1"
    row: tuple[int, str] | None = tx.sql(query, subject, since).fetchone()
    return row


def _differences(old: Any, new: Any, keys: list[str]) -> Iterator[_Difference]:
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        for key in new:
            yield from _differences(old[key], new[key], [*keys, key])
    else:
        yield keys, new


def _dump(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _load(text: str, whole: str | None) -> Json:
    data: Json = json.loads(whole or text)
    if whole:
        for keys, value in json.loads(text):
            holder = data
            for key in keys[:-1]:
                holder = holder[key]
            holder[keys[-1]] = value
    return data
