"""Files on their way to an agent, and a look at those that were sent."""

import asyncio
import base64
import mimetypes
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QSize, Qt, Signal
from PySide6.QtGui import QIcon, QImage, QPixmap
from PySide6.QtWidgets import QLabel, QWidget

from quarterdeck.api.methods.conversations import Upload
from quarterdeck.domain import limits
from quarterdeck.domain.agents import Agent
from quarterdeck.domain.attachments import attachment_kind, is_taken
from quarterdeck.domain.entries import Attachment
from quarterdeck.domain.errors import KnownError
from quarterdeck.present.plain_text import one_line
from quarterdeck.system.decoding import decode_text
from quarterdeck.ui.chat.flow import Flow
from quarterdeck.ui.widgets import (
    Dialog,
    ElidedLabel,
    IconButton,
    IconLabel,
    Surface,
    Tr,
    clear_layout,
    pick_save_path,
    row,
    toast,
)

_PREVIEW = QSize(900, 600)
_THUMBNAIL = 22


@dataclass(eq=False)
class UnsentFile:
    """A file that waits in the composer to be sent."""

    name: str
    media_type: str
    data: bytes
    thumbnail: QImage | None = None
    key: str = field(default_factory=lambda: f"{time.time_ns()}-{os.urandom(2).hex()}")  # sorts by age

    def upload(self) -> Upload:
        return Upload(name=self.name, media_type=self.media_type, data=base64.b64encode(self.data).decode())


def _too_large(name: str) -> KnownError:
    return KnownError("chat.FILES_TOO_LARGE", name=name, limit=limits.ATTACHMENTS_BYTES // limits.MB)


def _thumbnail(image: QImage) -> QImage | None:
    if image.isNull():
        return None
    size = QSize(2 * _THUMBNAIL, 2 * _THUMBNAIL)
    return image.scaled(size, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation)


def read_file(path: Path) -> UnsentFile:
    """Blocks, so call it in a thread."""
    try:
        if path.exists() and not path.is_file():
            raise KnownError("chat.NOT_A_FILE", name=path.name)
        if path.stat().st_size > limits.ATTACHMENTS_BYTES:
            raise _too_large(path.name)
        data = path.read_bytes()
    except OSError as error:
        raise KnownError("chat.FILE_UNREADABLE", name=path.name, cause=error.strerror) from error
    media_type = mimetypes.guess_type(path.name)[0] or "application/octet-stream"
    kind = attachment_kind(media_type)
    if kind == "image":
        return UnsentFile(path.name, media_type, data, thumbnail=_thumbnail(QImage.fromData(data)))
    if kind != "pdf" and _is_text(data):
        return UnsentFile(path.name, media_type if media_type.startswith("text/") else "text/plain", data)
    return UnsentFile(path.name, media_type, data)


def _is_text(data: bytes) -> bool:
    try:
        decode_text(data, "")
    except KnownError:
        return False
    return True


def encode_image(image: QImage, name: str) -> UnsentFile:
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return UnsentFile(name, "image/png", bytes(buffer.data().data()), thumbnail=_thumbnail(image))


def check_files(files: Sequence[UnsentFile], agent: Agent | None) -> None:
    """An agent that has not been probed is given the benefit of the doubt; the engine checks again."""
    if sum(len(file.data) for file in files) > limits.ATTACHMENTS_BYTES:
        raise _too_large(files[-1].name)
    if agent is None or agent.handshake is None:
        return
    for file in files:
        kind = attachment_kind(file.media_type)
        is_binary = kind == "text" and not file.media_type.startswith("text/")  # `read_file` found no text in it
        if is_binary or not is_taken(kind, agent.handshake.capabilities):
            raise KnownError("chat.FILE_NOT_TAKEN", name=file.name, agent=agent.label)


class AttachmentChips(Surface):
    """A chip for each file that the next message will carry."""

    removed = Signal(object)  # UnsentFile

    def __init__(self) -> None:
        self._chips = Flow(spacing=6)
        super().__init__("plain", row(self._chips, margins=(4, 4, 4, 0)))
        self.hide()

    def show_files(self, files: Sequence[UnsentFile]) -> None:
        clear_layout(self._chips)
        for file in files:
            name = ElidedLabel(one_line(file.name), "small", middle=True)
            name.setMaximumWidth(200)
            remove = Tr("chat.remove_file", name=one_line(file.name))
            button = IconButton("x", remove, on_click=partial(self.removed.emit, file), size=20)
            chip = Surface("well", row(_picture(file), name, button, spacing=6, margins=(8, 4, 4, 4)))
            self._chips.addWidget(chip)
        self.setVisible(bool(files))


def _picture(file: UnsentFile) -> QWidget:
    if file.thumbnail is None:
        return IconLabel("file", size=14)
    label = QLabel()
    label.setPixmap(QIcon(QPixmap.fromImage(file.thumbnail)).pixmap(_THUMBNAIL))
    return label


async def save_as(parent: QWidget, name: str, data: bytes) -> None:
    harmless = "".join("_" if character in '/\\:*?"<>|' else character for character in one_line(name))
    if path := await pick_save_path(parent, Tr("chat.save_as"), harmless.lstrip(".- ")):
        try:
            await asyncio.to_thread(Path(path).write_bytes, data)
        except OSError as error:
            raise KnownError("chat.NOT_SAVED", path=path, cause=error.strerror) from error
        toast(parent, Tr("chat.saved", path=path))


async def show_attachment(parent: QWidget, attachment: Attachment, data: bytes) -> None:
    """Shows a picture; anything else is offered for saving, never opened."""
    is_picture = attachment_kind(attachment.media_type) == "image"
    image = await asyncio.to_thread(QImage.fromData, data) if is_picture else QImage()
    if not image.isNull():
        picture = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        picture.setPixmap(QIcon(QPixmap.fromImage(image)).pixmap(_PREVIEW.boundedTo(parent.window().size() * 0.7)))
        if not await Dialog(parent, one_line(attachment.name), picture, action=Tr("chat.save_as")).ask():
            return
    await save_as(parent, attachment.name, data)
