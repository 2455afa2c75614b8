"""The demo inside the window: an engine of its own in a throwaway data folder."""

import asyncio
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from quarterdeck.api.client import Client
from quarterdeck.domain.errors import KnownError
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.shell.workspace import Workspace
from quarterdeck.ui.widgets import show_error, spawn


class Demo(QObject):
    """Starts the demo's engine, shows it in the workspace, and clears it away."""

    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        super().__init__(window)
        self._workspace = workspace
        self._playing: asyncio.Task[object] | None = None
        self._left = asyncio.Event()

    def enter(self) -> None:
        if self._playing is None or self._playing.done():
            self._left.clear()
            self._playing = spawn(self, self._play())

    def leave(self) -> None:
        self._left.set()

    async def close(self) -> None:
        self.leave()
        if self._playing:
            await asyncio.wait([self._playing])

    async def _play(self) -> None:
        from quarterdeck.demo import stage

        home = await asyncio.to_thread(stage.new_home)
        link = EngineLink.to_folder(home)
        self._workspace.enter_demo(link)
        link.start()
        seeding = spawn(self, self._seed(link, home), on_error=self._give_up)
        try:
            await self._left.wait()
        finally:
            self._workspace.remove_link(link)
            await link.until_settled()  # an engine that is still starting would outlive the clearing
            seeding.cancel()
            await link.close()
            await stage.clear(home)

    async def _seed(self, link: EngineLink, home: Path) -> None:
        from quarterdeck.demo import stage

        await link.until_settled()
        async with await Client.connect(home) as client:
            await stage.seed(client, home)

    def _give_up(self, error: KnownError) -> None:
        self.leave()
        show_error(self, error)
