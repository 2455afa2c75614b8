"""One conversation: header, transcript and composer."""

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from quarterdeck.api.methods.conversations import MarkSeen, Send, Stop, Upload
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.errors import KnownError
from quarterdeck.ui.chat.actions import ConversationActions, agent_label
from quarterdeck.ui.chat.blocked_banner import BlockedBanner
from quarterdeck.ui.chat.canvas import GUTTER
from quarterdeck.ui.chat.composer import STEER_KEYS, Composer
from quarterdeck.ui.chat.find_bar import TranscriptFind
from quarterdeck.ui.chat.halt_banner import HaltBanner, QueueList
from quarterdeck.ui.chat.header import ConversationHeader
from quarterdeck.ui.chat.options import OptionControls
from quarterdeck.ui.chat.transcript import Transcript
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.theme import READING_WIDTH
from quarterdeck.ui.widgets import STRETCH, EmptyState, Menu, Surface, Tr, TrValue, column, row, spawn
from quarterdeck.ui.widgets.keys import shown_keys

_OVERHANG = 12  # the composer's text lines up with the transcript's


class ConversationPane(QWidget):
    """Shows one conversation at a time, and connects its parts to the engine."""

    conversation_requested = Signal(str)
    menu_opening = Signal(object, object)  # Menu, Conversation

    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._link = link
        self._id: str | None = None
        self.conversation: Conversation | None = None
        self._problem: KnownError | None = None
        self._marked_seen: Conversation | None = None
        self._actions = ConversationActions(self, link, self.conversation_requested.emit)

        self.header = ConversationHeader(link)
        self.transcript = Transcript(link)
        self.find_bar = TranscriptFind(link, self.transcript)
        self.empty = EmptyState("message-square", "")
        self.banner = HaltBanner(link)
        self.blocked = BlockedBanner(link)
        self.queue = QueueList(link)
        self.composer = Composer(link, self._send, self._steer)
        self.options = OptionControls(link, self.composer)
        self._dock = Surface("plain", column(self.blocked, self.banner, self.queue, self.composer))
        self._dock.setMaximumWidth(READING_WIDTH + 2 * _OVERHANG)
        foot = row(
            STRETCH, self._dock, STRETCH, spacing=0, margins=(GUTTER - _OVERHANG + 5, 0, GUTTER - _OVERHANG + 5, 16)
        )
        foot.setStretch(1, 1000)
        self.setLayout(column(self.header, self.find_bar, self.transcript, foot, spacing=0, grow=self.transcript))
        self.transcript.setLayout(column(self.empty))
        self.empty.hide()
        self.setFocusProxy(self.composer)
        self.setAcceptDrops(True)
        self._connect()

    def _connect(self) -> None:
        for asked in (
            self.transcript.conversation_requested,
            self.banner.conversation_requested,
            self.header.origin_requested,
        ):
            asked.connect(self.conversation_requested)
        for done in (self.find_bar.closed, self.header.renaming_ended, self.transcript.request_answered):
            done.connect(self.focus_composer)
        self.header.find_requested.connect(self.find_text)
        self.header.menu_requested.connect(self._open_menu)
        self.transcript.arranged.connect(self._on_arranged)
        self.transcript.edit_requested.connect(self._edit_message)
        self.transcript.failed.connect(self._on_failed)
        self.queue.taken_back.connect(self.composer.put_back)
        self.composer.stop_requested.connect(self.stop)
        self.composer.editor.paged.connect(self.transcript.scroll_pages)
        self.composer.editor.end_requested.connect(self.transcript.jump_to_latest)
        self._link.conversation_changed.connect(self._on_changed)
        self._link.conversation_removed.connect(self._on_removed)
        self._link.project_changed.connect(self._refresh)
        self._link.agents_changed.connect(self._refresh)
        self._link.synced.connect(self._load)
        keys = {"Ctrl+F": self.find_text, "Alt+A": self.transcript.focus_request, "Ctrl+.": self.stop}
        for key, action in keys.items():
            QShortcut(QKeySequence(key), self, action)  # from anywhere in the window, while the pane shows

    def show_conversation(self, id: str, position: int | None = None) -> None:
        if id != self._id:
            self._id = id
            self._problem = None
            self.find_bar.dismiss()
            self._show(self._link.conversations.get(id))
        self._load(position)

    def focus_composer(self) -> None:
        (self.composer if self.composer.isVisibleTo(self) else self.transcript).setFocus()

    def rename(self) -> None:
        self.header.rename()

    def find_text(self) -> None:
        if self._id:
            self.find_bar.conversation = self._id
            self.find_bar.open()

    def stop(self) -> None:
        if self.conversation and self.conversation.turn != "idle":
            spawn(self.composer, self._link.call(Stop(conversation=self.conversation.id)))

    def _load(self, position: int | None = None) -> None:
        async def load(id: str) -> None:
            conversation = await self._link.conversation(id)
            self._problem = self._marked_seen = None
            self._show(conversation)
            if position is not None:
                await self.transcript.reveal(position)

        if self._id:
            spawn(self, load(self._id), key="load", on_error=self._on_failed)

    def _retry(self) -> None:
        self._link.reconnect()
        self.transcript.show_conversation(None)
        self._load()

    def _on_failed(self, error: KnownError) -> None:
        self._problem = error
        self._show_emptiness()
        if self.empty.isHidden() and self._link.online:
            self.composer.banner.show_message(error, "failed", Tr("chat.retry"), self._retry)

    def _on_changed(self, conversation: Conversation) -> None:
        if conversation.id == self._id:
            self._show(conversation)

    def _on_removed(self, id: str) -> None:
        if id == self._id:
            self._id = None
            self._show(None)
            self.empty.set_content("trash", Tr("chat.deleted"))
            self.empty.show()

    def _show(self, conversation: Conversation | None) -> None:
        self.conversation = conversation
        self.transcript.show_conversation(conversation)
        self._dock.setVisible(conversation is not None)
        self._refresh()

    def _refresh(self) -> None:
        self._show_emptiness()
        self.header.show_conversation(self.conversation)
        if (shown := self.conversation) is None:
            return
        self.queue.show_conversation(shown)
        self.blocked.show_task(None if shown.archived else shown.task)
        self.options.show_conversation(shown)
        self.composer.set_place(shown.project, shown.id)
        self.composer.set_agent(shown.agent)
        self.composer.set_busy(shown.turn != "idle")
        self.composer.set_placeholder(self._placeholder(shown))
        self.composer.setVisible(not shown.archived and not shown.replaced_by)
        self.banner.show_conversation(shown, self.transcript.last_entry())
        self._mark_seen()

    def _placeholder(self, shown: Conversation) -> Tr:
        if shown.asking is not None:
            keys = QKeySequence("Alt+A").toString(QKeySequence.SequenceFormat.NativeText)
            return Tr("chat.placeholder_asking", keys=keys)
        if shown.turn != "idle" and self.composer.can_steer:
            return Tr("chat.placeholder_steer", keys=shown_keys(STEER_KEYS))
        if shown.turn != "idle":
            return Tr("chat.placeholder_busy")
        return TrValue("chat.placeholder_", shown.kind, agent=agent_label(self._link, shown))

    def _on_arranged(self) -> None:
        self._show_emptiness()
        if self.conversation and self.conversation.trouble:
            self.banner.show_conversation(self.conversation, self.transcript.last_entry())
        self._mark_seen()

    def _show_emptiness(self) -> None:
        shown = self.conversation
        rows = self.transcript.block_cache.rows if self.transcript.block_cache else None
        failed = self._problem is not None and not (rows and rows.loaded)
        fresh = bool(shown and rows and rows.loaded and not rows.span and shown.mark != "working")
        if failed and self._problem:
            self.empty.set_content("circle-alert", Tr("chat.not_loaded"), self._problem, Tr("chat.retry"), self._retry)
        elif fresh and shown and shown.task:
            self.empty.set_content("clock", Tr("chat.not_started"), shown.reason or "")
        elif fresh and shown:
            body = Tr("chat.empty_coordinator" if shown.coordinator else "chat.empty_body")
            self.empty.set_content("message-square", Tr("chat.empty_title", agent=agent_label(self._link, shown)), body)
        self.empty.setVisible(failed or fresh)

    def _mark_seen(self) -> None:
        """Only once its end is in front of the person."""
        shown = self.conversation
        if shown is None or not shown.unread or shown.turn != "idle" or shown is self._marked_seen:
            return
        in_front = self.transcript.isVisible() and self.isActiveWindow() and not self.window().isMinimized()
        if in_front and self.transcript.placed and self.transcript.following:
            self._marked_seen = shown
            # A failure leaves it unread, which is true enough, and the next connection tries again.
            spawn(self, self._link.call(MarkSeen(conversation=shown.id)), on_error=lambda _: None)

    async def _send(self, text: str, files: list[Upload]) -> None:
        if self.conversation:
            await self._link.call(Send(conversation=self.conversation.id, text=text, files=files))
            self.transcript.jump_to_latest()

    async def _steer(self, text: str, files: list[Upload]) -> None:
        if self.conversation:
            sent = await self._link.call(Send(conversation=self.conversation.id, text=text, files=files, now=True))
            self.transcript.jump_to_latest()
            if sent.delivery == "unsupported":
                self.composer.banner.show_message(Tr("conversations.delivery_unsupported"))

    def _edit_message(self, position: int, text: str) -> None:
        if self.conversation:
            self._actions.edit_message(self.conversation, position, text)

    def fill_menu(self, menu: Menu, *, task_actions: bool = True) -> None:
        if self.conversation:
            rename = self.rename if self.isVisible() else None
            self._actions.fill(menu, self.conversation, rename, task_actions=task_actions)
            self.menu_opening.emit(menu, self.conversation)

    def _open_menu(self) -> None:
        if self.conversation:
            menu = Menu(self)
            self.fill_menu(menu)
            menu.popup_under(self.header.menu_button)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.WindowActivate, QEvent.Type.Show):
            self._mark_seen()
        return super().event(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if self.composer.isVisible():
            self.composer.dragEnterEvent(event)

    def dropEvent(self, event: QDropEvent) -> None:
        self.composer.dropEvent(event)
