"""Ways to tell the person something without stopping them."""

import re
from typing import Literal

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QColor, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QGraphicsDropShadowEffect, QWidget

from quarterdeck.ui.theme import restyle, theme
from quarterdeck.ui.widgets.buttons import Button, IconButton
from quarterdeck.ui.widgets.labels import IconLabel, Label
from quarterdeck.ui.widgets.layout import STRETCH, Surface, column, row
from quarterdeck.ui.widgets.menus import Callback
from quarterdeck.ui.widgets.status import StatusMark
from quarterdeck.ui.widgets.text import Text, Tr

Tone = Literal["accent", "warning", "failed", "success"]
ToastTone = Tone | Literal["busy"]

_ICONS = {"accent": "info", "warning": "triangle-alert", "failed": "circle-alert", "success": "circle-check"}
_BANNER_TEXT_WIDTH = 260
_TOAST_MS = 8000
_TOAST_TEXT_WIDTH = 380
_TOAST_CHARACTERS = 120  # about two lines
_SENTENCE_END = re.compile(r"(?<=[.?!])\s|(?<=。)|\n")
_TOAST_LIFT = 120  # a little more than the message box takes


class _ActionButton(Button):
    """A button whose words and deed change together; hidden while it has none."""

    _deed: Callback | None = None

    def offer(self, text: Text | None, deed: Callback | None) -> None:
        self._deed = deed
        self.set_text(text or "")
        self.setVisible(text is not None)

    def perform(self) -> None:
        if self._deed:
            self._deed()


class Banner(Surface):
    """A tinted line in the page. Hidden until `show_message`."""

    def __init__(self, *, closable: bool = False) -> None:
        super().__init__("banner")
        self._icon = IconLabel("info")
        self.label = Label(role="control", wrap=True, selectable=True)
        self.button = _ActionButton("", "link")
        self.button.clicked.connect(self.button.perform)
        self.buttons = row(self.button, spacing=4)  # beside the words, or under them when room is short
        self.buttons.setAlignment(Qt.AlignmentFlag.AlignRight)
        self._content = row(self.label, self.buttons, spacing=6, grow=self.label)
        self._icon_place = column(self._icon)
        line = row(self._icon_place, self._content, margins=(12, 8), grow=self._content)
        if closable:
            line.addWidget(IconButton("x", Tr("widgets.dismiss"), on_click=self.hide, size=22))
        self.setLayout(line)
        self.hide()

    def show_message(
        self, text: Text, tone: Tone = "accent", action: Text | None = None, on_action: Callback | None = None
    ) -> None:
        restyle(self, tone=tone)
        self._icon.set_icon(_ICONS[tone], tone)
        self.label.set_text(text)
        self.button.offer(action, on_action)
        self.show()

    def show_error(self, error: Text) -> None:
        self.show_message(error, "failed")

    def resizeEvent(self, event: QResizeEvent) -> None:
        cramped = self.width() - self.buttons.sizeHint().width() < _BANNER_TEXT_WIDTH
        self._content.setDirection(QBoxLayout.Direction.TopToBottom if cramped else QBoxLayout.Direction.LeftToRight)
        self._icon_place.setAlignment(Qt.AlignmentFlag.AlignTop if cramped else Qt.AlignmentFlag.AlignVCenter)


class EmptyState(QWidget):
    """A muted icon, a short title, one sentence and one action."""

    def __init__(
        self, icon: str, title: Text, body: Text = "", action: Text | None = None, on_action: Callback | None = None
    ) -> None:
        super().__init__()
        self._icon = IconLabel(icon, size=28)
        self.title = Label(role="strong", wrap=True)
        self.body = Label("", "control", "muted", wrap=True, selectable=True)
        self.button = _ActionButton("")
        self.button.clicked.connect(self.button.perform)
        for label in (self.title, self.body):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        icon_line = row(STRETCH, self._icon, STRETCH)
        button_line = row(STRETCH, self.button, STRETCH)
        inner = Surface(
            "plain", column(STRETCH, icon_line, 6, self.title, self.body, 8, button_line, STRETCH, spacing=6)
        )
        inner.setMaximumWidth(380)
        centred = row(STRETCH, inner, STRETCH, margins=24)
        centred.setStretch(1, 1000)
        self.setLayout(centred)
        self.set_content(icon, title, body, action, on_action)

    def set_content(
        self, icon: str, title: Text, body: Text = "", action: Text | None = None, on_action: Callback | None = None
    ) -> None:
        self._icon.set_icon(icon, "faint")
        self.title.set_text(title)
        self.title.setVisible(title != "")
        self.body.set_text(body)
        self.button.offer(action, on_action)


def _gist(text: str) -> str | None:
    """The first sentence of a text that would cover too much. None if it is short enough."""
    if len(text) <= _TOAST_CHARACTERS:
        return None
    first = _SENTENCE_END.split(text, maxsplit=1)[0]
    return first if len(first) <= _TOAST_CHARACTERS else first[:_TOAST_CHARACTERS].rstrip() + "…"


class Toast(Surface):
    """Floats at the lower left, clear of tabs and the message box. A "failed" or "busy" one does not expire."""

    passed = Signal()  # it ended, and its action was not taken

    def __init__(
        self, window: QWidget, text: Text, tone: ToastTone, action: Text | None, on_action: Callback | None
    ) -> None:
        super().__init__("floating")
        self.setParent(window)
        self._window = window
        self.on_action = on_action
        self._text = text
        short = _gist(str(text)) if tone == "failed" else None
        self.label = Label(short or text, "control", wrap=True, selectable=True)
        lead = StatusMark("working") if tone == "busy" else IconLabel(_ICONS[tone], tone)
        line = row(lead, self.label, margins=(14, 10, 8, 10), spacing=10)
        if short:
            self._more = Button(Tr("reading.whole_message"), "link", on_click=self._show_whole)
            line.addWidget(self._more)
        if action is not None:
            line.addWidget(Button(action, "link", on_click=self.act))
        line.addWidget(IconButton("x", Tr("widgets.dismiss"), on_click=self.dismiss, size=22))
        self.setLayout(line)
        shadow = QGraphicsDropShadowEffect(self, blurRadius=24, color=QColor(0, 0, 0, 140 if theme().dark else 50))
        shadow.setOffset(0, 4)
        self.setGraphicsEffect(shadow)
        if tone not in ("failed", "busy"):
            QTimer.singleShot(_TOAST_MS, self, self._expire)
        window.installEventFilter(self)
        self.show()
        self._place()
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, str(text)))

    def _show_whole(self) -> None:
        self._more.hide()
        self.label.set_text(self._text)
        self._place()

    def act(self) -> None:
        self.hide()
        self.deleteLater()
        if self.on_action:
            self.on_action()

    def dismiss(self) -> None:
        if not self.isHidden():
            self.hide()
            self.deleteLater()
            self.passed.emit()

    def _expire(self) -> None:
        if self.underMouse():
            QTimer.singleShot(_TOAST_MS, self, self._expire)
        else:
            self.dismiss()

    def _place(self) -> None:
        natural = self.label.fontMetrics().size(0, self.label.text()).width() + 4
        width = min(natural, _TOAST_TEXT_WIDTH, self._window.width() - 160)
        self.label.setFixedSize(width, min(self.label.heightForWidth(width), self._window.height() // 2))
        self.adjustSize()
        self.move(16, max(0, self._window.height() - self.height() - _TOAST_LIFT))
        self.raise_()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False


def current_toast(widget: QWidget) -> Toast | None:
    toasts = widget.window().findChildren(Toast, options=Qt.FindChildOption.FindDirectChildrenOnly)
    return next((shown for shown in toasts if not shown.isHidden()), None)


def toast(
    widget: QWidget,
    text: Text,
    tone: ToastTone = "success",
    *,
    action: Text | None = None,
    on_action: Callback | None = None,
) -> Toast:
    if earlier := current_toast(widget):
        earlier.dismiss()
    return Toast(widget.window(), text, tone, action, on_action)


def toast_undo(widget: QWidget, text: Text, undo: Callback) -> Toast:
    return toast(widget, text, action=Tr("widgets.undo"), on_action=undo)
