"""Labels that never take their text for HTML."""

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QContextMenuEvent, QGuiApplication, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QWidget

from quarterdeck.ui.theme import FontRole, paint_icon
from quarterdeck.ui.widgets.menus import Menu
from quarterdeck.ui.widgets.text import Text, Tr, bind_text, plain_tooltip


class Label(QLabel):
    """`tone` is "text", "muted", "accent", "warning", "failed" or "success"."""

    def __init__(
        self,
        text: Text = "",
        role: FontRole = "body",
        tone: str = "text",
        *,
        wrap: bool = False,
        selectable: bool = False,
    ) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setProperty("tone", tone)
        if wrap:
            self.setWordWrap(True)
            self.setMinimumWidth(40)  # a long path must not push the window wider
        if selectable:
            self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.set_text(text)

    def set_text(self, text: Text) -> None:
        bind_text(self, self.setText, text)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if not self.textInteractionFlags() & Qt.TextInteractionFlag.TextSelectableByMouse:
            event.ignore()
            return
        words = self.selectedText() or self.text()
        menu = Menu(self.window())
        menu.add(Tr("widgets.copy"), lambda: QGuiApplication.clipboard().setText(words), icon="copy")
        menu.popup(event.globalPos())


class ElidedLabel(Label):
    """One line that gives way when room is short; the tooltip then has all of it."""

    def __init__(self, text: Text = "", role: FontRole = "body", tone: str = "text", *, middle: bool = False) -> None:
        super().__init__(text, role, tone)
        self._mode = Qt.TextElideMode.ElideMiddle if middle else Qt.TextElideMode.ElideRight

    def _shown(self) -> str:
        line = " ".join(self.text().splitlines())
        return self.fontMetrics().elidedText(line, self._mode, self.contentsRect().width())

    def sizeHint(self) -> QSize:
        # Layout rounds the width down, which would elide text that fits.
        return QSize(super().sizeHint().width() + 2, self.fontMetrics().height() + 2)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.sizeHint().height())

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip:
            self.setToolTip(plain_tooltip(self.text()) if self._shown() != self.text() else "")
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(self.palette().color(self.foregroundRole()))
            painter.drawText(self.contentsRect(), self.alignment(), self._shown())


class IconLabel(QWidget):
    """An icon that is only shown, in one of the theme's colours."""

    def __init__(self, name: str, tone: str = "muted", size: int = 16) -> None:
        super().__init__()
        self._name = name
        self._tone = tone
        self.setFixedSize(size, size)

    def set_icon(self, name: str, tone: str = "muted") -> None:
        self._name = name
        self._tone = tone
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_icon(painter, self.rect(), self._name, self._tone)
