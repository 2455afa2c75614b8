"""Keeps one link open for each saved machine."""

import asyncio
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QGuiApplication

from quarterdeck.api import ssh
from quarterdeck.api.machines import Machine, load_machines, remove_machine, save_machine
from quarterdeck.domain.errors import KnownError
from quarterdeck.system.platforms import data_folder
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.shell.workspace import Workspace
from quarterdeck.ui.widgets import spawn


class MachineLinks(QObject):
    """Adds the saved machines' links to the workspace, and removes them."""

    changed = Signal()

    def __init__(self, workspace: Workspace, home: Path) -> None:
        super().__init__(workspace)
        self.home = home
        self.links: dict[Machine, EngineLink] = {}
        self.problem: KnownError | None = None  # with the saved list
        self._workspace = workspace
        self._syncing = asyncio.Lock()
        if isinstance(app := QGuiApplication.instance(), QGuiApplication):
            app.applicationStateChanged.connect(self._on_application_state)
        spawn(self, self.sync())

    @staticmethod
    def of(workspace: Workspace) -> "MachineLinks":
        """The first call connects to the saved machines."""
        return workspace.findChild(MachineLinks) or MachineLinks(workspace, data_folder())

    def _on_application_state(self, state: Qt.ApplicationState) -> None:
        if state == Qt.ApplicationState.ApplicationActive:  # perhaps back from `quarterdeck machine add`
            spawn(self, self.sync())

    async def sync(self) -> None:
        async with self._syncing:
            try:
                saved = await asyncio.to_thread(load_machines, self.home)
                self.problem = None
            except KnownError as error:
                saved = list(self.links)
                self.problem = error
            for machine in [each for each in self.links if each not in saved]:
                link = self.links.pop(machine)
                self._workspace.remove_link(link)
                await link.close()
            for machine in saved:
                if machine not in self.links:
                    link = self.links[machine] = EngineLink(partial(ssh.connect, machine), machine=machine.name)
                    link.state_changed.connect(self.changed)
                    self._workspace.add_link(link)
                    link.start()
        self.changed.emit()

    async def add(self, machine: Machine) -> None:
        """Saves it only once its engine has answered."""
        await (await ssh.connect(machine)).close()
        await asyncio.to_thread(save_machine, self.home, machine)
        await self.sync()

    async def remove(self, machine: Machine) -> None:
        await asyncio.to_thread(remove_machine, self.home, machine.name)
        await self.sync()

    async def restore(self, machine: Machine) -> None:
        """Undoes `remove`, whether or not the machine can be reached."""
        await asyncio.to_thread(save_machine, self.home, machine)
        await self.sync()
