"""What the window shows before there is a project to show."""

from PySide6.QtCore import Qt

from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.shell import actions
from quarterdeck.ui.shell.agent_list import AgentList, being_looked_for, worth_listing
from quarterdeck.ui.shell.branding import AppMark
from quarterdeck.ui.shell.pages import Page
from quarterdeck.ui.shell.workspace import Location, Workspace
from quarterdeck.ui.widgets import STRETCH, Button, EmptyState, Label, ScrollPage, Tr, column, row


class HomePage(Page):
    """The page for a window with no project: connecting, offline or the welcome."""

    def __init__(self, workspace: Workspace, link: EngineLink) -> None:
        super().__init__(workspace)
        self._link = link
        self._state = EmptyState("compass", "")
        self._welcome: _Welcome | None = None
        self._body = column(self._state)
        self.setLayout(self._body)

    def show_location(self, location: Location) -> None:
        self.refresh()

    def refresh(self) -> None:
        link = self._link
        greeting = False
        if not link.loaded and link.problem and link.state == "offline":
            self._state.set_content(
                "circle-alert", Tr("shell.engine_failed"), link.problem, Tr("widgets.retry"), link.reconnect
            )
        elif not link.loaded or (self.workspace.demo and not link.projects):
            self._state.set_content(
                "compass", Tr("shell.preparing_demo") if self.workspace.demo else Tr("shell.starting")
            )
        elif not self.workspace.projects():
            greeting = True
            if self._welcome is None:
                self._welcome = _Welcome(self.workspace, link)
                self._body.addWidget(self._welcome)
            self._welcome.refresh()
        self._state.setVisible(not greeting)
        if self._welcome:
            self._welcome.setVisible(greeting)


class _Welcome(ScrollPage):
    def __init__(self, workspace: Workspace, link: EngineLink) -> None:
        self._link = link
        self._agents = AgentList(link)
        self._no_agent = Label(Tr("shell.no_agent"), "small", "muted", wrap=True)
        title = Label(Tr("shell.welcome"), "heading", wrap=True)
        pitch = Label(Tr("shell.pitch"), tone="muted", wrap=True)
        for label in (title, pitch):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        add = Button(
            Tr("shell.open_folder"),
            "primary",
            icon="folder-open",
            on_click=lambda: actions.add_project(self, workspace),
        )
        demo = Button(Tr("shell.try_demo"), icon="play", on_click=workspace.demo_requested.emit)
        more = Button(Tr("shell.all_agents"), "link", on_click=lambda: workspace.open_settings("agents"))
        super().__init__(
            *(row(STRETCH, AppMark(64), STRETCH), 4, title, pitch, 12, row(STRETCH, add, demo, STRETCH), 32),
            *(row(Label(Tr("shell.agents_here"), "section", "muted"), STRETCH, more), self._no_agent, self._agents),
            spacing=8,
            width=520,
            centred=True,
        )

    def refresh(self) -> None:
        agents = list(self._link.agents.values())
        none = not worth_listing(agents, offer_more=False)
        self._no_agent.set_text(
            Tr("shell.looking_for_agents" if any(map(being_looked_for, agents)) else "shell.no_agent")
        )
        self._no_agent.setVisible(none)
        self._agents.show_agents(worth_listing(agents, offer_more=none))
