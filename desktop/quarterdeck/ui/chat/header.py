"""The top line of a conversation."""

from PySide6.QtCore import QEvent, QObject, QRectF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from quarterdeck.api.methods.conversations import Rename
from quarterdeck.domain.conversations import Context, Conversation, Guards
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.titles import tidy_title
from quarterdeck.text.i18n import tr
from quarterdeck.ui.chat.actions import agent_label
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.theme import HEADER_HEIGHT, theme
from quarterdeck.ui.widgets import (
    Dialog,
    ElidedLabel,
    Group,
    Header,
    IconButton,
    IconLabel,
    Label,
    LineEdit,
    SettingRow,
    Tr,
    language_changed,
    row,
    spawn,
)

_NEARLY_FULL = 0.8
_PASSING_FOCUS = (Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason)


class ContextMeter(QWidget):
    """How full the agent's context is: a ring and a percentage."""

    def __init__(self) -> None:
        super().__init__()
        self._share = 0.0
        self.label = Label("", "small", "muted")
        self.setLayout(row(self.label, margins=(19, 0, 4, 0)))

    def show_context(self, context: Context | None) -> None:
        self.setVisible(bool(context and context.size))
        if context and context.size:
            self._share = min(context.used / context.size, 1)
            self.label.set_text(f"{self._share:.0%}")
            words = tr("chat.context", used=f"{context.used:,}", size=f"{context.size:,}")
            self.setToolTip(words)
            self.setAccessibleName(words)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        ring = QRectF(2, self.height() / 2 - 5.5, 11, 11)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(theme().color("outline"), 2))
            painter.drawEllipse(ring)
            painter.setPen(QPen(theme().color("warning" if self._share >= _NEARLY_FULL else "muted"), 2))
            painter.drawArc(ring, 90 * 16, -round(self._share * 360 * 16))


class _Aside(ElidedLabel):
    """Takes only the room that the title leaves, and drops whole parts rather than cut a word."""

    def __init__(self) -> None:
        super().__init__("", "small", "muted")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def _shown(self) -> str:
        parts = self.text().split(" · ")
        while parts and self.fontMetrics().horizontalAdvance(" · ".join(parts)) > self.width():
            parts.pop()
        return " · ".join(parts)


class ConversationHeader(Header):
    origin_requested = Signal(str)
    find_requested = Signal()
    menu_requested = Signal()
    renaming_ended = Signal()

    def __init__(self, link: EngineLink) -> None:
        self._link = link
        self._conversation: Conversation | None = None
        self.title = ElidedLabel("", "strong")
        self.title_edit = LineEdit(Tr("chat.rename_title"))
        self.about = _Aside()
        self.meter = ContextMeter()
        self.origin_button = IconButton("history", Tr("chat.open_origin"))
        self.guards_button = IconButton("shield", Tr("chat.guards"))
        self.find_button = IconButton("search", Tr("chat.find"))
        self.menu_button = IconButton("ellipsis", Tr("chat.menu"))
        self._buttons = row(self.origin_button, self.guards_button, self.find_button, self.menu_button, spacing=2)
        super().__init__(self.title, self.title_edit, self.about, self.meter, self._buttons, grow=self.about)
        self.line.addStrut(HEADER_HEIGHT - 1)
        self.title_edit.hide()
        self._refresh()
        self.title.installEventFilter(self)
        self.title_edit.installEventFilter(self)
        self.title_edit.returnPressed.connect(self._save_title)
        self.title_edit.escaped.connect(self._end_renaming)
        self.origin_button.clicked.connect(self._open_origin)
        self.guards_button.clicked.connect(self._explain_guards)
        self.find_button.clicked.connect(self.find_requested)
        self.menu_button.clicked.connect(self.menu_requested)
        language_changed().connect(self._refresh)

    def show_conversation(self, conversation: Conversation | None) -> None:
        if self._conversation and (conversation is None or self._conversation.id != conversation.id):
            self._save_title()
        self._conversation = conversation
        self._refresh()

    def _refresh(self) -> None:
        shown = self._conversation
        self.find_button.setEnabled(shown is not None)
        self.menu_button.setEnabled(shown is not None)
        self.meter.show_context(shown.context if shown else None)
        self.origin_button.setVisible(self._origin() is not None)
        self.guards_button.setVisible(bool(shown and shown.guards))
        if shown is None:
            self.title.set_text("")
            self.about.set_text("")
            return
        if shown.guards:
            whole = all(shown.guards.model_dump().values())
            self.guards_button.set_icon("shield" if whole else "shield-alert", Tr("chat.guards"))
        self.title.set_text(shown.title or tr("chat.untitled"))
        status = tr("widgets.mark_needs_you") if shown.asking or shown.trouble else str(shown.reason or "")
        sandbox = tr("sandbox.mark") if shown.sandboxed else ""
        parts = (self._part(shown), agent_label(self._link, shown), shown.role, status, sandbox)
        self.about.set_text(" · ".join(filter(None, parts)))

    def _part(self, shown: Conversation) -> str:
        if shown.leads and (project := self._link.projects.get(shown.project)):
            name = project.rules.coordinator_name or tr("chat.coordinator")
            return "" if name == shown.title else name
        return tr("chat.coordinator_fork") if shown.coordinator else ""

    def rename(self) -> None:
        if self._conversation:
            self._show_editor(self._conversation.title)

    def _show_editor(self, text: str) -> None:
        self.title.hide()
        self.about.hide()
        self.title_edit.setText(text)
        self.title_edit.show()
        self.title_edit.selectAll()
        self.title_edit.setFocus()

    def _end_renaming(self) -> None:
        had_focus = self.title_edit.hasFocus()
        self.title.show()
        self.about.show()
        self.title_edit.hide()
        if had_focus:
            self.renaming_ended.emit()

    def _save_title(self) -> None:
        if not self.title.isHidden() or (shown := self._conversation) is None:
            return

        async def save(title: str) -> None:
            try:
                await self._link.call(Rename(conversation=shown.id, title=title))
            except KnownError:
                if self._conversation and self._conversation.id == shown.id and title.strip():
                    self._show_editor(title)
                raise

        self._end_renaming()
        if tidy_title(self.title_edit.text()) != shown.title:
            spawn(self, save(self.title_edit.text()))

    def _open_origin(self) -> None:
        if origin := self._origin():
            self.origin_requested.emit(origin)

    def _origin(self) -> str | None:
        """A task keeps its conversation through an edit, so only the replaced branch knows of the two."""
        shown = self._conversation
        if shown is None or shown.task is None:
            return shown.forked_from if shown else None
        replaced = [each for each in self._link.conversations.values() if each.replaced_by == shown.id]
        return max(replaced, key=lambda each: each.created_at).id if replaced else None

    def _explain_guards(self) -> None:
        if self._conversation and (guards := self._conversation.guards):
            rows = [_guard_row(name, getattr(guards, name)) for name in Guards.model_fields]
            intro = Label(Tr("chat.guards_body"), tone="muted", wrap=True)
            Dialog(self, Tr("chat.guards"), intro, Group(*rows), width=520).open()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is self.title and event.type() == QEvent.Type.MouseButtonDblClick:
            self.rename()
        elif isinstance(event, QFocusEvent) and event.lostFocus() and event.reason() not in _PASSING_FOCUS:
            self._save_title()
        return False


def _guard_row(name: str, in_force: bool) -> SettingRow:
    state = Label(Tr("chat.guard_on" if in_force else "chat.guard_off"), "small", "success" if in_force else "warning")
    hint = Tr(f"chat.guard_{name}_hint" if in_force else "chat.guard_off_hint")
    lead = IconLabel("circle-check", "success") if in_force else IconLabel("triangle-alert", "warning")
    return SettingRow(Tr(f"chat.guard_{name}"), hint, state, lead=lead)
