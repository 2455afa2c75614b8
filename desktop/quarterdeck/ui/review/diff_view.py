"""The whole diff view: adds the pointer, its menu and tooltips to the cursor."""

import re

from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QGuiApplication,
    QHelpEvent,
    QMouseEvent,
)
from PySide6.QtWidgets import QToolTip

from quarterdeck.present.changed_file import LONGEST_LINE
from quarterdeck.present.diff_rows import Side
from quarterdeck.text.i18n import tr
from quarterdeck.ui.review.canvas import Place
from quarterdeck.ui.review.cursor import DiffCursor
from quarterdeck.ui.widgets import Menu, Tr, plain_tooltip


class DiffView(DiffCursor):
    menu_opening = Signal(object)  # Menu

    def __init__(self) -> None:
        super().__init__()
        self._dragging_from: Place | None = None
        self.viewport().setMouseTracking(True)

    def _hit(self, point: QPoint) -> tuple[int, Side]:
        header, rect = self.pinned_header()
        index = header if rect.contains(point) else self.diff_rows.row_at(self.top + point.y())
        return index, "new" if point.x() >= self.drawing.left_of("new") else "old"

    def _place(self, point: QPoint) -> Place:
        index = self.diff_rows.row_at(self.top + point.y())
        row = self.diff_rows.rows[index]
        if (line := self.line_in(row, self.side)) is None:
            return index, 0
        part = (point.y() - self.rect_of(index).y()) // self.drawing.line_height
        x = point.x() - self.drawing.left_of(self.side) - self.drawing.gutter
        return index, self.drawing.laid_out(row.file, line).offset_at(part, x)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if event.button() != Qt.MouseButton.LeftButton or self.top + point.y() >= self.diff_rows.tops[-1]:
            return
        earlier = self.selection[0] if self.selection else (self.at, 0)
        self.at, self.side = self._hit(point)
        row = self.diff_rows.rows[self.at]
        in_gutter = point.x() - self.drawing.left_of(self.side) < self.drawing.gutter
        if self.selected_span(self.at) is None or not in_gutter:
            self.selection = None
        if row.kind == "file":
            on_box = point.x() >= self.drawing.viewed_box(self.rect_of(self.at)).x()
            (self.toggle_viewed if on_box else self.toggle_fold)()
        elif row.hidden:
            self.expand()
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.selection = earlier, self._place(point)
        elif row.comment or in_gutter:
            self.comment()
        else:
            self._dragging_from = self._place(point)
        self.viewport().update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self.diff_rows.rows:
            return
        point = event.position().toPoint()
        index, side = self._hit(point)
        if self._dragging_from is not None:
            self.selection = self._dragging_from, self._place(point)
            self.at = self.selection[1][0]
            self.verticalScrollBar().setValue(self.top + point.y() - max(0, min(point.y(), self.viewport().height())))
            self.viewport().update()
        on_code = (
            self.diff_rows.rows[index].kind == "line" and point.x() - self.drawing.left_of(side) > self.drawing.gutter
        )
        shape = Qt.CursorShape.PointingHandCursor if self.diff_rows.rows[index].hidden else Qt.CursorShape.ArrowCursor
        self.viewport().setCursor(Qt.CursorShape.IBeamCursor if on_code else shape)
        self._hover((index, side) if self.can_comment else None)

    def _hover(self, hovered: tuple[int, Side] | None) -> None:
        if hovered != self.hovered:
            for each in filter(None, (self.hovered, hovered)):
                self.viewport().update(self.rect_of(each[0]))
            self.hovered = hovered

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragging_from = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.row and (line := self.line_in(self.row, self.side)):
            index, offset = self._place(event.position().toPoint())
            for word in re.finditer(r"\w+", line.text[:LONGEST_LINE]):
                if word.start() <= offset <= word.end():
                    self.selection = (index, word.start()), (index, word.end())
            self.viewport().update()
        else:
            self.mousePressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if not self.diff_rows.rows:
            return
        if event.reason() == QContextMenuEvent.Reason.Mouse and self.selection is None:
            self.at, self.side = self._hit(event.pos())
        row = self.diff_rows.rows[self.at]
        menu = Menu(self)
        menu.add(Tr("review.copy"), self.copy, shortcut="Ctrl+C")
        menu.add(Tr("review.copy_path"), lambda: QGuiApplication.clipboard().setText(row.file.path))
        if row.comment:
            menu.add(Tr("review.delete_comment"), self.delete_comment, shortcut="Del")
        elif row.kind == "line" and self.can_comment:
            menu.add(Tr("review.add_comment"), self.comment, shortcut="C")
        if row.file.is_changed:
            menu.add(Tr("review.viewed"), self.toggle_viewed, checked=row.file.file.viewed, shortcut="V")
        self.menu_opening.emit(menu)
        menu.popup(event.globalPos())

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self._hover(None)
        elif isinstance(event, QHelpEvent) and self.diff_rows.rows:
            index, _ = self._hit(event.pos())
            row = self.diff_rows.rows[index]
            on_box = event.x() >= self.drawing.viewed_box(self.rect_of(index)).x()
            tip = ""
            if row.kind == "file":
                tip = tr("review.viewed_tip") if on_box else row.file.path
            QToolTip.showText(event.globalPos(), plain_tooltip(tip), self)
            return True
        return super().viewportEvent(event)
