"""Text and rounded shapes in the theme's fonts and colours, for views that paint themselves."""

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QPainter

from quarterdeck.ui.theme import FontRole, theme


def line_height(role: FontRole) -> int:
    return round(theme().size(role) * 1.45)


def paint_text(
    painter: QPainter, rect: QRect, text: str, role: FontRole, tone: str, *, right: bool = False, bold: bool = False
) -> int:
    """One elided line. Returns the width that it took."""
    font = theme().font(role)
    if bold:
        font.setWeight(font.Weight.DemiBold)
    metrics = QFontMetrics(font)
    shown = metrics.elidedText(" ".join(text[:500].split()), Qt.TextElideMode.ElideRight, rect.width())
    painter.setFont(font)
    painter.setPen(theme().color(tone))
    side = Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag.AlignLeft
    painter.drawText(rect, side | Qt.AlignmentFlag.AlignVCenter, shown)
    return metrics.horizontalAdvance(shown)


def paint_plate(painter: QPainter, rect: QRect, ground: str | None, edge: str | None = None, radius: int = 6) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(theme().color(ground) if ground else Qt.BrushStyle.NoBrush)
    painter.setPen(theme().color(edge) if edge else Qt.PenStyle.NoPen)
    painter.drawRoundedRect(QRectF(rect).adjusted(0.5, 0.5, -0.5, -0.5), radius, radius)


def fill(painter: QPainter, rect: QRect | QRectF, token: str, radius: int) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme().color(token))
    painter.drawRoundedRect(rect, radius, radius)
