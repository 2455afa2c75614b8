"""The scrolling surface of a diff. It paints only the rows in view, and keeps its place when they change."""

import re

from PySide6.QtCore import QRect, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from quarterdeck.domain.diffs import LineComment
from quarterdeck.present.changed_file import ShownFile
from quarterdeck.present.diff_rows import DiffRow, DiffRows, Side
from quarterdeck.present.patch import Line, Span
from quarterdeck.ui.review.drawing import Drawing
from quarterdeck.ui.theme import paint_icon, restyle, theme
from quarterdeck.ui.widgets import language_changed
from quarterdeck.ui.widgets.painted_area import PaintedArea
from quarterdeck.ui.widgets.painting import paint_plate

Place = tuple[int, int]  # a row, and a character in it
LINE_END = 1 << 30


class DiffCanvas(PaintedArea):
    reached = Signal(str)  # the path of the file at the top
    has_two_sides = True

    def __init__(self) -> None:
        super().__init__()
        self.files: list[ShownFile] = []
        self.comments: list[LineComment] = []
        self.split = False
        self.diff_rows = DiffRows([], [], split=False)
        self.drawing = Drawing(400, 3, split=False)
        self.at = 0  # the cursor's row
        self.side: Side = "new"
        self.selection: tuple[Place, Place] | None = None  # from where it began to where it ends
        self.hovered: tuple[int, Side] | None = None
        self.inset: tuple[LineComment, QWidget] | None = None  # a widget that stands in for a comment's row
        self.sought: re.Pattern[str] | None = None  # highlighted wherever it occurs
        self._digits = 3
        theme().changed.connect(self.rebuild)
        language_changed().connect(self.rebuild)

    @property
    def top(self) -> int:
        return self.verticalScrollBar().value()

    @property
    def row(self) -> DiffRow | None:
        return self.diff_rows.rows[self.at] if self.diff_rows.rows else None

    def rebuild(self) -> None:
        """Call after changing `files`, `comments`, `split` or a file's fold."""
        earlier = self.diff_rows
        cursor = self.row
        first = earlier.row_at(self.top)
        self.diff_rows = DiffRows(self.files, self.comments, self.split)
        highest = max((file.last_number for file in self.files if not file.folded), default=0)
        self._digits = max(3, len(str(highest)))
        self.selection = self.hovered = None
        self.at = self.diff_rows.find(cursor) if cursor else 0
        self._measure(self.diff_rows.find(earlier.rows[first]) if cursor else 0, self.top - earlier.tops[first])

    def _measure(self, first: int, offset: int) -> None:
        self.drawing = Drawing(self.viewport().width(), self._digits, self.split, two_sides=self.has_two_sides)
        self.diff_rows.measure(self._height_of)
        self._fit_scroll_bar()
        within = min(offset, self.rect_of(first).height() - 1) if self.diff_rows.rows else 0
        self.verticalScrollBar().setValue(self.diff_rows.tops[first] + within)
        self.scrollContentsBy(0, 0)

    def _height_of(self, row: DiffRow) -> int:
        if self.inset and row.comment is self.inset[0]:
            return self.inset[1].height() + 12
        return self.drawing.height_of(row)

    def _fit_scroll_bar(self) -> None:
        bar = self.verticalScrollBar()
        height = self.viewport().height()
        bar.setRange(0, max(0, self.diff_rows.tops[-1] + self.drawing.line_height - height))
        restyle(bar, idle=bar.maximum() == 0)
        bar.setPageStep(height - self.drawing.header_height)
        bar.setSingleStep(self.drawing.line_height)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.viewport().width() == self.drawing.width:
            self._fit_scroll_bar()
        else:
            first = self.diff_rows.row_at(self.top)
            self._measure(first, self.top - self.diff_rows.tops[first])

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        if self.inset:
            comment, widget = self.inset
            at = self.row_of(comment)
            widget.setVisible(at is not None)
            if at is not None:
                widget.setGeometry(self.drawing.comment_card(self.rect_of(at)))
        if dy and self.diff_rows.rows:
            self.reached.emit(self.diff_rows.rows[self.diff_rows.row_at(self.top)].file.path)
        self.viewport().update()

    def row_of(self, comment: LineComment) -> int | None:
        rows = self.diff_rows.rows
        start = self.diff_rows.headers.get(comment.path, len(rows))
        return next((at for at in range(start, len(rows)) if rows[at].comment is comment), None)

    def rect_of(self, index: int) -> QRect:
        tops = self.diff_rows.tops
        return QRect(0, tops[index] - self.top, self.drawing.width, tops[index + 1] - tops[index])

    def half_of(self, rect: QRect, side: Side) -> QRect:
        if not self.split:
            return rect
        middle = self.drawing.left_of("new")
        return rect.adjusted(middle, 0, 0, 0) if side == "new" else QRect(0, rect.y(), middle, rect.height())

    def line_in(self, row: DiffRow, side: Side) -> Line | None:
        if not self.split:
            return row.line(side)
        return row.old if side == "old" else row.new

    def pinned_header(self) -> tuple[int, QRect]:
        """The header of the file at the top stays in view until the next one pushes it out."""
        rows = self.diff_rows.rows
        height = self.drawing.header_height
        index = self.diff_rows.headers[rows[self.diff_rows.row_at(self.top)].file.path]
        below = self.diff_rows.headers[rows[self.diff_rows.row_at(self.top + height)].file.path]
        y = min(0, self.rect_of(below).y() - height) if below != index else 0
        return index, QRect(0, y, self.drawing.width, height)

    def reveal(self, index: int) -> None:
        rect = self.rect_of(index)
        cover = 0 if self.diff_rows.rows[index].kind == "file" else self.drawing.header_height
        below = max(0, rect.bottom() + self.drawing.line_height - self.viewport().height())
        self.verticalScrollBar().setValue(self.top + min(rect.y() - cover, below))

    def selected_span(self, index: int) -> Span | None:
        if self.selection is None:
            return None
        start, end = sorted(self.selection)
        if start == end or not start[0] <= index <= end[0]:
            return None
        return start[1] if index == start[0] else 0, end[1] if index == end[0] else LINE_END

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), theme().color("canvas"))
            if not self.diff_rows.rows:
                return
            first, last = (self.diff_rows.row_at(self.top + y) for y in (event.rect().top(), event.rect().bottom()))
            for index in range(first, last + 1):
                self._paint_row(painter, index, self.rect_of(index))
            self._paint_row(painter, *self.pinned_header())

    def _paint_row(self, painter: QPainter, index: int, rect: QRect) -> None:
        row = self.diff_rows.rows[index]
        if row.kind == "line":
            sides: tuple[Side, ...] = ("old", "new") if self.split else (self.side,)
            for side in sides:
                half = self.half_of(rect, side)
                line = self.line_in(row, side)
                selected = self.selected_span(index) if side == self.side else None
                self.drawing.paint_line(painter, half, row.file, line, side, selected, self.sought)
                if line and self.hovered == (index, side):
                    button = QRect(half.x() + self.drawing.gutter - 20, half.y() + 2, 16, 16)
                    paint_plate(painter, button, "accent", None, 4)
                    paint_icon(painter, button.adjusted(2, 2, -2, -2), "plus", "on_accent")
            if self.split:
                painter.fillRect(self.drawing.left_of("new"), rect.y(), 1, rect.height(), theme().color("border"))
            rect = self.half_of(rect, self.side)
        elif not (self.inset and row.comment is self.inset[0]):
            self.drawing.paint(painter, rect, row)
        if index == self.at and self.hasFocus():
            if row.comment is not None:
                paint_plate(painter, self.drawing.comment_card(rect), None, "accent", 8)
            else:
                wash = theme().color("accent")
                painter.fillRect(rect.x(), rect.y(), 3, rect.height(), wash)
                wash.setAlpha(20)
                painter.fillRect(rect, wash)
