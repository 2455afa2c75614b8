"""Measures and paints the rows of a diff."""

import re
from collections.abc import Iterator
from functools import lru_cache

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QFontMetricsF, QPainter, QTextCharFormat, QTextLayout, QTextOption

from quarterdeck.domain.diffs import ChangedFile
from quarterdeck.present.changed_file import ShownFile, printable, shown_text
from quarterdeck.present.diff_rows import TAB_CELLS, DiffRow, Side, wrap
from quarterdeck.present.evidence import Fact
from quarterdeck.present.patch import Line, Span, changed_words
from quarterdeck.text.i18n import tr
from quarterdeck.ui.chat.documents import qt_length
from quarterdeck.ui.theme import paint_icon, theme
from quarterdeck.ui.widgets.painting import line_height, paint_plate, paint_text

_MARGIN = 12
_MARK_INDENT = 34
_MARK_GROUNDS = {"warning": "warning_soft", "failed": "failed_soft", "accent": "accent_soft"}
_WRAPPED = Qt.TextFlag.TextWordWrap | Qt.TextFlag.TextExpandTabs
_TINTS = {"+": ("added_line", "added_word", "success"), "-": ("removed_line", "removed_word", "failed")}


def _units(text: str, offset: int) -> int:
    """Qt counts a character beyond the basic plane as two."""
    offset = max(0, min(offset, len(text)))
    return offset if text.isascii() else qt_length(text[:offset])


class _LaidOut:
    """One line of code, wrapped and coloured."""

    def __init__(self, file: ShownFile, line: Line, columns: int, cell: float) -> None:
        self.text = shown_text(line)
        self.starts, hang = wrap(self.text, columns)
        self.words: list[Span] = []
        if line.partner is not None:
            other = shown_text(line.partner)
            self.words = changed_words(self.text, other)[0] if line.sign == "-" else changed_words(other, self.text)[1]
        self.parts = [self.text[start:end] for start, end in zip(self.starts, [*self.starts[1:], None], strict=True)]
        self.layouts: list[QTextLayout] = []
        option = QTextOption()
        option.setWrapMode(QTextOption.WrapMode.NoWrap)
        option.setTextDirection(Qt.LayoutDirection.LeftToRight)
        option.setTabStopDistance(TAB_CELLS * cell)
        for start, part in zip(self.starts, self.parts, strict=True):
            layout = QTextLayout(part, theme().font("mono"))
            layout.setTextOption(option)
            layout.setCacheEnabled(True)
            layout.setFormats(list(self._formats(file, line, start, part)))
            layout.beginLayout()
            layout.createLine().setPosition(QPointF(hang * cell if start else 0, 0))
            layout.endLayout()
            self.layouts.append(layout)

    @staticmethod
    def _formats(file: ShownFile, line: Line, start: int, part: str) -> Iterator[QTextLayout.FormatRange]:
        for first, last, tone in file.colouring(line):
            if last > start and first < start + len(part):
                style = QTextCharFormat()
                piece = QTextLayout.FormatRange()
                style.setForeground(theme().color(tone))
                piece.start = _units(part, first - start)
                piece.length = _units(part, last - start) - piece.start
                piece.format = style
                yield piece

    def x_of(self, part: int, offset: int) -> float:
        position = self.layouts[part].lineAt(0).cursorToX(_units(self.parts[part], offset - self.starts[part]))
        return float(position[0])  # type: ignore[index]

    def offset_at(self, part: int, x: float) -> int:
        part = max(0, min(part, len(self.parts) - 1))
        units = self.layouts[part].lineAt(0).xToCursor(x)
        before = self.parts[part].encode("utf-16-le", "replace")[: 2 * units]
        return self.starts[part] + len(before.decode("utf-16-le", "ignore"))


def paint_counts(painter: QPainter, rect: QRect, file: ChangedFile) -> None:
    """`+3 −1` at the right of `rect`, which shrinks by as much."""
    for count, sign, tone in ((file.removed, "−", "failed"), (file.added, "+", "success")):
        if count:
            rect.setRight(rect.right() - paint_text(painter, rect, f"{sign}{count:,}", "small", tone, right=True) - 6)


def paint_gravest_mark(painter: QPainter, rect: QRect, file: ShownFile) -> None:
    """Its icon at the right of `rect`, which shrinks by as much. It shows even while the file is folded."""
    if file.marks:
        fact = file.marks[0].fact
        paint_icon(painter, QRect(rect.right() - 14, rect.y(), 14, rect.height()), fact.icon or "info", fact.tone)
        rect.setRight(rect.right() - 20)


class Drawing:
    """For one width, theme and view; make another when any of them changes."""

    def __init__(self, width: int, digits: int, split: bool, *, two_sides: bool = True) -> None:
        self._font = theme().font("mono")
        metrics = QFontMetricsF(self._font)
        self.width = width
        self.split = split
        self.line_height = round(theme().size("mono") * 1.65)
        self.header_height = line_height("control") + 16
        self._cell = metrics.horizontalAdvance("0" * 100) / 100
        self._baseline = (self.line_height + metrics.ascent() - metrics.descent()) / 2
        self._number = round(digits * self._cell) + 10
        self._two_numbers = two_sides and not split and width >= 600
        self.gutter = 4 + self._number * (1 + self._two_numbers) + 24
        self.columns = max(12, int(((width // 2 if split else width) - self.gutter - 8) / self._cell))
        self.laid_out = lru_cache(maxsize=400)(self._lay_out)

    def _lay_out(self, file: ShownFile, line: Line) -> _LaidOut:
        return _LaidOut(file, line, self.columns, self._cell)

    def left_of(self, side: Side) -> int:
        return self.width // 2 if self.split and side == "new" else 0

    def height_of(self, row: DiffRow) -> int:
        if row.kind == "line" and row.old is row.new:  # most rows, so it is measured once
            return self.line_height * self._visual_lines(row.new)
        if row.kind == "line":
            return self.line_height * max(self._visual_lines(row.old), self._visual_lines(row.new))
        if row.comment is not None:
            return self._wrapped_height(row.comment.text, 4 * _MARGIN) + line_height("small") + 32
        if row.kind == "mark":
            return self._wrapped_height(row.text, _MARK_INDENT + _MARGIN) + 12
        if row.kind == "note":
            return self._wrapped_height(row.text, 2 * _MARGIN) + 16
        return self.header_height if row.kind == "file" else self.line_height + 4

    def _visual_lines(self, line: Line | None) -> int:
        if line is None or (len(line.text) <= self.columns and line.text.isascii() and "\t" not in line.text):
            return 1
        return len(wrap(shown_text(line), self.columns)[0])

    def _wrapped_height(self, text: str, inset: int) -> int:
        room = QRect(0, 0, self.width - inset, 0)
        return QFontMetrics(theme().font("control")).boundingRect(room, _WRAPPED, text or " ").height()

    def viewed_box(self, header: QRect) -> QRect:
        return QRect(header.right() - 36, header.y(), 36, header.height())

    def comment_card(self, rect: QRect) -> QRect:
        return rect.adjusted(_MARGIN, 6, -_MARGIN, -6)

    def paint(self, painter: QPainter, rect: QRect, row: DiffRow) -> None:
        """Any row but a line of code."""
        if row.kind == "file":
            self._paint_header(painter, rect, row.file)
        elif row.kind == "hunk":
            painter.fillRect(rect, theme().color("code"))
            icon, tone = ("plus", "accent") if row.hidden else ("ellipsis", "faint")
            paint_icon(painter, QRect(self.gutter - 40, rect.y(), 14, rect.height()), icon, tone)
            line = rect.adjusted(self.gutter, 0, -_MARGIN, 0)
            if row.hidden:
                line.setLeft(line.left() + paint_text(painter, line, row.hidden_words, "small", "accent") + _MARGIN)
            painter.setFont(self._font)
            painter.setPen(theme().color("muted"))
            room = line.width()
            heading_text = painter.fontMetrics().elidedText(printable(row.text), Qt.TextElideMode.ElideRight, room)
            painter.drawText(QPointF(line.left(), rect.y() + 2 + self._baseline), heading_text)
        elif row.fact is not None:
            self._paint_mark(painter, rect, row.fact)
        elif row.comment is not None:
            card = self.comment_card(rect)
            paint_plate(painter, card, "raised", "outline", 8)
            inside = card.adjusted(_MARGIN, 8, -_MARGIN, -8)
            heading = QRect(inside.x(), inside.y(), inside.width(), line_height("small"))
            paint_text(painter, heading, tr("review.comment_heading", line=row.comment.line), "small", "muted")
            self._paint_wrapped(painter, inside.adjusted(0, heading.height() + 2, 0, 0), row.comment.text, "text")
        else:
            self._paint_wrapped(painter, rect.adjusted(_MARGIN, 8, -_MARGIN, 0), printable(row.text), "muted")

    def _paint_mark(self, painter: QPainter, rect: QRect, fact: Fact) -> None:
        painter.fillRect(rect, theme().color(_MARK_GROUNDS.get(fact.tone, "code")))
        paint_icon(painter, QRect(_MARGIN, rect.y() + 6, 14, line_height("control")), fact.icon or "info", fact.tone)
        self._paint_wrapped(painter, rect.adjusted(_MARK_INDENT, 6, -_MARGIN, 0), str(fact.text), fact.tone)

    def _paint_wrapped(self, painter: QPainter, rect: QRect, text: str, tone: str) -> None:
        painter.setFont(theme().font("control"))
        painter.setPen(theme().color(tone))
        painter.drawText(rect, _WRAPPED, text)

    def _paint_header(self, painter: QPainter, rect: QRect, shown: ShownFile) -> None:
        painter.fillRect(rect, theme().color("sidebar"))
        for y in (rect.y() - 1, rect.bottom()):
            painter.fillRect(0, y, rect.width(), 1, theme().color("border"))
        fold = "chevron-right" if shown.folded else "chevron-down"
        paint_icon(painter, QRect(10, rect.y(), 14, rect.height()), fold if shown.is_changed else "file-text")
        box = QRect(0, 0, 16, 16)
        box.moveCenter(self.viewed_box(rect).center())
        viewed = shown.file.viewed
        if shown.is_changed:
            paint_plate(painter, box, "accent" if viewed else "raised", "accent" if viewed else "faint", 4)
        if viewed:
            paint_icon(painter, box.adjusted(2, 2, -2, -2), "check", "on_accent")
        line = rect.adjusted(30, 0, -38, -1)
        paint_counts(painter, line, shown.file)
        paint_gravest_mark(painter, line, shown)
        labels = " · ".join(shown.labels())
        line.setRight(line.right() - paint_text(painter, line, labels, "small", "muted", right=True) - 8)
        name = printable(shown.name)
        folder = printable(shown.path.rpartition("/")[0])
        taken = paint_text(painter, line, name, "control", "muted" if viewed else "text", bold=True)
        paint_text(painter, line.adjusted(taken + 8, 1, 0, 0), folder, "small", "muted")

    def paint_line(
        self,
        painter: QPainter,
        rect: QRect,
        file: ShownFile,
        line: Line | None,
        side: Side,
        selected: Span | None,
        sought: re.Pattern[str] | None,
    ) -> None:
        color = theme().color
        if line is None:
            painter.fillRect(rect, color("sidebar"))
            return
        row_tint, word_tint, sign_tone = _TINTS.get(line.sign, ("canvas", "canvas", "muted"))
        painter.fillRect(rect, color(row_tint))
        painter.setFont(self._font)
        numbers = (getattr(line, side),) if self.split else (line.new or line.old,)
        painter.setPen(color("muted"))
        for at, number in enumerate((line.old, line.new) if self._two_numbers else numbers, 1):
            left = rect.x() + 4 + at * self._number - len(str(number)) * self._cell
            painter.drawText(QPointF(left, rect.y() + self._baseline), str(number or ""))
        painter.setPen(color(sign_tone))
        painter.drawText(QPointF(rect.x() + self.gutter - 16, rect.y() + self._baseline), line.sign.replace("-", "−"))
        code = self.laid_out(file, line)
        marks = [(span, word_tint) for span in code.words]
        marks += [(match.span(), "highlight") for match in sought.finditer(code.text)] if sought else []
        marks += [(selected, "selection")] if selected else []
        painter.setPen(color("text"))
        for part, layout in enumerate(code.layouts):
            left = rect.x() + self.gutter
            top = rect.y() + part * self.line_height
            for (first, last), tint in marks:
                start = code.x_of(part, first)
                end = code.x_of(part, last)
                spill = self._cell / 2 if last > len(code.text) and part == len(code.parts) - 1 else 0
                painter.fillRect(QRectF(left + start, top, end - start + spill, self.line_height), color(tint))
            layout.draw(painter, QPointF(left, top + self._baseline - layout.lineAt(0).ascent()))
