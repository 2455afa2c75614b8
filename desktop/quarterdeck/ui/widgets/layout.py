"""Layouts without Qt's default margins, and the surfaces that hold them."""

from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QFrame, QHBoxLayout, QLayout, QScrollArea, QSplitter, QVBoxLayout, QWidget

from quarterdeck.ui.theme import READING_WIDTH

STRETCH = None
Item = QWidget | QLayout | int | None  # a number is a gap in pixels
Margins = int | tuple[int, int] | tuple[int, int, int, int]  # all; sides and ends; left, top, right, bottom
SurfaceKind = Literal["plain", "canvas", "sidebar", "card", "well", "floating", "banner", "hairline"]


def _fill(box: QBoxLayout, items: tuple[Item, ...], spacing: int, margins: Margins, grow: Item) -> None:
    sides = (margins,) * 4 if isinstance(margins, int) else (margins * 2)[:4]
    box.setContentsMargins(*sides)
    box.setSpacing(spacing)
    for item in items:
        if item is STRETCH:
            box.addStretch(1)
        elif isinstance(item, int):
            box.addSpacing(item)
        elif isinstance(item, QWidget):
            box.addWidget(item, int(item is grow))
        elif isinstance(item, QLayout):
            box.addLayout(item, int(item is grow))


def row(*items: Item, spacing: int = 8, margins: Margins = 0, grow: Item = None) -> QHBoxLayout:
    """`grow` names the item that takes the spare room."""
    box = QHBoxLayout()
    _fill(box, items, spacing, margins, grow)
    return box


def column(*items: Item, spacing: int = 8, margins: Margins = 0, grow: Item = None) -> QVBoxLayout:
    box = QVBoxLayout()
    _fill(box, items, spacing, margins, grow)
    return box


def clear_layout(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear_layout(inner)


class Surface(QFrame):
    """A container with one of the theme's backgrounds."""

    def __init__(self, kind: SurfaceKind = "plain", layout: QLayout | None = None) -> None:
        super().__init__()
        self.setProperty("surface", kind)
        if layout is not None:
            self.setLayout(layout)


class Hairline(Surface):
    """A thin dividing line."""

    def __init__(self, *, vertical: bool = False) -> None:
        super().__init__("hairline")
        (self.setFixedWidth if vertical else self.setFixedHeight)(1)


class Splitter(QSplitter):
    """Panes with a thin handle between them. Dragging never collapses one."""

    def __init__(self, *panes: QWidget, vertical: bool = False) -> None:
        super().__init__(Qt.Orientation.Vertical if vertical else Qt.Orientation.Horizontal)
        self.setHandleWidth(1)
        self.setChildrenCollapsible(False)
        for pane in panes:
            self.addWidget(pane)


class ScrollPage(QScrollArea):
    """A scrolling column of reading width; `centred` also floats it in the middle. Add to `body`."""

    def __init__(
        self, *items: Item, spacing: int = 12, margins: Margins = 24, width: int = READING_WIDTH, centred: bool = False
    ) -> None:
        super().__init__()
        self.body = column(*items, spacing=spacing)
        inner = Surface("plain", column(STRETCH if centred else 0, self.body, STRETCH, spacing=0))
        inner.setMaximumWidth(width)
        across = row(STRETCH, inner, STRETCH, spacing=0, margins=margins)
        across.setStretch(1, 1000)
        content = Surface("plain", across)
        content.setObjectName("scrolled")
        self.setWidget(content)
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)


class Stack(QWidget):
    """Shows one widget at a time. Unlike Qt's stack, the hidden ones claim no room and are not laid out."""

    def __init__(self) -> None:
        super().__init__()
        self.current: QWidget | None = None
        self._box = column(spacing=0)
        self.setLayout(self._box)

    def show_widget(self, widget: QWidget) -> None:
        if widget is self.current:
            return
        if self.current is not None:
            if self.has_focus_within():
                self.setFocus()  # or Qt would hand it to whatever comes next
            self.current.hide()
        if widget.parentWidget() is not self:
            self._box.addWidget(widget)
        self.current = widget
        widget.show()

    def has_focus_within(self) -> bool:
        focused = self.window().focusWidget()
        return focused is not None and self.isAncestorOf(focused)

    def focus_current(self) -> None:
        if self.current is not None:
            self.current.setFocus(Qt.FocusReason.ShortcutFocusReason)
