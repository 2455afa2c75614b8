"""The fields in which the person writes to an agent."""

import math

from PySide6.QtCore import QEvent, QMimeData, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QTextCursor
from PySide6.QtWidgets import QSizePolicy

from quarterdeck.ui.chat.documents import qt_length, span_of
from quarterdeck.ui.preferences import preferences
from quarterdeck.ui.widgets import Text, TextEdit
from quarterdeck.ui.widgets.buttons import ENTER_KEYS


class GrowingEdit(TextEdit):
    """As tall as its text, up to `lines`. It submits by the person's send key."""

    def __init__(self, placeholder: Text, text: str = "", *, lines: int, mono: bool = False, bare: bool = True) -> None:
        super().__init__(placeholder, text, mono=mono, bare=bare)
        self._most_lines = lines
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().documentLayout().documentSizeChanged.connect(self._on_size_changed)

    def _on_size_changed(self) -> None:
        if self.sizeHint().height() != self.height():
            self.updateGeometry()

    def sizeHint(self) -> QSize:
        document = self.document()
        height = 0.0
        lines = 0
        block = document.begin()
        # Measured, because a line of Chinese is taller than the font's own.
        while block.isValid() and lines < self._most_lines:
            document.documentLayout().blockBoundingRect(block)
            layout = block.layout()
            for number in range(min(layout.lineCount(), self._most_lines - lines)):
                height = height + layout.lineAt(number).height()
                lines = lines + 1
            block = block.next()
        margins = self.contentsMargins()
        edges = margins.top() + margins.bottom() + 2 * document.documentMargin()
        least = self.fontMetrics().height() * (1 if self.isReadOnly() else 1.25)
        return QSize(200, math.ceil(max(height, least) + edges) + 1)

    def minimumSizeHint(self) -> QSize:
        return QSize(40, self.sizeHint().height())

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        self.updateGeometry()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.enter_submits = preferences().values.send_key == "enter"
        super().keyPressEvent(event)


class MessageEdit(GrowingEdit):
    """Hands pasted and dropped files to its owner, and the paging keys to the transcript."""

    files_offered = Signal(QMimeData)
    steered = Signal()
    paged = Signal(int)
    end_requested = Signal()

    def __init__(self, placeholder: Text) -> None:
        super().__init__(placeholder, lines=10)

    @staticmethod
    def holds_files(data: QMimeData) -> bool:
        # A spreadsheet puts a picture of its cells beside their text, and the text is what was meant.
        return any(url.isLocalFile() for url in data.urls()) or (data.hasImage() and not data.text().strip())

    def set_text(self, text: str) -> None:
        self.setPlainText(text)
        self.moveCursor(QTextCursor.MoveOperation.End)

    def remove_start(self, text: str) -> None:
        """Leaves alone whatever was typed after it, and the cursor."""
        if self.toPlainText().startswith(text):
            span_of(self.document(), 0, qt_length(text)).removeSelectedText()

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return self.holds_files(source) or super().canInsertFromMimeData(source)

    def insertFromMimeData(self, source: QMimeData) -> None:
        if self.holds_files(source):
            self.files_offered.emit(source)
        else:
            super().insertFromMimeData(source)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown) and not self.verticalScrollBar().maximum():
            self.paged.emit(1 if event.key() == Qt.Key.Key_PageDown else -1)
        elif event.key() in ENTER_KEYS and event.modifiers() & Qt.KeyboardModifier.AltModifier:
            self.steered.emit()
        elif event.matches(QKeySequence.StandardKey.MoveToEndOfDocument) and self.textCursor().atEnd():
            self.end_requested.emit()
        else:
            super().keyPressEvent(event)
