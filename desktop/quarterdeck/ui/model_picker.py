"""One drop-down for a model and its effort, before the agent has a session."""

from functools import partial

from PySide6.QtCore import QPoint, Signal

from quarterdeck.api.methods.agents import ListModels
from quarterdeck.domain.agents import SessionOption
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.models import EFFORT, MODEL, option_for
from quarterdeck.domain.projects import Project
from quarterdeck.present.plain_text import one_line
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.widgets import Menu, Select, Text, Tr, plain_tooltip, spawn

_NAME_CHARACTERS = 32


def usual_agent(link: EngineLink, project: Project) -> str:
    """The one whose models `worker_model` chooses among. Empty while the project has none."""
    coordinator = link.conversations.get(project.coordinator or "")
    return project.rules.worker_agent or (coordinator.agent if coordinator else "")


class ModelPicker(Select):
    """The agent is asked only when the list is opened, since that may start its program."""

    picked = Signal()  # by the person

    def __init__(self, link: EngineLink, default: Text | None = None, *, ghost: bool = False) -> None:
        super().__init__(Tr("models.model"), ghost=ghost)
        self._link = link
        self._default = default or Tr("models.default")
        self._agent = ""
        self._options: list[SessionOption] = []
        self.model_id: str | None = None
        self.effort_id: str | None = None
        self.offers_default = True
        self._show_choice()

    def set_agent(self, agent: str) -> None:
        """Another agent has other models, so the choice ends."""
        if agent != self._agent:
            self.show_choice(agent, None, None)

    def show_choice(self, agent: str, model: str | None, effort: str | None) -> None:
        if (agent, model, effort) == (self._agent, self.model_id, self.effort_id):
            return
        if agent != self._agent:
            sessions = (each.options for each in self._link.conversations.values() if each.agent == agent)
            self._options = next(filter(None, sessions), [])  # they know what its models are called
        self._agent = agent
        self.model_id = model
        self.effort_id = effort
        self._show_choice()

    def _show_choice(self) -> None:
        model = self._name_of(MODEL, self.model_id) or self._default
        effort = self._name_of(EFFORT, self.effort_id)
        self.set_items([("", Tr("models.with_effort", model=model, effort=effort) if effort else model)])

    def _name_of(self, category: str, id: str | None) -> str:
        option = option_for(self._options, category)
        choice = option.choice_named(id) if option and id else None
        return one_line(choice.name if choice else id or "")[:_NAME_CHARACTERS]

    def showPopup(self) -> None:
        async def ask() -> None:
            self.set_items([("", Tr("models.asking", agent=self._agent))])
            try:
                self._options = await self._offered()
            finally:
                self._show_choice()
            if self.isVisible():
                self._open_menu()

        if self._agent:
            spawn(self, ask(), key="ask")
        else:
            self._open_menu()

    async def _offered(self) -> list[SessionOption]:
        try:
            return await self._link.call(ListModels(name=self._agent, model=self.model_id))
        except KnownError as error:
            if not (self.model_id and error.key.startswith("models.")):
                raise
            return await self._link.call(ListModels(name=self._agent))  # the chosen one is gone

    def _open_menu(self) -> None:
        menu = Menu(self)
        if self.offers_default:
            menu.add(self._default, partial(self._choose, MODEL, None), checked=self.model_id is None)
        if models := option_for(self._options, MODEL):
            self._add_choices(menu, MODEL, models, self.model_id)
        else:
            menu.add(Tr("models.none" if self._agent else "models.no_agent"), lambda: None, enabled=False)
        if efforts := option_for(self._options, EFFORT):
            menu.addSeparator()
            submenu = menu.submenu(Tr("models.effort"), icon="brain")
            if self.offers_default:
                default = Tr("models.default_effort")
                submenu.add(default, partial(self._choose, EFFORT, None), checked=self.effort_id is None)
            self._add_choices(submenu, EFFORT, efforts, self.effort_id)
        menu.setMinimumWidth(max(self.width(), menu.sizeHint().width()))
        menu.aboutToHide.connect(self.hidePopup)
        menu.popup(self.mapToGlobal(QPoint(0, self.height() + 4)))

    def _add_choices(self, menu: Menu, category: str, option: SessionOption, chosen: str | None) -> None:
        current = option.choice_named(chosen) if chosen else None
        menu.setToolTipsVisible(True)
        for choice in option.choices:
            entry = menu.add(
                one_line(choice.name), partial(self._choose, category, choice.id), checked=choice == current
            )
            entry.setToolTip(plain_tooltip(choice.description or choice.id))

    def _choose(self, category: str, id: str | None) -> None:
        if category == EFFORT:
            self.show_choice(self._agent, self.model_id, id)
        elif id != self.model_id:
            self.show_choice(self._agent, id, None)  # it may have other efforts
        self.picked.emit()
