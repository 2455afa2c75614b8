"""Pop-up menus, built when they are wanted and gone when they close."""

import re
from collections.abc import Callable

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction, QIcon, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from quarterdeck.ui.theme import icon as themed_icon
from quarterdeck.ui.widgets.text import Text, no_mnemonic, plain_tooltip

Callback = Callable[[], object]


class Menu(QMenu):
    """A pop-up menu whose entries run callbacks."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowFlags(
            self.windowFlags() | Qt.WindowType.FramelessWindowHint | Qt.WindowType.NoDropShadowWindowHint
        )
        self.setAttribute(Qt.WidgetAttribute.WA_TranslucentBackground)
        if not isinstance(parent, QMenu):
            self.aboutToHide.connect(self.deleteLater)

    def add(
        self,
        text: Text,
        on_click: Callback,
        *,
        icon: str | None = None,
        checked: bool | None = None,
        enabled: bool = True,
        shortcut: str = "",
    ) -> QAction:
        """`shortcut` is only shown; whoever owns the key binds it."""
        keys = QKeySequence(shortcut).toString(QKeySequence.SequenceFormat.NativeText)
        action = self.addAction(no_mnemonic(str(text)) + (f"\t{keys}" if keys else ""))
        action.setEnabled(enabled)
        if icon:
            action.setIcon(themed_icon(icon))
        if checked is not None:
            action.setCheckable(True)
            action.setChecked(checked)
        action.triggered.connect(lambda: on_click())
        return action

    def explain(self, action: QAction, hint: Text) -> None:
        """The hint shows while the pointer rests on the entry."""
        self.setToolTipsVisible(True)
        action.setToolTip(plain_tooltip(str(hint)))

    def submenu(self, text: Text, *, icon: str | None = None) -> "Menu":
        menu = Menu(self)
        menu.setTitle(no_mnemonic(str(text)))
        if icon:
            menu.setIcon(themed_icon(icon))
        self.addMenu(menu)
        return menu

    def popup_instead_of(self, stock: QMenu, at: QPoint) -> None:
        """Shows the entries of one of Qt's own menus, without its frame, icons and underlined letters."""
        for action in stock.actions():
            action.setParent(self)
            action.setIcon(QIcon())
            action.setText(re.sub(r"\(&.\)|&", "", action.text()))
            self.addAction(action)
        stock.deleteLater()
        self.setMinimumWidth(self.sizeHint().width() + 32)  # parts the words from the keys
        self.popup(at)

    def popup_under(self, widget: QWidget) -> None:
        """Opens below `widget`, towards the middle of the window."""
        on_right = widget.mapTo(widget.window(), QPoint()).x() > widget.window().width() // 2
        left = widget.width() - self.sizeHint().width() if on_right else 0
        self.popup(widget.mapToGlobal(QPoint(left, widget.height() + 4)))
