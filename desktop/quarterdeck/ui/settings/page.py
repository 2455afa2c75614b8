"""Settings: a list of sections beside the chosen one, which is built on its first visit."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from quarterdeck.text.i18n import tr
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.settings.agents import AgentsSection
from quarterdeck.ui.settings.general import GeneralSection
from quarterdeck.ui.settings.machines import MachinesSection
from quarterdeck.ui.settings.notifications import notifications_section
from quarterdeck.ui.settings.roles import roles_section
from quarterdeck.ui.settings.user_mcp_servers import tool_servers_section
from quarterdeck.ui.settings.web import WebSection
from quarterdeck.ui.shell.pages import Page
from quarterdeck.ui.shell.workspace import Location, Workspace
from quarterdeck.ui.widgets import (
    STRETCH,
    Hairline,
    Header,
    Label,
    Row,
    RowList,
    Select,
    Stack,
    Surface,
    Tr,
    column,
    row,
)

SECTIONS: dict[str, tuple[Tr, str, Callable[[Workspace, EngineLink], QWidget]]] = {
    "general": (Tr("settings.general"), "sliders-horizontal", GeneralSection),
    "agents": (Tr("settings.agents"), "bot", AgentsSection),
    "roles": (Tr("settings.roles"), "user", roles_section),
    "tool_servers": (Tr("settings.tool_servers"), "plug", tool_servers_section),
    "notifications": (Tr("notify.title"), "bell", notifications_section),
    "web": (Tr("web.title"), "globe", WebSection),
    "machines": (Tr("machines.title"), "server", MachinesSection),
}


class SettingsPage(Page):
    """The app's settings. A project's own are in `ProjectSettings`."""

    def __init__(self, workspace: Workspace, link: EngineLink) -> None:
        super().__init__(workspace)
        self._link = link
        self._built: dict[str, QWidget] = {}
        self._stack = Stack()
        self.sections = RowList(Tr("shell.settings"))
        self.sections.opened.connect(self._on_opened)
        self._machine = Select(Tr("projects_ui.machine"))
        self._machine.chosen.connect(self._on_machine)
        side = Surface("plain", column(self.sections, margins=8))
        side.setFixedWidth(200)
        header = Header(Label(Tr("shell.settings"), "strong"), STRETCH, self._machine)
        body = row(side, Hairline(vertical=True), self._stack, spacing=0, grow=self._stack)
        self.setLayout(column(header, body, spacing=0))
        self.setFocusProxy(self.sections)

    def show_location(self, location: Location) -> None:
        name = location.tab or "general"
        if name not in self._built:
            self._built[name] = SECTIONS[name][2](self.workspace, self._link)
        self._stack.show_widget(self._built[name])
        self.refresh()
        self.sections.mark(name)

    def refresh(self) -> None:
        rows = [Row(name, str(text), icon=icon) for name, (text, icon, _) in SECTIONS.items()]
        projects = [project for link, project in self.workspace.projects() if link is self._link]
        if projects:
            rows.append(Row("projects", tr("shell.projects"), heading=True))
        self.sections.set_rows(
            rows + [Row(f"/{each.id}", each.name, icon="folder", value=each.id) for each in projects]
        )
        machines = [link.machine or "" for link in self.workspace.links]
        if machines != [self._machine.itemData(at) for at in range(self._machine.count())]:
            self._machine.set_items((name, name or Tr("shell.this_machine")) for name in machines)
        self._machine.choose(self._link.machine or "")
        self._machine.setVisible(len(machines) > 1)

    def _on_opened(self, chosen: Row) -> None:
        if chosen.value:
            self.workspace.open_project(self._link, chosen.value, "settings")
        else:
            self.workspace.go(Location("settings", self._link, tab=chosen.key))

    def _on_machine(self, machine: str) -> None:
        link = next(link for link in self.workspace.links if (link.machine or "") == machine)
        self.workspace.go(Location("settings", link, tab=self.workspace.location.tab))
