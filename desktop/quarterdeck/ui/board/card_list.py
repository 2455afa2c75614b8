"""The board's list: several cards can be selected, and queued ones moved."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QPoint, QRect, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication

from quarterdeck.ui.board.cards import Card
from quarterdeck.ui.board.painting import SIDE, TICK_BOX_EDGE, CardDelegate
from quarterdeck.ui.widgets import Row, RowList, Tr
from quarterdeck.ui.widgets.painting import fill

# For the list of shortcuts.
KEYS = (
    ("Space", "selection.key_pick"),
    ("Shift+Up Shift+Down", "selection.key_extend"),
    ("Ctrl+A", "selection.key_lane"),
    ("Alt+Up Alt+Down", "queue.key_move"),
)
_STEPS: dict[int, int] = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}
_SCROLL_EDGE = 24
_Modifier = Qt.KeyboardModifier


class CardList(RowList):
    """The selection is kept by key and apart from the cursor, so it outlasts cards that change their lane."""

    picked_changed = Signal()
    move_requested = Signal(str, str)  # a task, and the one to put it before; empty for the end

    def __init__(self) -> None:
        super().__init__(Tr("board.title"))
        self.setItemDelegate(CardDelegate(self, selectable=True))
        self._picked: set[str] = set()
        self._held: Card | None = None
        self._held_at = QPoint()
        self._drop_at: int | None = None  # a place in the queue, while a card is dragged
        self._is_click = False

    @property
    def picked(self) -> list[Card]:
        return [card for card in self._cards() if card.picked]

    def set_rows(self, rows: Sequence[Row]) -> None:
        self._picked &= {row.key for row in rows}
        super().set_rows([self._marked(row) for row in rows])
        self.picked_changed.emit()

    def pick(self, keys: set[str]) -> None:
        self._picked = keys
        self.set_rows(list(self.rows))

    def _marked(self, row: Row) -> Row:
        is_picked = row.key in self._picked
        return replace(row, picked=is_picked) if isinstance(row, Card) and row.picked != is_picked else row

    def _cards(self) -> list[Card]:
        return [row for row in self.rows if isinstance(row, Card)]

    def _queue(self) -> list[Card]:
        return [card for card in self._cards() if card.queued]

    def _pick_between(self, one: Row | None, other: Row | None) -> None:
        keys = [card.key for card in self._cards()]
        if ends := [keys.index(each.key) for each in (one, other) if isinstance(each, Card)]:
            self.pick(self._picked | set(keys[min(ends) : max(ends) + 1]))

    def _pick_lane(self) -> None:
        at = self.currentIndex().row()
        headings = [index for index, row in enumerate(self.rows) if row.heading]
        start = max((index for index in headings if index <= at), default=0)
        end = min((index for index in headings if index > start), default=len(self.rows))
        self.pick(self._picked | {row.key for row in self.rows[start:end] if isinstance(row, Card)})

    def _move(self, card: Card, place: int) -> None:
        """`place` counts the gaps of the queue as it is shown, from the one above its first card."""
        tasks = [each.task for each in self._queue()]
        if card.task in tasks and 0 <= place <= len(tasks) and place - tasks.index(card.task) not in (0, 1):
            self.move_requested.emit(card.task, tasks[place] if place < len(tasks) else "")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.keyboard_used = True
        card = self.current if isinstance(self.current, Card) else None
        step = _STEPS.get(event.key())
        if event.key() == Qt.Key.Key_Escape and (self._picked or self._drop_at is not None):
            self._end_drag()
            self.pick(set())
        elif event.key() == Qt.Key.Key_Space and card:
            self.pick(self._picked ^ {card.key})
        elif event.matches(QKeySequence.StandardKey.SelectAll):
            self._pick_lane()
        elif step and event.modifiers() & _Modifier.AltModifier:
            if card and card.queued:
                self._move(card, self._queue().index(card) + (2 if step > 0 else -1))
        else:
            super().keyPressEvent(event)
            if step and event.modifiers() & _Modifier.ShiftModifier:
                self._pick_between(card, self.current)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        before = self.current
        row = self.row_at(event)
        super().mousePressEvent(event)
        self._is_click = True
        if not isinstance(row, Card) or event.button() != Qt.MouseButton.LeftButton:
            return
        if event.modifiers() & _Modifier.ShiftModifier:
            self._is_click = False
            self._pick_between(before, row)
        elif event.modifiers() & _Modifier.ControlModifier or event.position().x() < TICK_BOX_EDGE:
            self._is_click = False
            self.pick(self._picked ^ {row.key})
        else:
            self._held = row
            self._held_at = event.position().toPoint()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at = event.position().toPoint()
        has_moved = (at - self._held_at).manhattanLength() >= QApplication.startDragDistance()
        if not event.buttons():
            super().mouseMoveEvent(event)
        elif self._held and self._held.queued and (self._drop_at is not None or has_moved):
            self._drag_to(at)

    def _drag_to(self, at: QPoint) -> None:
        bar = self.verticalScrollBar()
        if at.y() < _SCROLL_EDGE:
            bar.setValue(bar.value() - bar.singleStep())
        elif at.y() > self.viewport().height() - _SCROLL_EDGE:
            bar.setValue(bar.value() + bar.singleStep())
        self._is_click = False
        self._drop_at = sum(self._rect_of(card).center().y() < at.y() for card in self._queue())
        self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)
        self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._held and self._drop_at is not None:
            self._move(self._held, self._drop_at)
        self._end_drag()
        if self._is_click:
            super().mouseReleaseEvent(event)

    def _end_drag(self) -> None:
        self._held = None
        self._drop_at = None
        self.viewport().unsetCursor()
        self.viewport().update()

    def _rect_of(self, card: Card) -> QRect:
        return self.visualRect(self.index_of(card.key))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._drop_at is None or not (queue := self._queue()):
            return
        at_end = self._drop_at >= len(queue)
        edge = self._rect_of(queue[-1]).bottom() + 1 if at_end else self._rect_of(queue[self._drop_at]).top()
        with QPainter(self.viewport()) as painter:
            fill(painter, QRect(SIDE, edge - 4, self.width() - 2 * SIDE, 2), "accent", 1)
