"""Decides where the window opens: the project that was asked for, else the last one shown, else the first."""

from contextlib import suppress

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from quarterdeck.api.methods.projects import GetProject
from quarterdeck.domain.errors import KnownError
from quarterdeck.ui.frame.project_tabs import TABS
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.preferences import preferences
from quarterdeck.ui.shell.actions import look_for_agents
from quarterdeck.ui.shell.workspace import Location, Workspace
from quarterdeck.ui.widgets import spawn


class FirstPageChooser(QObject):
    """Remembers where the person is, and goes back there at the next start."""

    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        super().__init__(window)
        self._workspace = workspace
        self._last = [str(part) for part in preferences().recall("place", [])]
        self._stand_in = workspace.location  # shown until the last location's machine has answered
        self._on_link_added(workspace.local)
        workspace.link_added.connect(self._on_link_added)
        workspace.changed.connect(self._settle)
        workspace.moved.connect(self._on_moved)

    def open_named(self, project: str) -> None:
        async def find() -> None:
            link = self._workspace.local
            await link.until_online()
            self._workspace.open_project(link, (await link.call(GetProject(project=project))).id)

        self._last = []
        spawn(self, find(), key="open")

    def _on_link_added(self, link: EngineLink) -> None:
        async def prepare() -> None:
            await link.until_online()
            await self._restore(link)

        if link is not self._workspace.demo:
            spawn(link, prepare())
            link.synced.connect(lambda: look_for_agents(link))

    async def _restore(self, link: EngineLink) -> None:
        if len(self._last) != 4 or self._last[0] != (link.machine or "") or self._last[1] not in link.projects:
            return
        _, project, conversation, tab = self._last
        if conversation:
            with suppress(KnownError):  # deleted since
                await link.conversation(conversation)
        if self._workspace.location == self._stand_in and link in self._workspace.links:
            conversation = conversation if conversation in link.conversations else ""
            self._workspace.go(
                Location("project", link, project, conversation, tab if tab in TABS else ""), remember=False
            )

    def _settle(self) -> None:
        """Leaves a project that is gone, and the empty window once there is a project."""
        workspace = self._workspace
        location = workspace.location
        link = location.link
        gone = location.page == "project" and link is not None and location.project not in link.projects
        if gone or location.page == "home":
            first = next((Location("project", link, project.id) for link, project in workspace.projects()), Location())
            if first != location:
                self._stand_in = first
                workspace.go(first, remember=False)

    def _on_moved(self) -> None:
        location = self._workspace.location
        if location.link and location.page == "project" and not self._workspace.demo:
            preferences().remember(
                "place", [location.link.machine or "", location.project, location.conversation, location.tab]
            )
        self._settle()
