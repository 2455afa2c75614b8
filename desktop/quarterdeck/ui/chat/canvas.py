"""Paints the visible part of a transcript, and scrolls it."""

from PySide6.QtCore import QEvent, QPoint, QRect, Qt, QTimer, Signal
from PySide6.QtGui import QAccessible, QPainter, QPaintEvent, QPen, QResizeEvent, QShowEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractSlider, QApplication, QWidget

from quarterdeck.ui.chat.block_cache import BlockCache
from quarterdeck.ui.chat.blocks import Target, WidgetBlock
from quarterdeck.ui.chat.documents import line_height
from quarterdeck.ui.chat.scrolling import PADDING, BlockIndex, PlacedBlock, Scroller
from quarterdeck.ui.chat.selection import Selection
from quarterdeck.ui.theme import READING_WIDTH, paint_icon, theme
from quarterdeck.ui.widgets import IconButton, Tr, bind_text, fill, language_changed
from quarterdeck.ui.widgets.painted_area import PaintedArea

GUTTER = 28
_FRAME_MS = 40
_ROWS_AHEAD = 20
_SCROLLBAR_WIDTH = 10


class Canvas(PaintedArea):
    """The transcript's scrolling surface. It lays out and paints only the blocks in view."""

    arranged = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.block_cache: BlockCache | None = None
        self.scroller: Scroller | None = None
        self.selection: Selection | None = None
        self.words: list[str] = []  # highlighted wherever they occur
        self.marked_row: int | None = None  # the one that a search jumped to
        self.hovered_row: int | None = None
        self.hovered: Target | None = None
        self.focused: tuple[BlockIndex, int] | None = None  # a block, and which of its targets
        self._widgets: set[QWidget] = set()
        self._frame = QTimer(self, singleShot=True, interval=_FRAME_MS)
        self._frame.timeout.connect(self.arrange)

        self.setObjectName("transcript")
        self.verticalScrollBar().actionTriggered.connect(self._on_scrollbar)
        self.verticalScrollBar().setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.jump_button = IconButton("arrow-down", Tr("chat.jump_to_latest"), on_click=self.jump_to_latest, size=30)
        self.jump_button.setObjectName("jump")
        self.jump_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.jump_button.setParent(self)
        self.jump_button.hide()
        bind_text(self, self.setAccessibleName, Tr("chat.transcript"))
        theme().changed.connect(self.rebuild)
        language_changed().connect(self.rebuild)

    @property
    def placed(self) -> list[PlacedBlock]:
        return self.scroller.placed if self.scroller else []

    @property
    def following(self) -> bool:
        return self.scroller is None or self.scroller.following

    @property
    def left(self) -> int:
        return (self.width() - self._column_width()) // 2

    def _column_width(self) -> int:
        return max(min(self.width() - 2 * GUTTER - _SCROLLBAR_WIDTH, READING_WIDTH), 120)

    def visible_text(self) -> str:
        return "\n".join(filter(None, (each.block.text() for each in self.placed)))

    def set_block_cache(self, block_cache: BlockCache | None) -> None:
        if self.block_cache:
            self.destroyed.disconnect(self.block_cache.release)
            self.block_cache.release()
        if block_cache:
            self.destroyed.connect(block_cache.release)
        self.block_cache = block_cache
        self.scroller = Scroller(block_cache) if block_cache else None
        self.selection = self.hovered = self.hovered_row = self.marked_row = self.focused = None
        self._place_widgets()
        self.jump_button.hide()
        self.verticalScrollBar().setEnabled(False)
        self.viewport().update()

    def schedule(self) -> None:
        """Changes that arrive within one frame are laid out together; the first page does not wait."""
        if not self.placed:
            self.arrange()
        elif not self._frame.isActive():
            self._frame.start()

    def arrange(self) -> None:
        self._frame.stop()
        if not (self.block_cache and self.scroller and self.isVisible()):
            return
        before = self.placed
        height = self.viewport().height()
        self.block_cache.width = self._column_width()
        self.scroller.arrange(height)
        if self.placed:
            near = range(self.placed[0].spot.row - _ROWS_AHEAD, self.placed[-1].spot.row + _ROWS_AHEAD)
            self.block_cache.rows.prepare(near)
        bar = self.verticalScrollBar()
        if not bar.isSliderDown():
            value, maximum = self.scroller.estimate(height)
            bar.setPageStep(height)
            bar.setRange(0, maximum)
            bar.setValue(value)
            bar.setEnabled(maximum > 0)
        self.jump_button.setVisible(not self.following)
        self._place_widgets()
        if self.placed != before:
            self.viewport().update()
            if QAccessible.isActive():
                self.setAccessibleDescription(self.visible_text())
        self.arranged.emit()

    def scroll_by(self, pixels: int) -> None:
        if self.scroller and pixels:
            self.scroller.scroll_by(pixels)
            self.arrange()

    def scroll_pages(self, pages: int) -> None:
        self.scroll_by(pages * (self.viewport().height() - 2 * line_height()))

    def go_to(self, spot: BlockIndex, top: int = PADDING) -> None:
        if self.scroller:
            self.scroller.go_to(spot, top)
            self.arrange()

    def jump_to_latest(self) -> None:
        if self.scroller:
            self.scroller.following = True
            self.arrange()

    def _on_scrollbar(self, action: int) -> None:
        bar = self.verticalScrollBar()
        actions = QAbstractSlider.SliderAction
        if action in (actions.SliderPageStepAdd.value, actions.SliderPageStepSub.value):
            self.scroll_pages(1 if action == actions.SliderPageStepAdd.value else -1)
        elif self.scroller and bar.maximum():
            self.scroller.go_to_fraction(bar.sliderPosition() / bar.maximum(), self.viewport().height())
            self.arrange()

    def rebuild(self) -> None:
        if self.block_cache and self.scroller:
            self.scroller.placed = []
            self.block_cache.forget_looks()
            self.arrange()

    def _place_widgets(self) -> None:
        shown = set()
        for each in self.placed:
            if isinstance(each.block, WidgetBlock):
                each.block.widget.setGeometry(each.block.inner.translated(self.left, each.top))
                each.block.widget.show()
                shown.add(each.block.widget)
        for widget in self._widgets - shown:
            if self.placed and widget.isAncestorOf(QApplication.focusWidget() or self):
                widget.move(widget.x(), -widget.height())  # hiding it would take the keyboard away
                shown.add(widget)
            else:
                widget.hide()
        self._widgets = shown

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            for each in self.placed:
                if isinstance(each.block, WidgetBlock):
                    each.block.release()
            self.arrange()
        return super().viewportEvent(event)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        """The scrollbar only reports the position; `arrange` repaints what moved."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        notches = event.angleDelta().y() / 120 * QApplication.wheelScrollLines()
        self.scroll_by(-(event.pixelDelta().y() or round(notches * line_height())))

    def showEvent(self, event: QShowEvent) -> None:
        self.arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.jump_button.move((self.width() - self.jump_button.width()) // 2, self.height() - 42)
        self.arrange()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setClipRect(event.rect())
            for each in self.placed:
                if each.top <= event.rect().bottom() and each.bottom > event.rect().top():
                    painter.save()
                    painter.translate(self.left, each.top)
                    if each.spot.row == self.marked_row:
                        painter.fillRect(-14, 0, 2, each.block.height, theme().color("accent"))
                    selected = self.selection.within(each.spot) if self.selection else None
                    each.block.paint(painter, selected, self.words, self.hovered in each.block.targets)
                    painter.restore()
            for each in self.placed:
                for index, target in enumerate(each.block.targets):
                    area = target.rect.translated(QPoint(self.left, each.top))
                    focused = self.hasFocus() and self.focused == (each.spot, index)
                    if target.icon and (focused or each.spot.row == self.hovered_row):
                        fill(painter, area, "hover" if target is self.hovered else _ground(each), 6)
                        paint_icon(painter, area.adjusted(5, 5, -5, -5), target.icon)
                    if focused:
                        _paint_ring(painter, area)
            if self.hasFocus() and self.focused is None and self.selection is None:
                _paint_ring(painter, self.viewport().rect().adjusted(3, 3, -3, -3))


def _ground(placed: PlacedBlock) -> str:
    return "code" if placed.block.panel == "code" else "canvas"


def _paint_ring(painter: QPainter, rect: QRect) -> None:
    painter.setPen(QPen(theme().color("accent"), 1))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(rect.toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
