"""The page on which a coordinator, or an ordinary conversation, gets its first message."""

from typing import Literal

from quarterdeck.api.methods.conversations import NewConversation, Send, Upload
from quarterdeck.api.methods.coordinators import Say
from quarterdeck.api.methods.library import ListRoles
from quarterdeck.domain.agents import Agent
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.events import ListChanged
from quarterdeck.domain.roles import Role
from quarterdeck.ui.chat.composer import Composer
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.model_picker import ModelPicker
from quarterdeck.ui.preferences import preferences
from quarterdeck.ui.shell.actions import can_have_coordinators
from quarterdeck.ui.shell.agent_list import AgentList, being_looked_for, worth_listing
from quarterdeck.ui.shell.pages import LiveView
from quarterdeck.ui.shell.role_names import role_name
from quarterdeck.ui.shell.suggestions import SuggestedCommands
from quarterdeck.ui.shell.workspace import Workspace
from quarterdeck.ui.widgets import STRETCH, Banner, Button, Label, ScrollPage, Select, Tr, column, row, spawn

Purpose = Literal["coordinator", "separate", "chat"]


class StartPage(LiveView):
    """Lets the person choose an agent and write the first message."""

    def __init__(self, workspace: Workspace, link: EngineLink) -> None:
        super().__init__(workspace)
        self._link = link
        self._project = ""
        self._purpose: Purpose = "coordinator"
        self._roles: dict[str, Role] = {}
        self._eligible: list[Agent] = []
        self._created: Conversation | None = None  # by a send that then failed; the next try uses it
        self._created_by: NewConversation | None = None
        self._title = Label(role="heading", wrap=True)
        self._pitch = Label(tone="muted", wrap=True)
        self.composer = Composer(link, self._send)
        self.agent = Select(Tr("board.task_agent"), ghost=True)
        self.role = Select(Tr("start.role"), [("", Tr("start.no_role"))], ghost=True)
        self.model = ModelPicker(link, ghost=True)
        for control in (self.agent, self.model, self.role):
            self.composer.add_control(control)
        self._none = Banner()
        self._suggestions = SuggestedCommands(link)
        self._agents = AgentList(link, coordinating=True)
        self._agents_title = Label(Tr("start.agents"), "section", "muted")
        self._manage = Button(Tr("shell.all_agents"), "link", on_click=lambda: workspace.open_settings("agents"))
        page = ScrollPage(
            *(self._title, self._pitch, 8, self.composer, self._none, 16, self._suggestions),
            *(row(self._agents_title, STRETCH, self._manage), self._agents),
            spacing=8,
            width=620,
            centred=True,
        )
        self.setLayout(column(page))
        self.setFocusProxy(self.composer.editor)
        self.agent.chosen.connect(self._on_agent_changed)
        self.role.chosen.connect(self._on_role_chosen)
        link.synced.connect(self._load_roles)
        link.list_changed.connect(self._on_list_changed)
        self._load_roles()

    def show_project(self, project: str, purpose: Purpose) -> None:
        if (project, purpose) != (self._project, self._purpose):
            self._project = project
            self._purpose = purpose
            self._created = None
            self.composer.set_place(project)
            self.composer.set_placeholder(Tr("start.chat_placeholder" if purpose == "chat" else "start.placeholder"))
            self._suggestions.show_project(None if purpose == "chat" else project)
            self.refresh()

    def refresh(self) -> None:
        project = self._link.projects.get(self._project)
        chat = self._purpose == "chat"
        if project is None:
            return
        self._title.set_text(Tr("start.chat_title" if chat else "start.title", project=project.name))
        self._pitch.set_text(Tr("start.chat_pitch" if chat else "start.pitch"))
        agents = list(self._link.agents.values())
        offered = chat or can_have_coordinators(self._link)
        eligible = [each for each in agents if offered and (each.status == "ready" if chat else each.can_coordinate)]
        if eligible != self._eligible:
            self._eligible = eligible
            current = self.agent.current or preferences().recall("agent", "")
            self.agent.set_items([(each.name, each.label) for each in eligible], current)
            self._on_agent_changed()
        self.agent.setVisible(bool(eligible))
        self.model.setVisible(bool(eligible))
        self.composer.set_sendable(bool(eligible))
        if eligible or (offered and any(each.status == "probing" or being_looked_for(each) for each in agents)):
            self._none.hide()
        elif chat:
            self._none.show_message(Tr("start.no_agent"), "warning")
        else:
            self._none.show_message(Tr("start.no_coordinator" if offered else "start.not_offered"), "warning")
        listed = [each for each in worth_listing(agents, offer_more=not eligible) if not (chat and each in eligible)]
        self._agents.show_agents(listed)
        self._agents_title.setVisible(bool(listed))
        self._manage.setVisible(bool(listed) or not eligible)

    def _on_list_changed(self, event: ListChanged) -> None:
        if event.name == "roles":
            self._load_roles()

    def _load_roles(self) -> None:
        async def load() -> None:
            self._roles = {role.name: role for role in await self._link.call(ListRoles())}
            self.role.set_items(
                [("", Tr("start.no_role")), *((name, role_name(role)) for name, role in self._roles.items())]
            )

        if self._link.online:
            spawn(self, load(), key="roles")

    def _on_role_chosen(self, name: str) -> None:
        agent = self._roles[name].agent if name in self._roles else None
        if any(each.name == agent for each in self._eligible):
            self.agent.choose(str(agent))
        self._on_agent_changed()

    def _on_agent_changed(self) -> None:
        self.composer.set_agent(self.agent.current)
        role = self._roles.get(self.role.current)
        self.model.offers_default = not (role and role.model)  # with no choice, the role's would apply
        if role and (role.model or role.effort):
            self.model.show_choice(self.agent.current, role.model, role.effort)
        else:
            self.model.set_agent(self.agent.current)

    async def _send(self, text: str, files: list[Upload]) -> None:
        link = self._link
        project = self._project
        location = self.workspace.location
        agent = self.agent.current
        role = self.role.current or None
        model = self.model.model_id
        effort = self.model.effort_id
        if self._purpose == "chat":
            new = NewConversation(project=project, agent=agent, role=role, model=model, effort=effort)
            if self._created is None or new != self._created_by:
                self._created = await link.call(new)
                self._created_by = new
            sent = await link.call(Send(conversation=self._created.id, text=text, files=files))
            self._created = None
        else:
            separate = self._purpose == "separate"
            sent = await link.call(
                Say(
                    project=project,
                    text=text,
                    agent=agent,
                    role=role,
                    model=model,
                    effort=effort,
                    files=files,
                    separate=separate,
                )
            )
        preferences().remember("agent", agent)
        if self.workspace.location == location:
            spawn(self, self.workspace.open_by_id(link, sent.conversation))
