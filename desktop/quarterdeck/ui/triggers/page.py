"""A project's triggers."""

import asyncio

from quarterdeck.api.methods.triggers import ListTriggers, RemoveTrigger
from quarterdeck.domain.projects import Project
from quarterdeck.domain.triggers import Trigger
from quarterdeck.system.autostart import set_start_at_login, starts_at_login
from quarterdeck.system.platforms import data_folder
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.removal import being_removed
from quarterdeck.ui.triggers.card import TriggerCard
from quarterdeck.ui.triggers.editor import TriggerEditor
from quarterdeck.ui.widgets import Banner, Button, EmptyState, Label, ScrollPage, Stack, Tr, column, row, spawn, toast
from quarterdeck.ui.widgets.project_view import ProjectView


class TriggersPage(ProjectView):
    """Shows a card for each trigger of a project."""

    def __init__(self, link: EngineLink) -> None:
        super().__init__(link, "triggers")
        self.cards: dict[str, TriggerCard] = {}
        self.held_up = Banner()
        self.login_offer = Banner()
        self._list = column(spacing=12)
        about = Label(Tr("triggers_ui.about"), "control", "muted", wrap=True)
        add = Button(Tr("triggers_ui.add"), icon="plus", on_click=self._edit)
        top = row(about, add, spacing=16, grow=about)
        self._page = ScrollPage(top, self.held_up, self._list, self.login_offer, margins=(32, 24))
        self._empty = EmptyState(
            "zap", Tr("triggers_ui.empty"), Tr("triggers_ui.about"), Tr("triggers_ui.add"), self._edit
        )
        self._stack = Stack()
        self._stack.show_widget(self._empty)
        self._stack.show_widget(self._page)
        self.setLayout(column(self._stack))
        self._stack.hide()
        link.project_changed.connect(self._on_project_changed)

    def show_project(self, project: str) -> None:
        if project != self.project:
            self._stack.hide()
        super().show_project(project)

    async def load(self, project: str) -> None:
        triggers = [
            each
            for each in await self.link.call(ListTriggers(project=project))
            if not being_removed(self, self.link, RemoveTrigger(project=project, trigger=each.id))
        ]
        listening = any(trigger.state == "active" for trigger in triggers)
        offer = listening and self.link.machine is None and not await asyncio.to_thread(starts_at_login, data_folder())
        if project != self.project:
            return
        for gone in self.cards.keys() - {trigger.id for trigger in triggers}:
            self.cards[gone].hide()
            self.cards.pop(gone).deleteLater()
        for at, trigger in enumerate(triggers):
            if card := self.cards.get(trigger.id):
                card.show_trigger(trigger)
            else:
                self.cards[trigger.id] = card = TriggerCard(self.link, trigger, self._edit)
                self._list.insertWidget(at, card)
        self.login_offer.hide()
        if offer:
            self.login_offer.show_message(
                Tr("triggers_ui.login_offer"),
                "accent",
                Tr("triggers_ui.start_at_login"),
                lambda: spawn(self, self._start_at_login()),
            )
        self._show_hold_up()
        self._stack.show_widget(self._page if triggers else self._empty)
        self._stack.show()

    def _show_hold_up(self) -> None:
        project = self.link.projects.get(self.project)
        if project and (project.paused or project.coordinator is None):
            self.held_up.show_message(project.paused or Tr("triggers.no_coordinator"), "warning")
        else:
            self.held_up.hide()

    def _on_project_changed(self, project: Project) -> None:
        if project.id == self.project:
            self._show_hold_up()

    def _edit(self, trigger: Trigger | None = None) -> None:
        TriggerEditor(self, self.link, self.link.projects[self.project], trigger).open()

    async def _start_at_login(self) -> None:
        await asyncio.to_thread(set_start_at_login, data_folder(), True)
        self.login_offer.hide()
        toast(self, Tr("triggers_ui.starts_at_login"))
