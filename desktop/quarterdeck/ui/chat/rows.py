"""The entries of one transcript, paged from the engine and kept current by its signals.

A row is an entry's position. The chats of earlier coordinators take the rows below zero, each followed by a divider.
"""

import asyncio
from collections import OrderedDict
from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from quarterdeck.api.methods.conversations import ReadBody, ReadEntries
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.entries import Entry
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import EntryChanged, EntryGrew
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.widgets import spawn

PAGE = 60
KEPT_ENTRIES = 1000
_KEPT_CHARACTERS = 16_000_000


@dataclass
class _Chat:
    conversation: str
    first_row: int
    total: int = 0


class Rows(QObject):
    """A transcript's entries by row number, fetched a page at a time."""

    changed = Signal()
    failed = Signal(object)  # KnownError

    def __init__(self, link: EngineLink, conversation: Conversation, parent: QObject) -> None:
        super().__init__(parent)
        self._link = link
        self._chats = [_Chat(conversation.id, 0)]
        self._earlier = conversation.follows
        self.entries: OrderedDict[int, Entry] = OrderedDict()  # the least recently used first
        self.loaded = False
        self._stale: set[int] = set()
        self._wanted: set[int] = set()
        self._near = 0  # rows on and around the screen; folded runs of reads make them many
        self._broken = False
        self._reading = asyncio.Lock()
        self._heard: list[EntryChanged | EntryGrew] | None = None
        self._topic = f"conversation/{conversation.id}"
        self._watching = False
        link.signalled.connect(self._on_signal)
        link.synced.connect(self.reload)
        self._opening = spawn(self, self._open(), on_error=self._on_error)
        self._work = {self._opening}

    async def opened(self) -> None:
        await asyncio.wait([self._opening])

    def close(self) -> None:
        for task in self._work:
            task.cancel()
        self._link.signalled.disconnect(self._on_signal)
        self._link.synced.disconnect(self.reload)
        if self._watching:
            self._link.unwatch(self._topic)
        self.deleteLater()

    @property
    def span(self) -> range:
        return range(self._chats[-1].first_row, self._chats[0].total)

    def is_divider(self, row: int) -> bool:
        return any(row == chat.first_row + chat.total for chat in self._chats[1:])

    def conversation_at(self, row: int) -> str:
        return self._chat_at(row).conversation

    def get(self, row: int) -> Entry | None:
        """Asks for a row that is missing; `changed` follows."""
        if self._lacks(row) and row not in self._wanted and not self._broken:
            self._wanted.add(row)
            self._work = {task for task in self._work if not task.done()}
            self._work.add(spawn(self, self._fetch_if_wanted(row), on_error=self._on_error))
        if row in self.entries:
            self.entries.move_to_end(row)
        return self.entries.get(row)

    def prepare(self, near: range) -> None:
        """Fetches ahead of the reader, and forgets requests for rows that a dragged scrollbar has left behind."""
        self._wanted = {row for row in self._wanted if row in near}
        self._near = len(near)
        self.get(max(near.start, self.span.start))
        self.get(min(near.stop, self.span.stop) - 1)
        if self._earlier and self.loaded and near.start < self.span.start and not self._broken:
            self._work.add(spawn(self, self._attach(self._earlier), on_error=self._on_error))
            self._earlier = None

    async def fetch(self, row: int) -> Entry | None:
        async with self._reading:
            await self._read_around(row)
        return self.entries.get(row)

    async def more_text(self, row: int) -> None:
        """Unfolds the next part of a long body."""
        if entry := await self.fetch(row):
            offset = len(entry.text)
            ask = ReadBody(conversation=self.conversation_at(row), position=entry.position, offset=offset)
            self._grow(row, offset, (await self._link.call(ask)).text)

    async def whole_text(self, row: int) -> str:
        entry = await self.fetch(row)
        text = entry.text if entry else ""
        while entry and len(text) < entry.size:
            ask = ReadBody(conversation=self.conversation_at(row), position=entry.position, offset=len(text))
            if not (part := (await self._link.call(ask)).text):
                break
            text += part
        return text

    def reload(self) -> None:
        """What is shown stays until its replacement arrives, so the reader keeps their place."""
        self._broken, self._stale = False, set(self.entries)
        self._wanted.clear()
        self._work.add(spawn(self, self._read_end(), on_error=self._on_error))

    async def _open(self) -> None:
        self._watching = True
        await self._link.watch(self._topic)
        await self._read_end()

    async def _read_end(self) -> None:
        async with self._reading:
            await self._read(self._chats[0], None)

    async def _attach(self, conversation: str) -> None:
        try:
            earlier = await self._link.conversation(conversation)
            total = (await self._link.call(ReadEntries(conversation=conversation, limit=1))).total
        except KnownError:
            if not self._link.online:
                self._earlier = conversation
                raise
            return  # it was deleted
        self._chats.append(_Chat(conversation, self.span.start - 1 - total, total))
        self._earlier = earlier.follows
        self.changed.emit()

    def _chat_at(self, row: int) -> _Chat:
        return next(chat for chat in self._chats if row >= chat.first_row)

    def _lacks(self, row: int) -> bool:
        return (row not in self.entries or row in self._stale) and row in self.span and not self.is_divider(row)

    async def _fetch_if_wanted(self, row: int) -> None:
        async with self._reading:
            if row in self._wanted:
                await self._read_around(row)
                self._wanted.discard(row)

    async def _read_around(self, row: int) -> None:
        for back in (PAGE // 2, 0):  # a page of large entries may end before the row
            if self._lacks(row):
                chat = self._chat_at(row)
                await self._read(chat, max(row - chat.first_row - back, 0))

    async def _read(self, chat: _Chat, start: int | None) -> None:
        # The page may be older or newer than the signals that cross it, so they are applied again on top of it.
        heard = self._heard = []
        try:
            page = await self._link.call(ReadEntries(conversation=chat.conversation, start=start, limit=PAGE))
        finally:
            self._heard = None
        if chat is self._chats[0]:
            chat.total = page.total
            self.loaded = True
        for entry in page.entries:
            self._put(chat.first_row + entry.position, entry)
        for signal in heard:
            self._apply(signal)
        self._trim()
        self.changed.emit()

    def _on_error(self, error: KnownError) -> None:
        self._broken = True
        self.failed.emit(error)

    def _on_signal(self, signal: object) -> None:
        if isinstance(signal, EntryChanged | EntryGrew) and signal.conversation == self._chats[0].conversation:
            if self._heard is not None:
                self._heard.append(signal)
            self._apply(signal)

    def _apply(self, signal: EntryChanged | EntryGrew) -> None:
        if isinstance(signal, EntryGrew):
            self._grow(signal.position, signal.offset, signal.text)
            return
        self._chats[0].total = max(self._chats[0].total, signal.entry.position + 1)
        self._put(signal.entry.position, signal.entry)
        if signal.entry.position % PAGE == 0:
            self._trim()
        self.changed.emit()

    def _put(self, row: int, entry: Entry) -> None:
        known = self.entries.get(row)
        if known and len(entry.text) < len(known.text) <= entry.size and known.text.startswith(entry.text):
            entry = entry.model_copy(update={"text": known.text})  # what the person is reading does not fold up again
        if entry != known:
            self.entries[row] = entry
        self.entries.move_to_end(row)
        self._stale.discard(row)

    def _grow(self, row: int, offset: int, text: str) -> None:
        entry = self.entries.get(row)
        if entry is None:
            return
        held = len(entry.text)
        size = max(entry.size, offset + len(text))
        if offset <= held:
            self.entries[row] = entry.model_copy(update={"text": entry.text + text[held - offset :], "size": size})
        elif entry.size > held:
            self.entries[row] = entry.model_copy(update={"size": size})
        else:
            self._stale.add(row)  # some text went missing
        self.changed.emit()

    def _trim(self) -> None:
        characters = sum(len(entry.text) for entry in self.entries.values())
        fewest = self._near + 2 * PAGE
        while len(self.entries) > (fewest if characters > _KEPT_CHARACTERS else max(fewest, KEPT_ENTRIES)):
            row, entry = self.entries.popitem(last=False)
            characters -= len(entry.text)
            self._stale.discard(row)
