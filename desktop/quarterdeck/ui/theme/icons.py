"""Line icons, tinted when they are painted so that they follow the theme."""

from functools import cache, lru_cache

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QIcon, QIconEngine, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from quarterdeck.text.assets import asset
from quarterdeck.ui.theme.styling import theme


@cache
def _source(name: str) -> str:
    text = asset(f"resources/icons/{name}.svg").read_text(encoding="utf-8")
    return text.replace('stroke-width="2"', 'stroke-width="1.75"')


@lru_cache(maxsize=512)
def _pixmap(name: str, color: str, size: int, scale: float) -> QPixmap:
    pixmap = QPixmap(round(size * scale), round(size * scale))
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(_source(name).replace("currentColor", color).encode()).render(painter)
    pixmap.setDevicePixelRatio(scale)
    return pixmap


def paint_icon(painter: QPainter, rect: QRect | QRectF, name: str, tone: str = "muted") -> None:
    """Centres the icon in `rect`. `tone` names a colour token."""
    size = int(min(rect.width(), rect.height()))
    pixmap = _pixmap(name, getattr(theme().colors, tone), size, painter.device().devicePixelRatioF())
    painter.drawPixmap(
        round(rect.x() + (rect.width() - size) / 2), round(rect.y() + (rect.height() - size) / 2), pixmap
    )


class _Tinted(QIconEngine):
    def __init__(self, name: str, tone: str) -> None:
        super().__init__()
        self._name = name
        self._tone = tone

    def _tone_for(self, mode: QIcon.Mode) -> str:
        return "faint" if mode == QIcon.Mode.Disabled else self._tone

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        paint_icon(painter, rect, self._name, self._tone_for(mode))

    def scaledPixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State, scale: float) -> QPixmap:
        color = getattr(theme().colors, self._tone_for(mode))
        return _pixmap(self._name, color, max(1, min(size.width(), size.height())), scale)

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        return self.scaledPixmap(size, mode, state, 1.0)

    def clone(self) -> QIconEngine:
        return _Tinted(self._name, self._tone)


@cache
def icon(name: str, tone: str = "muted") -> QIcon:
    _source(name)  # a wrong name fails here, not in the middle of a repaint
    return QIcon(_Tinted(name, tone))
