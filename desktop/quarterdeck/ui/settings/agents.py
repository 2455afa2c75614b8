"""The catalogue's agents and the person's own."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from quarterdeck.api.methods.agents import AddAgent
from quarterdeck.domain.agents import Agent
from quarterdeck.system.command_lines import join_command
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.removal import remove_agent
from quarterdeck.ui.settings.parts import heading, parse_pairs, section, split_command
from quarterdeck.ui.settings.registry import RegistryDialog
from quarterdeck.ui.shell.actions import look_for_agents
from quarterdeck.ui.shell.agent_list import AgentList
from quarterdeck.ui.shell.pages import LiveView
from quarterdeck.ui.shell.workspace import Workspace
from quarterdeck.ui.widgets import (
    Button,
    Dialog,
    Field,
    IconButton,
    LineEdit,
    Menu,
    TextEdit,
    Tr,
    column,
)


class AgentsSection(LiveView):
    """The section of Settings that lists agents, and adds or removes the person's own."""

    def __init__(self, workspace: Workspace, link: EngineLink) -> None:
        super().__init__(workspace)
        self._link = link
        self._agents = AgentList(link, extra=self._menu_button)
        add = Button(Tr("settings.add_agent"), icon="plus", on_click=lambda: _AgentDialog(self, link).open())
        browse = Button(Tr("registry.browse"), icon="search", on_click=lambda: RegistryDialog(self, link).open())
        top = heading(Tr("settings.agents"), Tr("settings.agents_body"), browse, add)
        self.setLayout(column(section(top, self._agents)))

    def refresh(self) -> None:
        self._agents.show_agents(self._link.agents.values())

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        look_for_agents(self._link)  # one may have been installed in a terminal

    def _menu_button(self, agent: Agent) -> QWidget:
        def open_menu() -> None:
            menu = Menu(self)
            menu.add(Tr("agents_ui.check_again"), lambda: self._agents.probe(agent), icon="refresh-cw")
            menu.add(Tr("settings.edit"), lambda: _AgentDialog(self, self._link, agent).open(), icon="pencil")
            if not agent.from_catalogue:
                menu.add(Tr("settings.remove"), lambda: remove_agent(self, self._link, agent), icon="trash")
            menu.popup_under(button)

        button = IconButton("ellipsis", Tr("settings.more_for", name=agent.label), on_click=open_menu)
        return button


class _AgentDialog(Dialog):
    def __init__(self, parent: QWidget, link: EngineLink, agent: Agent | None = None) -> None:
        self._link = link
        self._name = LineEdit(text=agent.name if agent else "")
        self._name.setEnabled(agent is None)
        self._command = LineEdit("my-agent --acp", join_command(agent.command) if agent else "", mono=True)
        self._environment = TextEdit("API_KEY=…", mono=True)
        self._environment.setFixedHeight(84)
        kept = ", ".join(agent.env_names) if agent else ""
        hint = Tr("settings.secrets_replaced", names=kept) if kept else Tr("settings.secrets_hint")
        super().__init__(
            parent,
            agent.label if agent else Tr("settings.add_agent"),
            Field(Tr("settings.name"), self._name),
            Field(Tr("settings.command"), self._command, Tr("settings.agent_command_hint")),
            Field(Tr("settings.environment"), self._environment, hint),
            action=Tr("widgets.save"),
            submit=self._save,
            width=520,
        )

    async def _save(self) -> None:
        command = split_command(self._command.text())
        environment = parse_pairs(self._environment.toPlainText())
        agent = await self._link.call(AddAgent(name=self._name.text().strip(), command=command, env=environment))
        if agent.problem and agent.status != "signed_out":
            raise agent.problem.to_error()
