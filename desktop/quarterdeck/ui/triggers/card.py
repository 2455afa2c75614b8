"""One trigger: what it listens to, how it is doing, and its history."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from quarterdeck.api.methods.triggers import ConfirmTrigger, PauseTrigger, RemoveTrigger, RunTrigger, TriggerHistory
from quarterdeck.domain.events import ListChanged
from quarterdeck.domain.triggers import Firing, ScheduleSource, Trigger
from quarterdeck.text.i18n import tr, tr_value
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.removal import remove_from_list
from quarterdeck.ui.theme import restyle
from quarterdeck.ui.triggers.schedule_form import in_words, run_time
from quarterdeck.ui.widgets import (
    STRETCH,
    Banner,
    Button,
    Dialog,
    ElidedLabel,
    Hairline,
    IconButton,
    IconLabel,
    Label,
    Menu,
    Surface,
    TextEdit,
    Tr,
    clear_layout,
    column,
    confirm,
    row,
    spawn,
    toast,
)

_TONES = {"proposed": "warning", "active": "accent"}
_ICONS = {"schedule": "clock", "github": "git-pull-request", "webhook": "globe", "slack": "message-square"}
_HISTORY_PAGE = 10


class TriggerCard(Surface):
    """One trigger in the list, with its controls."""

    def __init__(self, link: EngineLink, trigger: Trigger, edit: Callable[[Trigger], None]) -> None:
        super().__init__("card")
        self._link = link
        self._edit = edit
        self.trigger = trigger
        self._named = {"project": trigger.project, "trigger": trigger.id}
        self._history_length = 0  # none while it is folded

        self._icon = IconLabel(_icon_of(trigger))
        self._name = ElidedLabel("", "strong")
        self._state = Label("", "small", "muted")
        self._about = ElidedLabel("", "small", "muted")
        self._facts = ElidedLabel("", "small", "muted")
        self._instruction = Label("", "control", wrap=True, selectable=True)
        self.problem = Banner()
        self._confirm = Button(Tr("triggers.confirm"), "primary", on_click=self._on_confirm)
        self._decline = Button(Tr("triggers.decline"), on_click=self._on_decline)
        self._run = Button(Tr("triggers_ui.run_now"), "ghost", on_click=self._on_run)
        self._pause = Button("", "ghost", on_click=self._on_pause)
        self._fold = IconButton("history", Tr("triggers_ui.history"), on_click=self._on_fold)
        self._more = IconButton("ellipsis", Tr("triggers_ui.more"), on_click=self._on_more)
        self._rows = column(spacing=0, margins=(40, 6, 10, 8))
        self._history = Surface("plain", column(Hairline(), self._rows, spacing=0))

        actions = row(self._run, self._pause, self._fold, self._more, spacing=2)
        heading = row(self._icon, self._name, self._state, STRETCH, self._decline, self._confirm, actions, spacing=10)
        words = column(self._about, self._instruction, self._facts, self.problem, spacing=6, margins=(26, 0, 4, 0))
        self.setLayout(column(column(heading, words, spacing=0, margins=(14, 8, 10, 12)), self._history, spacing=0))
        self._history.hide()
        self.show_trigger(trigger)

    def show_trigger(self, trigger: Trigger) -> None:
        self.trigger = trigger
        proposed = trigger.state == "proposed"
        active = trigger.state == "active"
        tone = "failed" if trigger.problem else _TONES.get(trigger.state, "muted")
        self._icon.set_icon(_icon_of(trigger), tone)
        self._name.set_text(trigger.name)
        self._state.set_text("" if active else tr_value("triggers.state_", trigger.state))
        restyle(self._state, tone="warning" if proposed else "muted")
        self._about.set_text(_about(trigger))
        self._instruction.set_text(trigger.instruction)
        self._facts.set_text(_facts_of(trigger))
        self.problem.hide()
        if trigger.problem:
            self.problem.show_error(trigger.problem)
        self._pause.set_text(Tr("triggers_ui.pause") if active else Tr("triggers_ui.resume"))
        for button in (self._confirm, self._decline):
            button.setVisible(proposed)
        for control in (self._run, self._pause, self._fold):
            control.setVisible(not proposed)
        if self._history_length:
            self._load_history(self._history_length)

    def _on_confirm(self) -> None:
        spawn(self, self._link.call(ConfirmTrigger(**self._named)), busy=self._confirm)

    def _on_run(self) -> None:
        spawn(self, self._link.call(RunTrigger(**self._named)), busy=self._run)

    def _on_pause(self) -> None:
        spawn(self, self._link.call(PauseTrigger(paused=self.trigger.state == "active", **self._named)))

    def _on_more(self) -> None:
        menu = Menu(self)
        menu.add(
            Tr("triggers_ui.edit"), lambda: self._edit(self.trigger), icon="pencil", enabled=_is_known(self.trigger)
        )
        if self.trigger.url:
            menu.add(Tr("triggers_ui.copy_address"), self._copy_address, icon="copy")
        menu.add(Tr("triggers_ui.remove"), lambda: spawn(self, self._remove()), icon="trash")
        menu.popup_under(self._more)

    def _copy_address(self) -> None:
        QGuiApplication.clipboard().setText(self.trigger.url or "")
        toast(self, Tr("triggers_ui.copied"))

    async def _remove(self) -> None:
        title = Tr("triggers_ui.remove_title", name=self.trigger.name)
        if await confirm(self, title, Tr("triggers_ui.remove_body"), Tr("triggers_ui.remove"), danger=True):
            changed = ListChanged(name="triggers", project=self.trigger.project)
            remove_from_list(self, self._link, self.trigger.name, RemoveTrigger(**self._named), changed)

    def _on_decline(self) -> None:
        spawn(self, self._link.call(RemoveTrigger(**self._named)), busy=self._decline)

    def _on_fold(self) -> None:
        if self._history_length:
            self._history_length = 0
            self._history.hide()
        else:
            self._load_history(_HISTORY_PAGE)

    def _load_history(self, length: int) -> None:
        async def load() -> None:
            firings = await self._link.call(TriggerHistory(limit=length + 1, **self._named))
            clear_layout(self._rows)
            for firing in firings[:length]:
                self._rows.addWidget(self._history_row(firing))
            if not firings:
                self._rows.addLayout(row(Label(Tr("triggers.no_history"), "small", "muted"), margins=(0, 4)))
            elif len(firings) > length:
                older = Button(Tr("triggers_ui.older"), "link", on_click=lambda: self._load_history(length * 3))
                self._rows.addLayout(row(older, STRETCH))
            self._history.setVisible(bool(self._history_length))

        self._history_length = min(length, 1000)
        spawn(self, load(), key="history")

    def _history_row(self, firing: Firing) -> QWidget:
        repeats = tr("triggers.repeats", count=firing.repeats) if firing.repeats else ""
        title = ElidedLabel(" ".join(filter(None, (str(firing.title), repeats))), "small")
        at = Label(run_time(firing.at), "small", "muted")
        at.setMinimumWidth(116)
        key = "triggers_ui.not_replied" if firing.problem else f"triggers.firing_{firing.state}"
        state = Label(Tr("triggers.firing_replied" if firing.replied else key), "small", "muted")
        line = row(at, title, state, grow=title)
        if firing.text:
            line.addWidget(
                IconButton("eye", Tr("triggers_ui.show_event"), on_click=partial(self._open, firing), size=24)
            )
        else:
            line.addSpacing(32)
        widget = Surface("plain", line)
        widget.setMinimumHeight(26)
        return widget

    def _open(self, firing: Firing) -> None:
        text = TextEdit(Tr("triggers_ui.show_event"), firing.text, mono=True)
        text.setReadOnly(True)
        text.setMinimumHeight(260)
        dialog = Dialog(self, firing.title, text, width=600)
        if firing.problem:
            dialog.show_error(firing.problem)
        dialog.open()


def _is_known(trigger: Trigger) -> bool:
    """A later engine may have kinds of source that this window has no form for."""
    return trigger.source.kind in _ICONS


def _icon_of(trigger: Trigger) -> str:
    return _ICONS.get(trigger.source.kind, "globe")


def _about(trigger: Trigger) -> str:
    if not _is_known(trigger):
        return tr("triggers_ui.unknown_kind", kind=trigger.source.kind)
    return in_words(trigger.source) if isinstance(trigger.source, ScheduleSource) else str(trigger.summary)


def _facts_of(trigger: Trigger) -> str:
    facts = [
        trigger.next_run
        and tr(
            "triggers_ui.first_run" if trigger.state == "proposed" else "triggers_ui.next_run",
            time=run_time(trigger.next_run),
        ),
        trigger.last_fired and tr("triggers_ui.last_fired", time=run_time(trigger.last_fired)),
        trigger.undelivered and tr("triggers_ui.undelivered", count=trigger.undelivered),
    ]
    return "  ·  ".join(fact for fact in facts if isinstance(fact, str)) or tr("triggers.no_history")
