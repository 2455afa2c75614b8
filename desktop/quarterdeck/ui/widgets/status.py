"""Status as a shape as well as a colour."""

import time
from functools import cache
from typing import Literal

from PySide6.QtCore import QObject, QPointF, QRect, QRectF, Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from quarterdeck.text.i18n import tr
from quarterdeck.ui.theme import theme
from quarterdeck.ui.widgets.text import Tr, bind_text

Mark = Literal["needs_you", "working", "queued", "failed", "unread", "done", "idle"]
MARK_TONES: dict[Mark, str] = {
    "needs_you": "warning",
    "working": "accent",
    "queued": "muted",
    "failed": "failed",
    "unread": "accent",
    "done": "muted",
    "idle": "faint",
}
_FRAME_MS = 100


class _Animator(QObject):
    """Painting an arc asks for its next frame, so the timer stops by itself once none is on screen."""

    def __init__(self) -> None:
        super().__init__()
        self._waiting: list[tuple[QWidget, QRect]] = []
        self._timer = QTimer(self, singleShot=True, interval=_FRAME_MS)
        self._timer.timeout.connect(self._advance)

    def request(self, widget: QWidget, rect: QRect) -> None:
        self._waiting.append((widget, rect))
        if not self._timer.isActive():
            self._timer.start()

    def _advance(self) -> None:
        waiting = self._waiting
        self._waiting = []
        for widget, rect in waiting:
            if isValid(widget):
                widget.update(rect)


@cache
def _animator() -> _Animator:
    return _Animator()


def mark_word(mark: Mark) -> str:
    return tr(f"widgets.mark_{mark}")


def paint_mark(painter: QPainter, rect: QRect, mark: Mark, animate: QWidget | None = None) -> None:
    """Centres a 12 px mark in `rect`. Pass the widget being painted as `animate` to keep the working arc turning."""
    color = theme().color(MARK_TONES[mark])
    ring = QRectF(-5, -5, 10, 10)
    pen = QPen(color, 1.6, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)
    if mark == "working" and animate is not None:
        _animator().request(animate, painter.transform().mapRect(rect))
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.translate(QRectF(rect).center())
    painter.setPen(pen)
    painter.setBrush(color if mark in ("needs_you", "unread") else Qt.BrushStyle.NoBrush)
    match mark:
        case "needs_you":
            painter.drawPolygon([QPointF(0, -4.6), QPointF(4.6, 0), QPointF(0, 4.6), QPointF(-4.6, 0)])
        case "working":
            painter.drawArc(ring, -int(time.monotonic() * 240 % 360) * 16 if animate else 90 * 16, -250 * 16)
        case "queued":
            for start in range(0, 360, 60):
                painter.drawArc(ring, start * 16, 22 * 16)
        case "failed":
            painter.drawLine(QPointF(-3.8, -3.8), QPointF(3.8, 3.8))
            painter.drawLine(QPointF(-3.8, 3.8), QPointF(3.8, -3.8))
        case "unread":
            painter.drawEllipse(QPointF(0, 0), 3, 3)
        case "done":
            painter.drawPolyline([QPointF(-4.5, 0.4), QPointF(-1.5, 3.4), QPointF(4.5, -3.4)])
        case "idle":
            painter.drawEllipse(QPointF(0, 0), 3.5, 3.5)
    painter.restore()


class StatusMark(QWidget):
    """A status mark as a widget of its own."""

    def __init__(self, mark: Mark = "idle") -> None:
        super().__init__()
        self.setFixedSize(16, 16)
        self.set_mark(mark)

    def set_mark(self, mark: Mark) -> None:
        self.mark: Mark = mark
        bind_text(self, self.setAccessibleName, Tr(f"widgets.mark_{mark}"))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_mark(painter, self.rect(), self.mark, self)
