"""A command's output, in its colours and with its paths as links."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFont, QKeyEvent, QMouseEvent, QTextCharFormat, QTextCursor

from quarterdeck.present.paths import FilePlace, find_paths
from quarterdeck.present.terminal_output import Style, coloured_runs
from quarterdeck.ui.chat.documents import qt_length
from quarterdeck.ui.theme import theme
from quarterdeck.ui.widgets import ENTER_KEYS, Text, TextEdit

_MOST_LINKS = 500  # the last ones, where a failure is


def _format(style: Style) -> QTextCharFormat:
    look = QTextCharFormat()
    look.setForeground(theme().color("muted" if style.dim and style.tone == "text" else style.tone))
    if style.bold:
        look.setFontWeight(QFont.Weight.DemiBold)
    return look


class LogView(TextEdit):
    """Follows new output while it is scrolled to the end."""

    path_activated = Signal(object)  # FilePlace

    def __init__(self, placeholder: Text) -> None:
        super().__init__(placeholder, mono=True, bare=True)
        self._printed = ""
        self.setReadOnly(True)
        self.setUndoRedoEnabled(False)
        self.setTextInteractionFlags(self.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard)
        self.viewport().setMouseTracking(True)
        theme().changed.connect(self._draw)

    def show_output(self, printed: str) -> None:
        if printed != self._printed:
            self._printed = printed
            self._draw()

    def _draw(self) -> None:
        bar = self.verticalScrollBar()
        place = None if bar.value() >= bar.maximum() else bar.value()
        self.clear()
        runs = coloured_runs(self._printed.rstrip("\r\n"))
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        for text, style in runs:
            cursor.insertText(text, _format(style))
        self._link_paths(cursor, "".join(text for text, _ in runs))
        cursor.endEditBlock()
        if place is None:
            self.moveCursor(QTextCursor.MoveOperation.End)
        bar.setValue(bar.maximum() if place is None else place)

    def _link_paths(self, cursor: QTextCursor, text: str) -> None:
        passed = position = 0
        for start, end, place in list(find_paths(text))[-_MOST_LINKS:]:
            link = QTextCharFormat()
            link.setAnchor(True)
            link.setAnchorHref(place.url)
            link.setFontUnderline(True)
            position += qt_length(text[passed:start])
            passed = start
            cursor.setPosition(position)
            cursor.setPosition(position + qt_length(text[start:end]), QTextCursor.MoveMode.KeepAnchor)
            cursor.mergeCharFormat(link)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        on_link = self.anchorAt(event.position().toPoint())
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if on_link else Qt.CursorShape.IBeamCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        url = self.anchorAt(event.position().toPoint())
        if url and event.button() == Qt.MouseButton.LeftButton and not self.textCursor().hasSelection():
            self.path_activated.emit(FilePlace.parse(url))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter opens the first path on the cursor's line."""
        if event.key() in ENTER_KEYS and (found := next(find_paths(self.textCursor().block().text()), None)):
            self.path_activated.emit(found[2])
        else:
            super().keyPressEvent(event)
