"""Transcripts. The start of each body is in the database, and whatever passes the limit is in a file."""

import json
import shutil
from pathlib import Path
from typing import Any

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.entries import Entry, Role
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import EntryChanged, EntryGrew
from quarterdeck.domain.limits import INLINE_BODY_BYTES, MB
from quarterdeck.store.spills import read_spilled, spill
from quarterdeck.store.transaction import Tx

_COLUMNS = {"position", "role", "at", "size", "text"}
_SELECT = "SELECT position, role, at, size, text, data FROM entries WHERE conversation = ?"
_PAGE_CHARACTERS = 4 * MB


def files_folder(home: Path, conversation: str) -> Path:
    """Holds a conversation's long bodies and attachments."""
    return home / "conversations" / conversation


class Transcript:
    """Reads and writes one conversation's entries within a transaction."""

    def __init__(self, tx: Tx, conversation: str) -> None:
        self._tx = tx
        self._id = conversation

    def __len__(self) -> int:
        last = self._tx.sql("SELECT max(position) FROM entries WHERE conversation = ?", self._id).fetchone()[0]
        return 0 if last is None else int(last) + 1

    def get(self, position: int) -> Entry:
        if row := self._tx.sql(f"{_SELECT} AND position = ?", self._id, position).fetchone():
            return _entry(row)
        raise KnownError("conversations.ENTRY_NOT_FOUND", position=position)

    def page(self, start: int | None, limit: int) -> list[Entry]:
        """From `start`, or the last ones. Stops early once the page is large."""
        order = "ORDER BY position DESC" if start is None else "ORDER BY position"
        entries = []
        characters = 0
        for row in self._tx.sql(f"{_SELECT} AND position >= ? {order} LIMIT ?", self._id, start or 0, max(limit, 0)):
            entries.append(_entry(row))
            characters += len(row[4]) + len(row[5])
            if characters > _PAGE_CHARACTERS:
                break
        return entries[::-1] if start is None else entries

    def of_roles(self, *roles: Role, start: int = 0, end: int | None = None, last: int = -1) -> list[Entry]:
        """The `last` entries of these roles between two positions, in order."""
        rows = self._tx.sql(
            f"{_SELECT} AND position >= ? AND position < ? AND role IN ({','.join('?' * len(roles))})"
            " ORDER BY position DESC LIMIT ?",
            *(self._id, start, len(self) if end is None else end, *roles, last),
        )
        return [_entry(row) for row in rows][::-1]

    def position_of(self, key: str) -> int | None:
        query = "SELECT max(position) FROM entries WHERE conversation = ? AND key = ?"
        position: int | None = self._tx.sql(query, self._id, key).fetchone()[0]
        return position

    def key_at(self, position: int) -> str | None:
        query = "SELECT key FROM entries WHERE conversation = ? AND position = ?"
        row = self._tx.sql(query, self._id, position).fetchone()
        return row[0] if row else None

    def body(self, entry: Entry, start: int = 0, end: int | None = None) -> str:
        end = entry.size if end is None else min(end, entry.size)
        head = entry.text[start:end]
        rest = max(start, len(entry.text))
        if end <= rest:
            return head
        return head + read_spilled(self._file(entry.position), rest - len(entry.text), end - rest)

    def add(self, role: Role, text: str = "", *, key: str | None = None, **fields: Any) -> Entry:
        entry = Entry(position=len(self), role=role, at=self._tx.now, **fields)
        self._tx.sql(
            "INSERT INTO entries (conversation, position, role, key, at, size, spilled, indexed, data, text)"
            " VALUES (?, ?, ?, ?, ?, 0, 0, 0, '{}', '')",
            *(self._id, entry.position, role, key, entry.at),
        )
        return self.save(entry, text)

    def note(self, phrase: Phrase, *, role: Role = "notice", details: str = "") -> Entry:
        return self.add(role, phrase.in_english(), phrase=phrase, details=details)

    def save(self, entry: Entry, body: str | None = None) -> Entry:
        """Saves the entry's fields and, if one is given, a whole new body."""
        if body is not None:
            entry.text, rest = _cut(body, INLINE_BODY_BYTES)
            entry.size = len(body)
            spilled = spill(self._file(entry.position), 0, rest) if rest else 0
            self._update(entry.position, "text = ?, size = ?, spilled = ?", entry.text, entry.size, spilled)
        self._update(entry.position, "data = ?", entry.model_dump_json(exclude=_COLUMNS, exclude_defaults=True))
        self._tx.signals.append(EntryChanged(conversation=self._id, entry=entry.model_copy(deep=True)))
        return entry

    def grow(self, position: int, text: str) -> None:
        query = "SELECT size, length(CAST(text AS BLOB)), spilled FROM entries WHERE conversation = ? AND position = ?"
        size, inline, spilled = self._tx.sql(query, self._id, position).fetchone()
        head, rest = _cut(text, 0 if spilled else INLINE_BODY_BYTES - inline)
        if rest:
            spilled = spill(self._file(position), spilled, rest)
        self._update(position, "text = text || ?, size = ?, spilled = ?", head, size + len(text), spilled)
        self._tx.signals.append(EntryGrew(conversation=self._id, position=position, offset=size, text=text))

    def copy_from(self, other: "Transcript", end: int) -> None:
        """Starts this transcript with the other's first `end` entries."""
        columns = "position, role, key, at, size, spilled, data, text"
        self._tx.sql(
            f"INSERT INTO entries (conversation, indexed, {columns})"
            f" SELECT ?, 0, {columns} FROM entries WHERE conversation = ? AND position < ?",
            *(self._id, other._id, end),
        )
        for (position,) in self._tx.sql("SELECT position FROM entries WHERE conversation = ? AND spilled", self._id):
            self._file(position).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(other._file(position), self._file(position))

    def _update(self, position: int, assignments: str, *values: object) -> None:
        query = f"UPDATE entries SET {assignments}, indexed = 0 WHERE conversation = ? AND position = ?"
        self._tx.sql(query, *values, self._id, position)

    def _file(self, position: int) -> Path:
        return files_folder(self._tx.home, self._id) / f"{position}.txt"


def _cut(text: str, room: int) -> tuple[str, str]:
    head = text[:room].encode()[:room].decode(errors="ignore")
    return head, text[len(head) :]


def _entry(row: tuple[Any, ...]) -> Entry:
    position, role, at, size, text, data = row
    return Entry(position=position, role=role, at=at, size=size, text=text, **json.loads(data))
