"""The pointer and the keyboard on a canvas: selecting, copying, and activating its targets."""

from PySide6.QtCore import QEvent, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import (
    QAccessible,
    QAccessibleAnnouncementEvent,
    QClipboard,
    QGuiApplication,
    QHelpEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
)
from PySide6.QtWidgets import QApplication, QToolTip

from quarterdeck.present.paths import SCHEME, FilePlace
from quarterdeck.ui.chat.blocks import Target, TextBlock
from quarterdeck.ui.chat.canvas import Canvas
from quarterdeck.ui.chat.documents import line_height
from quarterdeck.ui.chat.scrolling import BlockIndex, PlacedBlock
from quarterdeck.ui.chat.selection import Point, Selection
from quarterdeck.ui.external_programs import open_link
from quarterdeck.ui.widgets import ENTER_KEYS, plain_tooltip, spawn

_DRAG_SCROLL_MS = 30


class InteractiveCanvas(Canvas):
    """A canvas whose text can be selected and whose links and buttons can be used."""

    path_activated = Signal(object)  # FilePlace

    def __init__(self) -> None:
        super().__init__()
        self._pressed: QPoint | None = None
        self._pointer = QPoint()
        self._dragged = False
        self._double_clicked_at = float("-inf")
        self._drag_scroll = QTimer(self, interval=_DRAG_SCROLL_MS)
        self._drag_scroll.timeout.connect(self._scroll_towards_pointer)
        self.viewport().setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    @property
    def has_selection(self) -> bool:
        return self.selection is not None and self.selection.anchor != self.selection.end

    def placed_at(self, point: QPoint) -> PlacedBlock | None:
        """The nearest block, for a point above or below them all."""
        return next((each for each in self.placed if point.y() < each.bottom), self.placed[-1] if self.placed else None)

    def target_at(self, point: QPoint) -> Target | None:
        for each in self.placed:
            within = point - QPoint(self.left, each.top)
            if target := next((target for target in each.block.targets if target.rect.contains(within)), None):
                return target
        return None

    def announce(self, text: str) -> None:
        if QAccessible.isActive():
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))

    def select_all(self) -> None:
        if self.block_cache and self.block_cache.rows.span:
            self._select(Selection.of_rows(self.block_cache.rows.span))

    def copy_selection(self, mode: QClipboard.Mode = QClipboard.Mode.Clipboard) -> None:
        async def copy() -> None:
            if self.block_cache and self.selection and self.has_selection:
                QGuiApplication.clipboard().setText(await self.selection.text(self.block_cache), mode)

        spawn(self, copy(), key=mode.name)

    def _select(self, selection: Selection | None) -> None:
        self.selection = selection
        self.viewport().update()

    def _point_at(self, point: QPoint) -> Point | None:
        each = self.placed_at(point)
        return Point(each.spot, each.block.character_at(point - QPoint(self.left, each.top))) if each else None

    def _activate(self, target: Target) -> None:
        if target.url and target.url.startswith(SCHEME):
            self.path_activated.emit(FilePlace.parse(target.url))
        elif target.url:
            open_link(target.url)
        elif target.action:
            target.action()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        position = event.position().toPoint()
        if event.button() != Qt.MouseButton.LeftButton or not (point := self._point_at(position)):
            return
        self.focused = self.marked_row = None
        if 0 < event.timestamp() - self._double_clicked_at < QApplication.doubleClickInterval():
            self._select_around(position, paragraph=True)
            return
        extended = self.selection if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else None
        self._pressed = position
        self._dragged = extended is not None
        self._select(Selection(extended.anchor if extended else point, point))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        position = event.position().toPoint()
        if target := self.target_at(position):
            if not target.url:
                self.mousePressEvent(event)
        else:
            self._double_clicked_at = event.timestamp()
            self._select_around(position, paragraph=False)

    def _select_around(self, position: QPoint, *, paragraph: bool) -> None:
        if (each := self.placed_at(position)) and (point := self._point_at(position)):
            self._select(Selection.around(point, each.block, paragraph=paragraph))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position().toPoint()
        if self._pressed is None:
            self._hover(self._pointer)
        elif self._dragged or (self._pointer - self._pressed).manhattanLength() > 3:
            self._dragged = True
            self._extend_selection()
            if not self._overshoot():
                self._drag_scroll.stop()
            elif not self._drag_scroll.isActive():
                self._drag_scroll.start()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._drag_scroll.stop()
        pressed = self._pressed
        self._pressed = None
        if pressed is not None and not self._dragged and (target := self.target_at(pressed)):
            self._activate(target)
        elif event.button() == Qt.MouseButton.LeftButton and QGuiApplication.clipboard().supportsSelection():
            self.copy_selection(QClipboard.Mode.Selection)

    def _overshoot(self) -> int:
        return min(self._pointer.y(), 0) + max(self._pointer.y() - self.viewport().height(), 0)

    def _scroll_towards_pointer(self) -> None:
        self.scroll_by(self._overshoot())
        self._extend_selection()

    def _extend_selection(self) -> None:
        if self.selection and (point := self._point_at(self._pointer)):
            self._select(Selection(self.selection.anchor, point))

    def _hover(self, position: QPoint | None) -> None:
        each = None if position is None else self.placed_at(position)
        target = None if position is None else self.target_at(position)
        over_text = each is not None and isinstance(each.block, TextBlock)
        if target:
            self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        elif over_text:
            self.viewport().setCursor(Qt.CursorShape.IBeamCursor)
        else:
            self.viewport().setCursor(Qt.CursorShape.ArrowCursor)
        row = each.spot.row if each else None
        if (row, target) != (self.hovered_row, self.hovered):
            self.hovered_row = row
            self.hovered = target
            self.viewport().update()

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self._hover(None)
        elif isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            target = self.target_at(event.pos())
            QToolTip.showText(event.globalPos(), plain_tooltip(target.name[:400] if target else ""), self)
            return True
        return super().viewportEvent(event)

    def _stops(self) -> list[tuple[BlockIndex, int]]:
        return [
            (each.spot, index)
            for each in self.placed
            for index, target in enumerate(each.block.targets)
            if 0 <= each.top + target.rect.center().y() <= self.viewport().height()
        ]

    def focused_target(self) -> Target | None:
        if self.focused is None or self.focused not in self._stops():
            return None
        spot, index = self.focused
        return next(each.block.targets[index] for each in self.placed if each.spot == spot)

    def _move_focus(self, step: int) -> None:
        """The arrows walk the targets on screen, so that Tab leaves the transcript in one press."""
        stops = self._stops()
        if self.focused is not None and self.focused in stops:
            self.focused = stops[(stops.index(self.focused) + step) % len(stops)]
        elif stops:
            self.focused = stops[0 if step > 0 else -1]
        if target := self.focused_target():
            self.announce(target.name)
        self.viewport().update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        keys = Qt.Key
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_selection()
        elif event.matches(QKeySequence.StandardKey.SelectAll):
            self.select_all()
        elif key in (*ENTER_KEYS, keys.Key_Space) and (target := self.focused_target()):
            self._activate(target)
        elif key in (keys.Key_Left, keys.Key_Right):
            self._move_focus(1 if key == keys.Key_Right else -1)
        elif key in (keys.Key_Up, keys.Key_Down):
            self.scroll_by(2 * line_height() * (1 if key == keys.Key_Down else -1))
        elif key in (keys.Key_PageUp, keys.Key_PageDown, keys.Key_Space):
            self.scroll_pages(-1 if key == keys.Key_PageUp else 1)
        elif key == keys.Key_Home and self.block_cache:
            self.go_to(BlockIndex(self.block_cache.span().start, 0))
        elif key == keys.Key_End:
            self.jump_to_latest()
        else:
            event.ignore()
