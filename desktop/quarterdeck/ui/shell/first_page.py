"""Decides where the window opens: the project that was asked for, else the last place, else the first project."""

from contextlib import suppress

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from quarterdeck.api.methods.projects import GetProject
from quarterdeck.domain.errors import KnownError
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.preferences import preferences
from quarterdeck.ui.shell.actions import look_for_agents
from quarterdeck.ui.shell.project_tabs import TABS
from quarterdeck.ui.shell.workspace import Place, Workspace
from quarterdeck.ui.widgets import spawn


class Arrival(QObject):
    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        super().__init__(window)
        self._workspace = workspace
        self._last = [str(part) for part in preferences().recall("place", [])]
        self._stand_in = workspace.place  # shown until the last place's machine has answered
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
        if self._workspace.place == self._stand_in and link in self._workspace.links:
            conversation = conversation if conversation in link.conversations else ""
            self._workspace.go(
                Place("project", link, project, conversation, tab if tab in TABS else ""), remember=False
            )

    def _settle(self) -> None:
        """Leaves a project that is gone, and the empty window once there is a project."""
        workspace, place = self._workspace, self._workspace.place
        gone = place.page == "project" and place.link is not None and place.project not in place.link.projects
        if gone or place.page == "home":
            first = next((Place("project", link, project.id) for link, project in workspace.projects()), Place())
            if first != place:
                self._stand_in = first
                workspace.go(first, remember=False)

    def _on_moved(self) -> None:
        place = self._workspace.place
        if place.link and place.page == "project" and not self._workspace.demo:
            preferences().remember("place", [place.link.machine or "", place.project, place.conversation, place.tab])
        self._settle()
