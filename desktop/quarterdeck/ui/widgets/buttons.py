"""Buttons and other things to choose with. They take focus from the keyboard only, so a ring always means keys."""

from collections.abc import Iterable
from functools import partial
from typing import Literal

from PySide6.QtCore import QPoint, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QCheckBox,
    QComboBox,
    QPushButton,
    QSizePolicy,
    QTabBar,
    QToolButton,
)

from quarterdeck.ui.theme import icon as themed_icon
from quarterdeck.ui.theme import theme
from quarterdeck.ui.widgets.menus import Callback, Menu
from quarterdeck.ui.widgets.text import Text, bind_text, language_changed, no_mnemonic, plain_tooltip

Variant = Literal["default", "primary", "danger", "ghost", "link"]
ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_ICON_TONES = {"primary": "on_accent", "danger": "failed", "link": "accent"}


class Button(QPushButton):
    """A text button whose `variant` chooses its look."""

    def __init__(
        self, text: Text, variant: Variant = "default", *, icon: str | None = None, on_click: Callback | None = None
    ) -> None:
        super().__init__()
        self.setProperty("variant", variant)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAutoDefault(False)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        if icon:
            self.setIcon(themed_icon(icon, _ICON_TONES.get(variant, "muted")))
        if on_click:
            self.clicked.connect(lambda: on_click())
        self.set_text(text)

    def set_text(self, text: Text) -> None:
        bind_text(self, self._show_text, text)

    def _show_text(self, text: str) -> None:
        gap = "" if self.icon().isNull() else "\u00a0"  # no style sets it
        self.setText(no_mnemonic(text) + gap if self.isRightToLeft() else gap + no_mnemonic(text))
        self.setAccessibleName(text)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:
            self.click()
        else:
            super().keyPressEvent(event)


class IconButton(QToolButton):
    """`name` is its tooltip and what a screen reader says."""

    def __init__(
        self, icon: str, name: Text, variant: Variant = "ghost", *, on_click: Callback | None = None, size: int = 28
    ) -> None:
        super().__init__()
        self.setProperty("variant", variant)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setFixedSize(size, size)
        self.setIconSize(QSize(16, 16) if size > 24 else QSize(14, 14))
        if on_click:
            self.clicked.connect(lambda: on_click())
        self.set_icon(icon, name)

    def set_icon(self, icon: str, name: Text) -> None:
        self.setIcon(themed_icon(icon, _ICON_TONES.get(self.property("variant"), "muted")))
        bind_text(self, self._show_name, name)

    def _show_name(self, name: str) -> None:
        self.setToolTip(plain_tooltip(name) if "<" in name else name)
        self.setAccessibleName(name)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:
            self.click()
        else:
            super().keyPressEvent(event)


class CheckBox(QCheckBox):
    """A check box whose text follows the language."""

    def __init__(self, text: Text, checked: bool = False) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setChecked(checked)
        bind_text(self, lambda words: self.setText(no_mnemonic(words)), text)


class Switch(QAbstractButton):
    """An on and off control, for a setting that applies at once."""

    def __init__(self, name: Text, checked: bool = False) -> None:
        super().__init__()
        self.setCheckable(True)
        self.setChecked(checked)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setFixedSize(38, 24)
        bind_text(self, self.setAccessibleName, name)

    def paintEvent(self, event: QPaintEvent) -> None:
        on = self.isChecked()
        color = theme().color
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(1 if self.isEnabled() else 0.5)
            if self.hasFocus():
                painter.setPen(QPen(color("accent"), 1))
                painter.drawRoundedRect(QRectF(0.5, 0.5, 37, 23), 11.5, 11.5)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(color("accent" if on else "faint"))
            painter.drawRoundedRect(QRectF(3, 3, 32, 18), 9, 9)
            painter.setBrush(color("canvas"))
            painter.drawEllipse(QRectF(19 if on else 5, 5, 14, 14))


class Tabs(QTabBar):
    """Tabs, or a segmented control, over `(id, text)` pairs. `chosen` fires for `choose` too."""

    chosen = Signal(str)

    def __init__(self, items: Iterable[tuple[str, Text]], variant: Literal["tabs", "segmented"] = "tabs") -> None:
        super().__init__()
        self._texts = dict(items)
        self.setProperty("variant", variant)
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setDrawBase(False)
        self.setUsesScrollButtons(False)
        self.setElideMode(Qt.TextElideMode.ElideNone)
        self.setExpanding(variant == "segmented")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for text in self._texts.values():
            self.addTab(no_mnemonic(str(text)))
        self._retranslate()
        self.currentChanged.connect(lambda: self.chosen.emit(self.current))
        language_changed().connect(self._retranslate)

    @property
    def current(self) -> str:
        return list(self._texts)[self.currentIndex()]

    def index_of(self, id: str) -> int:
        return list(self._texts).index(id)

    def choose(self, id: str) -> None:
        if id in self._texts:
            self.setCurrentIndex(self.index_of(id))

    def set_shown(self, id: str, shown: bool) -> None:
        """In Qt, a call that changes nothing cancels the layout that an earlier one needs, and none asks for room."""
        index = self.index_of(id)
        if self.isTabVisible(index) != shown:
            self.setTabVisible(index, shown)
            self.updateGeometry()

    def set_text(self, id: str, text: Text) -> None:
        self._texts[id] = text
        self._retranslate()

    def _retranslate(self) -> None:
        words = [str(text) for text in self._texts.values()]
        for index, word in enumerate(words):
            if self.tabText(index) != no_mnemonic(word):
                self.setTabText(index, no_mnemonic(word))
        self.setAccessibleName(" / ".join(words))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Select(QComboBox):
    """A drop-down over `(id, text)` pairs. `chosen` fires only when the person chooses."""

    chosen = Signal(str)

    def __init__(
        self, name: Text, items: Iterable[tuple[str, Text]] = (), current: str = "", *, ghost: bool = False
    ) -> None:
        super().__init__()
        self._texts: dict[str, Text] = {}
        self.setProperty("variant", "ghost" if ghost else "default")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        bind_text(self, self.setAccessibleName, name)
        self.set_items(items, current)
        self.currentTextChanged.connect(self.updateGeometry)
        self.activated.connect(lambda: self.chosen.emit(self.current))
        language_changed().connect(self._retranslate)

    @property
    def current(self) -> str:
        return str(self.currentData() or "")

    def choose(self, id: str) -> None:
        self.setCurrentIndex(max(0, self.findData(id)))

    def set_items(self, items: Iterable[tuple[str, Text]], current: str | None = None) -> None:
        current = self.current if current is None else current
        self._texts = dict(items)
        self.clear()
        for id, text in self._texts.items():
            self.addItem(str(text), id)
        self.choose(current)

    def sizeHint(self) -> QSize:
        """With no frame to fill, the arrow follows the chosen words and not the longest."""
        size = super().sizeHint()
        if self.property("variant") == "ghost" and self.count():
            width = self.fontMetrics().horizontalAdvance
            widest = max(width(self.itemText(index)) for index in range(self.count()))
            size.setWidth(size.width() - widest + width(self.currentText()))
        return size

    def minimumSizeHint(self) -> QSize:
        return super().minimumSizeHint().boundedTo(self.sizeHint())

    def showPopup(self) -> None:
        """As a menu, since Qt's list can have neither round corners nor a tick."""
        menu = Menu(self)
        for index in range(self.count()):
            chosen = index == self.currentIndex()
            entry = menu.add(self.itemText(index), partial(self._pick, self.itemData(index)), checked=chosen)
            if chosen:
                menu.setActiveAction(entry)
        menu.setMinimumWidth(max(self.width(), menu.sizeHint().width()))
        menu.aboutToHide.connect(self.hidePopup)
        menu.popup(self.mapToGlobal(QPoint(0, self.height() + 4)))

    def _pick(self, id: str) -> None:
        self.choose(id)
        self.chosen.emit(self.current)

    def _retranslate(self) -> None:
        for index, text in enumerate(self._texts.values()):
            self.setItemText(index, str(text))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling a page must not change a setting
