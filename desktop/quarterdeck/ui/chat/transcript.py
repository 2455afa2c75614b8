"""A conversation's transcript: what its entries' buttons do, its open requests, and jumping to a row."""

import asyncio
import base64

from PySide6.QtCore import Signal
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QWidget

from quarterdeck.api.methods.conversations import ReadAttachment
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.entries import Attachment, Entry
from quarterdeck.domain.requests import Request
from quarterdeck.ui.chat.attachments import show_attachment
from quarterdeck.ui.chat.block_cache import BlockCache
from quarterdeck.ui.chat.blocks import Block, TextBlock, WorkingBlock
from quarterdeck.ui.chat.interactive_canvas import InteractiveCanvas
from quarterdeck.ui.chat.prose import copy_text
from quarterdeck.ui.chat.request_card import RequestCard
from quarterdeck.ui.chat.rows import Rows
from quarterdeck.ui.chat.scrolling import BlockIndex
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.widgets import Menu, Tr, date_and_time, language_changed, spawn, toast

_ANNOUNCED_CHARACTERS = 2000
_PARTS_SEARCHED = 4


class Transcript(InteractiveCanvas):
    """The view of one conversation's entries and open requests."""

    conversation_requested = Signal(str)
    edit_requested = Signal(int, str)  # the message's position and text
    request_answered = Signal()
    failed = Signal(object)  # KnownError

    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._link = link
        self._conversation: Conversation | None = None
        self._activity = ""
        # A card outlives a visit to another conversation, so that a half-filled form is still there.
        self.cards: dict[str, RequestCard] = {}
        language_changed().connect(self._show_activity)
        link.request_changed.connect(self._drop_closed_cards)

    def show_conversation(self, conversation: Conversation | None) -> None:
        before = self._conversation
        self._conversation = conversation
        if before and conversation and before.id == conversation.id:
            if before.turn != "idle" and conversation.turn == "idle" and (last := self.last_entry()):
                self.announce(last.text[:_ANNOUNCED_CHARACTERS])
            if before.replaced_by != conversation.replaced_by or before.archived != conversation.archived:
                self.rebuild()
        else:
            self._open(conversation)
        self._show_activity()

    def _open(self, conversation: Conversation | None) -> None:
        if self.block_cache:
            self.block_cache.rows.close()
        self.set_block_cache(BlockCache(Rows(self._link, conversation, self), self) if conversation else None)
        self._activity = ""
        if self.block_cache:
            self.block_cache.rows.changed.connect(self.schedule)
            self.block_cache.rows.failed.connect(self.failed)

    def _show_activity(self) -> None:
        shown = self._conversation
        activity = str(shown.reason or "") if shown and shown.mark == "working" else ""
        if self.block_cache and activity != self._activity:
            self._activity = activity
            self.block_cache.footer = (
                WorkingBlock(viewport=self.viewport(), label=activity) if activity else Block(above=1)
            )
            self.schedule()

    def last_entry(self) -> Entry | None:
        return self.block_cache.rows.entries.get(self.block_cache.rows.span.stop - 1) if self.block_cache else None

    async def reveal(self, row: int, *, last_match: bool = False) -> int:
        """Unfolds an entry and scrolls to it, or to one of `words` within it. Returns which block that is."""
        if (block_cache := self.block_cache) is None:
            return 0
        await block_cache.rows.opened()
        if (entry := await block_cache.rows.fetch(row)) is None:
            return 0
        block_cache.unfold(row, entry)
        for _ in range(_PARTS_SEARCHED):  # the match may lie past the fold of a long body
            if (
                block_cache is self.block_cache
                and self.words
                and entry.size > len(entry.text)
                and not self.matching_blocks(row)
            ):
                await block_cache.rows.more_text(row)
                entry = block_cache.rows.entries.get(row, entry)
        if block_cache is not self.block_cache:
            return 0
        index = (self.matching_blocks(row) or [0])[-1 if last_match else 0]
        self.show_match(row, index)
        return index

    def matching_blocks(self, row: int) -> list[int]:
        blocks = self.block_cache.blocks(row) if self.block_cache else []
        words = [word.casefold() for word in self.words]
        return [index for index, block in enumerate(blocks) if any(word in block.source.casefold() for word in words)]

    def show_match(self, row: int, index: int) -> None:
        if self.block_cache:
            self.marked_row = row
            self.viewport().update()
            self.block_cache.measure(block := self.block_cache.blocks(row)[index])
            depth = block.depth_of(self.words[0]) if self.words and isinstance(block, TextBlock) else 0
            self.go_to(BlockIndex(row, index), self.viewport().height() // 3 - depth)

    def focus_request(self) -> None:
        entries = self.block_cache.rows.entries if self.block_cache else {}
        asked = {row: entry.request for row, entry in entries.items() if entry.request}
        if rows := [row for row, request in asked.items() if request.state == "open"]:
            self.go_to(BlockIndex(min(rows), 0))
            self.card_for(asked[min(rows)]).setFocus()

    def card_for(self, request: Request) -> QWidget:
        if request.id not in self.cards:
            card = self.cards[request.id] = RequestCard(self._link, request)
            card.setParent(self.viewport())
            card.ensurePolished()
            card.answered.connect(self.request_answered)
            card.follow_in_tab_order(self)
        return self.cards[request.id]

    def _drop_closed_cards(self) -> None:
        if closed := [id for id, card in self.cards.items() if id not in self._link.requests and card.isHidden()]:
            for id in closed:
                self.cards.pop(id).deleteLater()
            self.rebuild()

    def toggle(self, row: int) -> None:
        if self.block_cache:
            self.block_cache.toggle(row)
            self._keep_in_place(row)

    def toggle_run(self, row: int) -> None:
        if self.block_cache:
            self.block_cache.toggle_run(row)
            self._keep_in_place(row)

    def _keep_in_place(self, row: int) -> None:
        if first := next((each for each in self.placed if each.spot.row == row), None):
            self.go_to(first.spot, first.top)

    def show_more(self, row: int) -> None:
        async def fetch(rows: Rows) -> None:
            await rows.more_text(row)
            self._keep_in_place(row)

        if self.block_cache:
            spawn(self, fetch(self.block_cache.rows), key="more")

    def copy_entry(self, row: int) -> None:
        async def copy(rows: Rows) -> None:
            entry = await rows.fetch(row)
            copy_text(await rows.whole_text(row) or (entry.tool.input if entry and entry.tool else ""))
            toast(self, Tr("chat.copied"))

        if self.block_cache:
            spawn(self, copy(self.block_cache.rows))

    def can_edit(self, row: int) -> bool:
        shown = self._conversation
        entry = self.block_cache.rows.entries.get(row) if self.block_cache else None
        editable = shown is not None and not shown.archived and not shown.replaced_by
        return editable and row >= 0 and entry is not None and entry.role == "user"

    def edit(self, row: int) -> None:
        async def ask(rows: Rows) -> None:
            self.edit_requested.emit(row, await rows.whole_text(row))

        if self.block_cache:
            spawn(self, ask(self.block_cache.rows))

    def open_attachment(self, row: int, attachment: Attachment) -> None:
        async def show(conversation: str) -> None:
            data = await self._link.call(ReadAttachment(conversation=conversation, attachment=attachment.id))
            await show_attachment(self, attachment, await asyncio.to_thread(base64.b64decode, data))

        if self.block_cache:
            spawn(self, show(self.block_cache.rows.conversation_at(row)))

    def open_conversation(self, conversation: str) -> None:
        self.conversation_requested.emit(conversation)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if (each := self.placed_at(event.pos())) is None or self.block_cache is None:
            return
        menu = Menu(self)
        row = each.spot.row
        menu.add(Tr("chat.copy"), self.copy_selection, enabled=self.has_selection, shortcut="Ctrl+C")
        if (target := self.target_at(event.pos())) and (url := target.url):
            menu.add(Tr("chat.copy_link"), lambda: copy_text(url))
        if row in self.block_cache.rows.entries:
            menu.add(Tr("chat.copy_message"), lambda: self.copy_entry(row))
        if self.can_edit(row):
            menu.add(Tr("chat.edit_message"), lambda: self.edit(row))
        menu.add(Tr("chat.select_all"), self.select_all, shortcut="Ctrl+A")
        if (entry := self.block_cache.rows.entries.get(row)) and entry.at:
            menu.addSeparator()
            menu.addAction(date_and_time(entry.at)).setEnabled(False)
        menu.popup(event.globalPos())
