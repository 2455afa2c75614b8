"""Spending as bars: one for each day, and one for each cap."""

import math

from PySide6.QtCore import QDate, QEvent, QLocale, QRect, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from quarterdeck.domain.usage import DayUsage, Spent
from quarterdeck.text.amounts import cost_text, tokens_text
from quarterdeck.text.i18n import tr
from quarterdeck.ui.theme import theme
from quarterdeck.ui.widgets import fill, line_height, paint_text

_HEIGHT = 168
_WIDEST_BAR = 28


def cost_of(spent: Spent) -> str:
    return cost_text(spent.cost if spent.turns else 0, spent.turns_without_cost)


def tokens_of(spent: Spent) -> str:
    return tokens_text(spent.tokens if spent.turns else 0, spent.turns_without_tokens)


def _day_name(day: str) -> str:
    return QLocale().toString(QDate.fromString(day, Qt.DateFormat.ISODate), tr("widgets.day_pattern"))


def _describe(day: DayUsage) -> str:
    return tr("usage.day_line", day=_day_name(day.day), cost=cost_of(day.spent), tokens=tokens_of(day.spent))


def _round_up(value: float) -> float:
    """To a figure whose half also reads well on an axis."""
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in (1, 2, 3, 4, 6, 8, 10) if step * power >= value)


class DayChart(QWidget):
    """A day on which work was done but nothing was reported gets a question mark, not an empty place."""

    def __init__(self) -> None:
        super().__init__()
        self._days: list[DayUsage] = []
        self._in_cost = True
        self._cap: float | None = None
        self._pointed: int | None = None
        self.setFixedHeight(_HEIGHT)
        self.setMouseTracking(True)

    def show_days(self, days: list[DayUsage], *, in_cost: bool, cap: float | None) -> None:
        self._days = days
        self._in_cost = in_cost
        self._cap = cap
        self._pointed = None
        self.setAccessibleName(tr("usage.chart"))
        self.setAccessibleDescription("; ".join(_describe(day) for day in days if day.spent.turns))
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        plot = self._plot()
        at = math.floor((event.position().x() - plot.left()) / plot.width() * len(self._days))
        self._point_at(at if 0 <= at < len(self._days) else None)

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(None)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._days:
            return
        plot = self._plot()
        line = line_height("small")
        top = self._top()
        with QPainter(self) as painter:
            for share in (0, 0.5, 1):
                y = round(plot.bottom() - share * plot.height())
                painter.fillRect(round(plot.left()), y, round(plot.width()), 1, theme().color("border"))
                scale = QRect(0, y - line // 2, round(plot.left()) - 8, line)
                paint_text(painter, scale, self._amount(share * top), "small", "muted", right=True)
            pointed = self._days[-1 if self._pointed is None else self._pointed]
            paint_text(painter, QRect(0, 0, self.width(), line), _describe(pointed), "small", "muted", right=True)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for at, day in enumerate(self._days):
                self._paint_day(painter, plot, at, day)
            if self._cap and self._cap <= top:
                y = round(plot.bottom() - self._cap / top * plot.height())
                for x in range(round(plot.left()), round(plot.right()), 8):
                    painter.fillRect(x, y, 4, 1, theme().color("warning"))
                label = QRect(0, 0, self.width() // 3, line)
                paint_text(painter, label, tr("usage.cap_line", amount=self._amount(self._cap)), "small", "warning")

    def _paint_day(self, painter: QPainter, plot: QRectF, at: int, day: DayUsage) -> None:
        slot = plot.width() / len(self._days)
        line = line_height("small")
        value = self._value(day)
        middle = plot.left() + (at + 0.5) * slot
        width = min(slot * 0.64, _WIDEST_BAR)
        if value:
            height = max(value / self._top() * plot.height(), 2)
            bar = QRectF(middle - width / 2, plot.bottom() - height, width, height)
            fill(painter, bar, "accent_hover" if at == self._pointed else "accent", 3)
        painter.setFont(theme().font("small"))
        painter.setPen(theme().color("muted"))
        if value is None and day.spent.turns:
            painter.drawText(QRectF(middle - 8, plot.bottom() - line, 16, line), Qt.AlignmentFlag.AlignCenter, "?")
        room = painter.fontMetrics().horizontalAdvance(_day_name("2000-12-28")) + 20
        if (len(self._days) - 1 - at) % math.ceil(room / slot) == 0:
            place = QRectF(min(middle - room / 2, self.width() - room + 10), plot.bottom() + 4, room, line)
            painter.drawText(place, Qt.AlignmentFlag.AlignCenter, _day_name(day.day))

    def _point_at(self, at: int | None) -> None:
        if at != self._pointed:
            self._pointed = at
            self.update()

    def _value(self, day: DayUsage) -> float | None:
        return day.spent.cost if self._in_cost else day.spent.tokens

    def _amount(self, value: float) -> str:
        return cost_text(value).removesuffix(".00") if self._in_cost else tokens_text(value)

    def _top(self) -> float:
        """Takes in the cap, unless it is so far above that the bars would vanish."""
        most = (
            max((self._value(day) or 0 for day in self._days), default=0) or self._cap or (1 if self._in_cost else 1000)
        )
        return _round_up(max(most, self._cap if self._cap and self._cap <= 4 * most else 0))

    def _plot(self) -> QRectF:
        metrics = QFontMetrics(theme().font("small"))
        line = line_height("small")
        left = max(metrics.horizontalAdvance(self._amount(share * self._top())) for share in (0.5, 1)) + 12
        return QRectF(left, line + 12, self.width() - left, self.height() - 2 * line - 16)


class Meter(QWidget):
    """How much of a whole is used. The figures stand beside it in words."""

    def __init__(self, share: float | None = None) -> None:
        super().__init__()
        self._share = share
        self._tone = "accent"
        self.setFixedSize(88, 4)

    def show_share(self, share: float | None, tone: str = "accent") -> None:
        self._share = share
        self._tone = tone
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._share is not None:
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                fill(painter, self.rect(), "selected", 2)
                if self._share > 0:
                    fill(painter, QRectF(0, 0, max(min(self._share, 1) * self.width(), 4), 4), self._tone, 2)
