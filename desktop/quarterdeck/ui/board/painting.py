"""Draws lanes and cards."""

from itertools import takewhile

from PySide6.QtCore import QPoint, QRect
from PySide6.QtGui import QFontMetrics, QPainter, QTextLayout
from PySide6.QtWidgets import QStyle

from quarterdeck.present.evidence import Fact
from quarterdeck.ui.board.cards import Card
from quarterdeck.ui.theme import RADIUS, paint_icon, theme
from quarterdeck.ui.widgets import Row, RowDelegate, RowList, line_height, paint_mark, paint_plate, paint_text

SIDE = 12  # between the pane's edge and a card
_PADDING = 10
_INDENT = 24
_GAP = 6
_ICON = 17
_JOINED_GAP = 6
_FOOTNOTE_GAP = 2
TICK_BOX_EDGE = SIDE + _PADDING + _INDENT - 2  # a click to the left of it selects


class CardDelegate(RowDelegate):
    """With `selectable`, a tick box takes the place of the mark under the pointer."""

    def __init__(self, view: RowList, *, selectable: bool = False) -> None:
        super().__init__(view)
        self._selectable = selectable

    def _width(self) -> int:
        """Leaves the scrollbar's room whether it shows or not, so that cards never shift."""
        return self.view.width() - 2 * SIDE

    def _place(self, facts: tuple[Fact, ...]) -> list[QPoint]:
        """Facts flow on to further lines rather than get cut. Those that are joined move together, if they fit."""
        metrics = QFontMetrics(theme().font("small"))
        room = self._width() - 2 * _PADDING - _INDENT
        widths = [metrics.horizontalAdvance(str(fact.text)) + (_ICON if fact.icon else 0) for fact in facts]
        points = []
        x = y = 0
        for index, fact in enumerate(facts):
            followers = len(list(takewhile(lambda each: each.joined, facts[index + 1 :])))
            needed = sum(widths[index : index + followers + 1]) + followers * _JOINED_GAP
            if x:
                x += _JOINED_GAP if fact.joined else 2 * _JOINED_GAP
                if x + needed > room:
                    x = 0
                    y += line_height("small") + 2
            points.append(QPoint(x, y))
            x += widths[index]
        return points

    def _lines(self, card: Card, sentence: Fact) -> list[str]:
        """Two for the first and for a warning, and one for the rest. The last is elided when it is painted."""
        text = str(sentence.text)
        if sentence.tone == "muted" and sentence != card.sentences[0]:
            return [text]
        layout = QTextLayout(text, theme().font("small"))
        layout.beginLayout()
        first = layout.createLine()
        first.setLineWidth(self._width() - 2 * _PADDING - _INDENT - _ICON - 1)
        layout.endLayout()
        cut = len(text.encode("utf-16-le")[: 2 * first.textLength()].decode("utf-16-le"))
        return [line for line in (text[:cut], text[cut:]) if line]

    def height_of(self, row: Row) -> int:
        if not isinstance(row, Card):
            return line_height("control") + (20 if row.heading else 12)
        if row.compact:
            return line_height("control") + 12
        step = line_height("small") + 2
        facts = self._place(row.facts)[-1].y() + step if row.facts else 0
        lines = bool(row.detail) + sum(len(self._lines(row, sentence)) for sentence in row.sentences)
        footnote = step + _FOOTNOTE_GAP if row.footnote else 0
        return 2 * _PADDING - 2 + line_height("control") + lines * step + facts + footnote + _GAP

    def paint_row(self, painter: QPainter, rect: QRect, row: Row, state: QStyle.StateFlag) -> None:
        rect = QRect(SIDE, rect.y(), self._width(), rect.height())
        hovered = bool(state & QStyle.StateFlag.State_MouseOver)
        ring = "accent" if self.has_ring(state) else None
        if row.heading:
            line = rect.adjusted(2, 10, 0, -2)
            line.setLeft(line.left() + paint_text(painter, line, row.title, "section", "muted") + 8)
            paint_text(painter, line, row.trailing, "small", "muted")
        elif not isinstance(row, Card):
            super().paint_row(painter, rect.adjusted(1, 0, 0, 0), row, state)
        elif row.compact:
            self.paint_ground(painter, rect, row, state)
            self._paint_title(painter, rect.adjusted(_PADDING, 6, -_PADDING, -6), row, hovered)
        else:
            chosen = self.view.is_chosen(row, state)
            unchosen = "outline" if hovered else "border"
            edge = ring or ("faint" if chosen else unchosen)
            paint_plate(painter, rect.adjusted(0, 0, 0, -_GAP), "accent_soft" if row.picked else "raised", edge, RADIUS)
            self._paint_card(painter, rect.adjusted(_PADDING, _PADDING - 1, -_PADDING, 0), row, hovered)

    def _paint_title(self, painter: QPainter, line: QRect, card: Card, hovered: bool) -> None:
        lead = QRect(line.x(), line.y(), 16, line.height())
        if card.picked or (hovered and self._selectable):
            _paint_tick_box(painter, lead, card.picked)
        else:
            paint_mark(painter, lead, card.mark or "idle", self.view.viewport())
        line = line.adjusted(_INDENT, 0, 0, 0)
        notes = [card.task]
        if card.compact:
            notes += [card.detail, card.footnote]
        elif not (card.detail or card.footnote):
            notes.append(card.trailing)
        if note := "  ·  ".join(reversed([*filter(None, notes)])):
            half = line.adjusted(line.width() // 2, 0, 0, 0)
            line.setRight(line.right() - paint_text(painter, half, note, "small", "muted", right=True) - 10)
        paint_text(painter, line, card.title, "control", "muted" if card.compact else "text", bold=card.bold)

    def _paint_card(self, painter: QPainter, rect: QRect, card: Card, hovered: bool) -> None:
        top = line_height("control")
        step = line_height("small") + 2
        self._paint_title(painter, QRect(rect.x(), rect.y(), rect.width(), top), card, hovered)
        line = QRect(rect.x() + _INDENT, rect.y() + top, rect.width() - _INDENT, step)
        if card.detail:
            _paint_with_time(painter, line, card.detail, card.tone, "" if card.footnote else card.trailing)
            line.translate(0, step)
        points = self._place(card.facts)
        for fact, point in zip(card.facts, points, strict=True):
            _paint_fact(painter, line.adjusted(point.x(), point.y(), 0, point.y()), fact)
        line.translate(0, points[-1].y() + step if points else 0)
        for sentence in card.sentences:
            paint_icon(painter, QRect(line.x(), line.y(), 13, step), sentence.icon or "info", sentence.tone)
            for text in self._lines(card, sentence):
                paint_text(painter, line.adjusted(_ICON, 0, 0, 0), text, "small", sentence.tone)
                line.translate(0, step)
        if card.footnote:
            line.translate(0, _FOOTNOTE_GAP)
            _paint_with_time(painter, line, card.footnote, "muted", card.trailing)
        if card.sandboxed:
            beside = line.y() if card.footnote else rect.y() + top
            paint_icon(painter, QRect(rect.x() + 2, beside, 12, step), "shield", "muted")


def _paint_with_time(painter: QPainter, line: QRect, text: str, tone: str, when: str) -> None:
    """The time gives way when room is short."""
    if QFontMetrics(theme().font("small")).horizontalAdvance(f"{text}   {when}") < line.width():
        paint_text(painter, line, when, "small", "muted", right=True)
    paint_text(painter, line, text, "small", tone)


def _paint_tick_box(painter: QPainter, rect: QRect, ticked: bool) -> None:
    box = QRect(rect.x(), rect.center().y() - 7, 16, 16)
    paint_plate(painter, box, "accent" if ticked else "raised", "accent" if ticked else "faint", 4)
    if ticked:
        paint_icon(painter, box.adjusted(2, 2, -2, -2), "check", "on_accent")


def _paint_fact(painter: QPainter, rect: QRect, fact: Fact) -> None:
    if fact.icon:
        paint_icon(painter, QRect(rect.x(), rect.y(), 13, rect.height()), fact.icon, fact.tone)
    paint_text(painter, rect.adjusted(_ICON if fact.icon else 0, 0, 0, 0), str(fact.text), "small", fact.tone)
