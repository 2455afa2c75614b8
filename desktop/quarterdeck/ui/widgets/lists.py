"""Painted lists whose selection and scroll position survive every update."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import (
    QAbstractListModel,
    QEvent,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QRect,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import (
    QContextMenuEvent,
    QFocusEvent,
    QFontMetrics,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractItemView, QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QToolTip

from quarterdeck.ui.theme import paint_icon, theme
from quarterdeck.ui.widgets.buttons import ENTER_KEYS
from quarterdeck.ui.widgets.painting import line_height, paint_plate, paint_text
from quarterdeck.ui.widgets.status import Mark, mark_word, paint_mark
from quarterdeck.ui.widgets.text import Text, bind_text, plain_tooltip

Index = QModelIndex | QPersistentModelIndex
_TOP = QModelIndex()
_TRIMMINGS = 120  # about what a row's mark, padding and trailing note take


@dataclass(frozen=True)
class Row:
    """What one row of a list shows. `key` identifies it across updates."""

    key: str
    title: str
    detail: str = ""  # a muted second line
    trailing: str = ""
    icon: str | None = None
    mark: Mark | None = None
    counts: tuple[tuple[Mark, int], ...] = ()
    bold: bool = False
    muted: bool = False
    heading: bool = False  # names the rows below it and cannot be chosen
    value: Any = None

    def spoken(self) -> str:
        counts = (f"{mark_word(mark)} {count}" for mark, count in self.counts)
        parts = (self.title, mark_word(self.mark) if self.mark else "", self.detail, self.trailing, *counts)
        return ", ".join(filter(None, parts))

    def tooltip(self) -> str:
        return f"{self.title}\n{self.detail}".strip()


class RowModel(QAbstractListModel):
    """Turns each new list of rows into Qt's inserts, removals and changes."""

    def __init__(self, parent: QListView) -> None:
        super().__init__(parent)
        self.rows: list[Row] = []

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def flags(self, index: Index) -> Qt.ItemFlag:
        if not index.isValid() or self.rows[index.row()].heading:
            return Qt.ItemFlag.NoItemFlags
        return Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        row = self.rows[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return row.title
        if role == Qt.ItemDataRole.AccessibleTextRole:
            return row.spoken()
        return None

    def set_rows(self, rows: Sequence[Row]) -> bool:
        """Removes, moves, inserts and changes only what differs. Returns whether anything did."""
        if self.rows == rows:
            return False
        wanted = {row.key for row in rows}
        if wanted.isdisjoint(row.key for row in self.rows):
            self.beginResetModel()
            self.rows = list(rows)
            self.endResetModel()
            return True
        for at in reversed(range(len(self.rows))):
            if self.rows[at].key not in wanted:
                self.beginRemoveRows(_TOP, at, at)
                del self.rows[at]
                self.endRemoveRows()
        present = {row.key for row in self.rows}
        for at, row in enumerate(rows):
            if row.key not in present:
                self.beginInsertRows(_TOP, at, at)
                self.rows.insert(at, row)
                self.endInsertRows()
                continue
            if self.rows[at].key != row.key:
                source = next(later for later in range(at, len(self.rows)) if self.rows[later].key == row.key)
                self.beginMoveRows(_TOP, source, source, _TOP, at)
                self.rows.insert(at, self.rows.pop(source))
                self.endMoveRows()
            if self.rows[at] != row:
                self.rows[at] = row
                self.dataChanged.emit(self.index(at), self.index(at))
        return True


class RowDelegate(QStyledItemDelegate):
    """Measures and paints a `Row`."""

    def __init__(self, view: "RowList") -> None:
        super().__init__(view)
        self.view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, self.height_of(self.view.rows[index.row()]))

    def height_of(self, row: Row) -> int:
        return line_height("control") + 12 + (line_height("small") if row.detail else 0)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        painter.save()
        self.paint_row(painter, option.rect, self.view.rows[index.row()], option.state)
        painter.restore()

    def helpEvent(self, event: QHelpEvent, view: QAbstractItemView, option: QStyleOptionViewItem, index: Index) -> bool:
        """A tooltip only where the row may have cut its words."""
        text = self.view.rows[index.row()].tooltip() if index.isValid() else ""
        is_cut = QFontMetrics(theme().font("control")).size(0, text).width() > option.rect.width() - _TRIMMINGS
        QToolTip.showText(event.globalPos(), plain_tooltip(text) if is_cut else "", view)
        return True

    def has_ring(self, state: QStyle.StateFlag) -> bool:
        return bool(state & QStyle.StateFlag.State_HasFocus) and self.view.keyboard_used

    def paint_ground(self, painter: QPainter, rect: QRect, row: Row, state: QStyle.StateFlag) -> None:
        hovered = "hover" if state & QStyle.StateFlag.State_MouseOver else None
        ground = "selected" if self.view.is_chosen(row, state) else hovered
        paint_plate(painter, rect, ground, "accent" if self.has_ring(state) else None)

    def paint_row(self, painter: QPainter, rect: QRect, row: Row, state: QStyle.StateFlag) -> None:
        line = QRect(rect.x() + 9, rect.y() + 6, rect.width() - 18, line_height("control"))
        if row.heading:
            paint_text(painter, line.translated(0, 3), row.title, "section", "muted")
            return
        self.paint_ground(painter, rect.adjusted(0, 0, 0, -1), row, state)
        if row.mark or row.icon:
            lead = QRect(line.x(), line.y(), 16, line.height())
            if row.mark:
                paint_mark(painter, lead, row.mark, self.view.viewport())
            elif row.icon:
                paint_icon(painter, lead, row.icon)
            line.setLeft(line.left() + 24)
        if row.detail:
            self.paint_detail(painter, QRect(line.x(), line.bottom(), line.width(), line_height("small")), row)
        if row.trailing:
            half = line.adjusted(line.width() // 2, 0, 0, 0)
            line.setRight(line.right() - paint_text(painter, half, row.trailing, "small", "muted", right=True) - 8)
        for mark, count in reversed(row.counts):
            line.setRight(line.right() - paint_text(painter, line, str(count), "small", "muted", right=True))
            paint_mark(painter, QRect(line.right() - 16, line.y(), 16, line.height()), mark)
            line.setRight(line.right() - 21)
        paint_text(painter, line, row.title, "control", "muted" if row.muted else "text", bold=row.bold)

    def paint_detail(self, painter: QPainter, rect: QRect, row: Row) -> None:
        paint_text(painter, rect, row.detail, "small", "muted")


class RowList(QListView):
    """A click or Enter emits `opened`. With `marked` set, that row is the highlighted one wherever the cursor is."""

    opened = Signal(object)  # Row
    menu_requested = Signal(object, QPoint)

    def __init__(self, name: Text) -> None:
        super().__init__()
        self._fitted = False
        self._pressed: str | None = None
        self._model = RowModel(self)
        self.marked: str | None = None
        self.keyboard_used = False
        self.open_on_click = True  # otherwise it takes a double click
        self.setModel(self._model)
        self.setItemDelegate(RowDelegate(self))
        self.setMouseTracking(True)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.verticalScrollBar().setSingleStep(20)
        bind_text(self, self.setAccessibleName, name)

    @property
    def rows(self) -> list[Row]:
        return self._model.rows

    @property
    def current(self) -> Row | None:
        index = self.currentIndex()
        return self.rows[index.row()] if index.isValid() else None

    def set_rows(self, rows: Sequence[Row]) -> None:
        if self._model.set_rows(rows):
            self.scheduleDelayedItemsLayout()  # heights may have changed

    def fit_rows(self) -> None:
        """From now on the list is as tall as its rows, and never scrolls."""
        self._fitted = True
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def updateGeometries(self) -> None:
        super().updateGeometries()
        if self._fitted:
            self.setFixedHeight(sum(map(self.sizeHintForRow, range(len(self.rows)))))

    def index_of(self, key: str) -> QModelIndex:
        return next((self._model.index(at) for at, row in enumerate(self.rows) if row.key == key), _TOP)

    def row_at(self, event: QMouseEvent) -> Row | None:
        """Never a heading."""
        index = self.indexAt(event.position().toPoint())
        return self.rows[index.row()] if index.isValid() and not self.rows[index.row()].heading else None

    def select_first(self) -> None:
        self.setCurrentIndex(next((self._model.index(at) for at, row in enumerate(self.rows) if not row.heading), _TOP))

    def mark(self, key: str) -> None:
        if key != self.marked:
            self.marked = key
            if (index := self.index_of(key)).isValid():
                self.setCurrentIndex(index)
            self.viewport().update()

    def is_chosen(self, row: Row, state: QStyle.StateFlag) -> bool:
        return bool(state & QStyle.StateFlag.State_Selected) if self.marked is None else row.key == self.marked

    def open_current(self) -> None:
        if (row := self.current) and not row.heading:
            self.opened.emit(row)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.keyboard_used = True
        if event.key() in (*ENTER_KEYS, Qt.Key.Key_Space):
            self.open_current()
        elif event.key() == Qt.Key.Key_F10 and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            # Qt knows this key on Windows only.
            self.contextMenuEvent(QContextMenuEvent(QContextMenuEvent.Reason.Keyboard, QPoint(), QPoint()))
        else:
            super().keyPressEvent(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        if event.reason() in (
            Qt.FocusReason.TabFocusReason,
            Qt.FocusReason.BacktabFocusReason,
            Qt.FocusReason.ShortcutFocusReason,
        ):
            self.keyboard_used = True
        super().focusInEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.keyboard_used = False
        row = self.row_at(event)
        self._pressed = row.key if row else None
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """A click is a press and a release on one row. Rows may have moved in between, and so may the pointer."""
        row = self.row_at(event)
        super().mouseReleaseEvent(event)
        is_click = row is not None and row.key == self._pressed and event.button() == Qt.MouseButton.LeftButton
        if self.open_on_click and is_click:
            self.opened.emit(row)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self.scheduleDelayedItemsLayout()  # rows that wrap change their height, which Qt does not expect

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not self.open_on_click:
            self.open_current()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_key = event.reason() == QContextMenuEvent.Reason.Keyboard
        index = self.currentIndex() if by_key else self.indexAt(event.pos())
        if index.isValid() and not self.rows[index.row()].heading:
            at = self.viewport().mapToGlobal(self.visualRect(index).center()) if by_key else event.globalPos()
            self.menu_requested.emit(self.rows[index.row()], at)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self.scheduleDelayedItemsLayout()  # the text size may be another
        super().changeEvent(event)
