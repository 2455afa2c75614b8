"""Where the person writes. Text leaves the field only once the engine has it on disk."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QMimeData, QObject, Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QImage, QMouseEvent
from PySide6.QtWidgets import QWidget

from quarterdeck.api.methods.conversations import GetDraft, Upload
from quarterdeck.domain import limits
from quarterdeck.domain.errors import KnownError
from quarterdeck.ui.chat.attachments import AttachmentChips, UnsentFile, check_files, encode_image, read_file
from quarterdeck.ui.chat.drafts import Drafts
from quarterdeck.ui.chat.editors import MessageEdit
from quarterdeck.ui.chat.flow import Flow
from quarterdeck.ui.chat.suggestions import Suggestions
from quarterdeck.ui.chat.unsent_files import drop_unsent, keep_unsent, read_unsent
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.theme import restyle
from quarterdeck.ui.widgets import Banner, IconButton, Surface, Text, Tr, column, pick_files, row, spawn
from quarterdeck.ui.widgets.keys import shown_keys

STEER_KEYS = "Alt+Enter"
Sender = Callable[[str, list[Upload]], Awaitable[object]]


class Composer(QWidget):
    """The message field with its attachments, the session's options, and Send or Stop."""

    stop_requested = Signal()

    def __init__(self, link: EngineLink, send: Sender, steer: Sender | None = None) -> None:
        super().__init__()
        self._link = link
        self._send = send
        self._steer = steer
        self._place = ""
        self._agent: str | None = None
        self._busy = self._restored = self._filling = False
        self._sendable = True
        self._sending: set[str] = set()
        self._files: dict[str, list[UnsentFile]] = {}
        self._reading: set[asyncio.Task[None]] = set()
        link.synced.connect(self._restore_draft)  # first, so that a saved draft is read before it is written over
        self.drafts = Drafts(link, self)

        self.banner = Banner(closable=True)
        self.editor = MessageEdit(Tr("chat.placeholder"))
        self.tray = AttachmentChips()
        self.send_button = IconButton("arrow-up", Tr("chat.send"), "primary", on_click=self.submit)
        self.stop_button = IconButton("stop", Tr("chat.stop"), "primary", on_click=self.stop_requested.emit)
        self.stop_button.setObjectName("stop")
        self.steer_button = IconButton("zap", Tr("chat.send_now", keys=shown_keys(STEER_KEYS)), on_click=self.steer)
        attach = IconButton("paperclip", Tr("chat.attach"), on_click=lambda: spawn(self, self._pick_files()))
        self._controls = Flow(attach, spacing=2)
        foot = row(
            self._controls, self.steer_button, self.stop_button, self.send_button, spacing=6, grow=self._controls
        )
        for button in (self.steer_button, self.stop_button, self.send_button):
            foot.setAlignment(button, Qt.AlignmentFlag.AlignBottom)
        self._surface = Surface("floating", column(self.tray, self.editor, foot, spacing=2, margins=(8, 4, 8, 8)))
        self._surface.setObjectName("composer")
        self.setLayout(column(self.banner, self._surface))
        self.suggestions = Suggestions(link, self.editor, self._surface)
        self.setFocusProxy(self.editor)
        self.setAcceptDrops(True)

        self.editor.submitted.connect(self.submit)
        self.editor.steered.connect(self.steer)
        self.editor.textChanged.connect(self._on_typed)
        self.editor.files_offered.connect(self.take_files)
        self.editor.installEventFilter(self)
        self.tray.removed.connect(self._remove_file)
        self._refresh()

    @property
    def files(self) -> list[UnsentFile]:
        return self._files.setdefault(self._place, [])

    @property
    def can_steer(self) -> bool:
        agent = self._link.agents.get(self._agent or "")
        return bool(self._steer and agent and agent.handshake and agent.handshake.capabilities.steering)

    def set_place(self, project: str, conversation: str | None = None) -> None:
        """Each conversation, and each project's start page, has a draft and attachments of its own."""
        self.suggestions.project = project
        self.suggestions.conversation = conversation
        if (place := conversation or project) != self._place:
            if place not in self._files:
                self._read_files(self._restore_files(place))
            draft = self.drafts.at_hand(place)
            self._place = place
            self._restored = draft is not None
            self._fill(draft or "")
            self.banner.hide()
            self._show_files()
            self._restore_draft()

    def set_agent(self, name: str | None) -> None:
        self._agent = name

    def set_placeholder(self, text: Text) -> None:
        if str(text) != self.editor.placeholderText():
            self.editor.set_placeholder(text)

    def set_sendable(self, sendable: bool) -> None:
        self._sendable = sendable
        self._refresh()

    def set_busy(self, busy: bool) -> None:
        self._busy = busy
        self._refresh()

    def add_control(self, widget: QWidget) -> None:
        self._controls.addWidget(widget)

    def put_back(self, place: str, text: str) -> None:
        """Adds text before whatever is being typed there."""

        async def add_to_draft() -> None:
            self.drafts.keep(place, f"{text}\n\n{await self.drafts.read(place)}".rstrip())

        if place == self._place:
            self.editor.set_text(f"{text}\n\n{self.editor.toPlainText()}".rstrip())
            self.editor.setFocus()
        else:
            spawn(self, add_to_draft())

    def show_error(self, error: Text) -> None:
        self.banner.show_error(error)

    def submit(self) -> None:
        self._submit(self._send)

    def steer(self) -> None:
        """Into the running turn. With none, it is sent as usual."""
        self._submit(self._steer if self._steer and self._busy else self._send)

    def _submit(self, send: Sender) -> None:
        if self.send_button.isEnabled():
            self._sending.add(self._place)
            self.banner.hide()
            self._refresh()
            spawn(self, self._deliver(send, self._place, self.editor.toPlainText()))

    async def _deliver(self, send: Sender, place: str, text: str) -> None:
        try:
            await asyncio.gather(*self._reading)  # a file dropped a moment ago belongs to this message
            files = list(self._files[place])
            if len(text.encode(errors="replace")) > limits.PERSON_TEXT_BYTES:
                raise KnownError("chat.TEXT_TOO_LONG", limit=limits.PERSON_TEXT_BYTES // limits.MB)
            check_files(files, self._link.agents.get(self._agent or ""))
            if place != self._place:
                return  # the sender would address the conversation that is open now; the draft stays
            await send(text.strip("\n").rstrip(), [file.upload() for file in files])
            self._files[place][:] = [file for file in self._files[place] if file not in files]
            drop_unsent(place, files)
            if place == self._place:
                self.editor.remove_start(text)
                self.tray.show_files(self.files)
            else:
                self.drafts.keep(place, (await self.drafts.read(place)).removeprefix(text))
            self.drafts.save_now()
        finally:
            self._sending.discard(place)
            self._refresh()

    def _restore_draft(self) -> None:
        async def restore() -> None:
            saved = await self._link.call(GetDraft(place=self._place))
            self._restored = True
            if (typed := self.editor.toPlainText()) and not typed.startswith(saved):
                self.editor.set_text(f"{saved}\n{typed}")
            elif not typed:
                self._fill(saved)

        if self._place and not self._restored:
            spawn(self, restore(), key="restore", on_error=lambda _: None)  # tried again on the next connection

    def _fill(self, text: str) -> None:
        self._filling = True
        self.editor.set_text(text)
        self._filling = False

    def _on_typed(self) -> None:
        if self._place and not self._filling:
            self.drafts.keep(self._place, self.editor.toPlainText())
        self._refresh()

    def _refresh(self) -> None:
        filled = bool(self.editor.toPlainText().strip() or self.files)
        self.send_button.setEnabled(filled and self._sendable and self._place not in self._sending)
        self.send_button.setVisible(filled or not self._busy)
        self.stop_button.setVisible(self._busy)
        self.steer_button.setEnabled(self.send_button.isEnabled())
        self.steer_button.setVisible(filled and self._busy and self.can_steer)

    def take_files(self, data: QMimeData) -> None:
        if paths := [url.toLocalFile() for url in data.urls() if url.isLocalFile()]:
            self.attach(paths)
        elif data.hasImage():
            image = QImage(data.imageData())
            name = f"image-{len(self.files) + 1}.png"
            self._add_files([partial(encode_image, image, name)])

    def attach(self, paths: Sequence[str]) -> None:
        self._add_files([partial(read_file, Path(path)) for path in paths])

    async def _pick_files(self) -> None:
        self.attach(await pick_files(self, Tr("chat.attach")))

    def _add_files(self, sources: Sequence[Callable[[], UnsentFile]]) -> None:
        async def add(place: str, files: list[UnsentFile]) -> None:
            for source in sources:
                file = await asyncio.to_thread(source)
                check_files([*files, file], self._link.agents.get(self._agent or ""))
                files.append(file)
                self._show_files()
                await keep_unsent(place, file)

        self.banner.hide()
        self._read_files(add(self._place, self.files))

    async def _restore_files(self, place: str) -> None:
        if kept := await read_unsent(place):
            self._files[place][:0] = kept
            self._show_files()

    def _read_files(self, work: Coroutine[Any, Any, None]) -> None:
        task = spawn(self, work)
        self._reading.add(task)
        task.add_done_callback(self._reading.discard)

    def _remove_file(self, file: UnsentFile) -> None:
        self.files.remove(file)
        drop_unsent(self._place, [file])
        self.editor.setFocus()
        self._show_files()

    def _show_files(self) -> None:
        self.tray.show_files(self.files)
        self._refresh()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(MessageEdit.holds_files(event.mimeData()))

    def dropEvent(self, event: QDropEvent) -> None:
        self.take_files(event.mimeData())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.editor.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            restyle(self._surface, focused=event.type() == QEvent.Type.FocusIn)
        return False
