"""The session's mode, model and other options, at the foot of the composer."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QObject, QSize, Qt

from quarterdeck.api.methods.conversations import SetOption
from quarterdeck.domain.agents import SessionOption
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.models import EFFORT, MODEL
from quarterdeck.present.plain_text import one_line
from quarterdeck.ui.chat.composer import Composer
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.model_picker import ModelPicker
from quarterdeck.ui.widgets import Button, IconButton, Menu, Tr, plain_tooltip, spawn

_PROMINENT = ("mode", "model")
_NAME_CHARACTERS = 28


class OptionControls(QObject):
    """Shows the options that the agent offers, and changes them."""

    def __init__(self, link: EngineLink, composer: Composer) -> None:
        super().__init__(composer)
        self._link = link
        self._conversation = ""
        self._prominent: dict[str, SessionOption] = {}
        self._others: list[SessionOption] = []
        self.buttons = {
            kind: Button("", "ghost", icon="chevron-down", on_click=partial(self._offer, kind)) for kind in _PROMINENT
        }
        self.more_button = IconButton("sliders-horizontal", Tr("chat.more_options"), on_click=self._offer_others)
        for chooser in self.buttons.values():
            chooser.setLayoutDirection(Qt.LayoutDirection.RightToLeft)  # puts the chevron after the name
            chooser.setIconSize(QSize(12, 12))
        self.before_start = ModelPicker(link, ghost=True)  # until the agent has a session that lists its options
        self.before_start.offers_default = False
        self.before_start.picked.connect(self._on_picked)
        for button in (*self.buttons.values(), self.more_button, self.before_start):
            composer.add_control(button)
            button.hide()

    def show_conversation(self, conversation: Conversation) -> None:
        self._conversation = conversation.id
        self.before_start.setVisible(not conversation.options and conversation.turn == "idle")
        self.before_start.show_choice(conversation.agent, conversation.model, conversation.effort)
        # A coordinator's mode is one of its guards.
        options = [each for each in conversation.options if not (conversation.coordinator and each.category == "mode")]
        self._prominent = {each.category: each for each in options if each.category in _PROMINENT and each.choices}
        self._others = [each for each in options if each not in self._prominent.values()]
        for kind, button in self.buttons.items():
            button.setVisible(kind in self._prominent)
            if option := self._prominent.get(kind):
                name = next((choice.name for choice in option.choices if choice.id == option.value), option.name)
                if kind == MODEL:
                    name = conversation.model or name  # one that could not be set is not passed off as the default
                button.set_text(one_line(name)[:_NAME_CHARACTERS])
                button.setToolTip(plain_tooltip(option.name))
        self.more_button.setVisible(bool(self._others))

    def _on_picked(self) -> None:
        picker = self.before_start
        category, value = (EFFORT, picker.effort_id) if picker.effort_id else (MODEL, picker.model_id)
        spawn(self, self._link.call(SetOption(conversation=self._conversation, option=category, value=value or "")))

    def _offer(self, kind: str) -> None:
        menu = Menu(self.buttons[kind])
        self._add_choices(menu, self._prominent[kind])
        menu.popup_under(self.buttons[kind])

    def _offer_others(self) -> None:
        menu = Menu(self.more_button)
        self._add_options(menu, self._others)
        menu.popup_under(self.more_button)

    def _add_options(self, menu: Menu, options: Sequence[SessionOption]) -> None:
        for option in options:
            if option.choices:
                self._add_choices(menu.submenu(one_line(option.name)), option)
            else:
                menu.add(
                    one_line(option.name), partial(self._set, option, not option.value), checked=bool(option.value)
                )

    def _add_choices(self, menu: Menu, option: SessionOption) -> None:
        menu.setToolTipsVisible(any(choice.description for choice in option.choices))
        for choice in option.choices:
            entry = menu.add(
                one_line(choice.name), partial(self._set, option, choice.id), checked=choice.id == option.value
            )
            entry.setToolTip(plain_tooltip(choice.description or choice.name))

    def _set(self, option: SessionOption, value: str | bool) -> None:
        spawn(self, self._link.call(SetOption(conversation=self._conversation, option=option.id, value=value)))
