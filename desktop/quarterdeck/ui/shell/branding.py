"""The app's own icon."""

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPaintEvent, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QWidget

from quarterdeck.present.colors import DARK
from quarterdeck.text.assets import asset
from quarterdeck.ui.theme import theme


def _paint(painter: QPainter, size: int) -> None:
    QSvgRenderer(str(asset("resources/icons/app.svg"))).render(painter, QRectF(0, 0, size, size))


def app_icon(count: int = 0) -> QIcon:
    """With a badge that says how many things need the person."""
    pixmap = QPixmap(128, 128)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        _paint(painter, 128)
        if count:
            badge = QRect(48, 0, 80, 80)
            font = theme().font("strong")
            font.setPixelSize(58 if count < 10 else 44)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(DARK.warning))
            painter.drawEllipse(badge)
            painter.setPen(DARK.sidebar)
            painter.setFont(font)
            painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, str(min(count, 99)))
    return QIcon(pixmap)


class AppMark(QWidget):
    """The app's icon as a widget."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.setFixedSize(size, size)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            _paint(painter, self.width())
