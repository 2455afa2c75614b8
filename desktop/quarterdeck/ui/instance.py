"""One window for each data folder: a second launch hands its wish to the first."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from PySide6.QtCore import QLockFile

from quarterdeck.api import address
from quarterdeck.domain.errors import KnownError

_PATIENCE_SECONDS = 20  # for a first window that is still starting, or just closing


class Instance:
    """Claims the data folder for this window, or passes the launch to the window that has it."""

    def __init__(self, home: Path) -> None:
        address.make_private(home)
        self._folder = home / "window"
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._lock = QLockFile(str(self._folder / "lock"))
        self._lock.setStaleLockTime(0)  # stale only when its process is gone

    def claim(self, project: str | None, demo: bool) -> bool:
        """False when another window is open, and has been asked to come forward."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not self._lock.tryLock(100):
            if connection := address.dial(self._folder):
                with connection:
                    connection.sendall(json.dumps([project, demo]).encode() + b"\n")
                return False
            if time.monotonic() > deadline:
                raise KnownError("shell.WINDOW_STUCK", path=self._lock.fileName())
            time.sleep(0.05)
        return True

    @asynccontextmanager
    async def listening(self, on_launch: Callable[[str | None, bool], object]) -> AsyncIterator[None]:
        listener, secret = address.listen(self._folder)

        async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            with suppress(ValueError, TypeError, OSError):
                if secret is None or (await reader.readline()).strip() == secret:
                    on_launch(*json.loads(await reader.readline()))
            writer.close()

        server = await asyncio.start_server(serve, sock=listener)
        try:
            yield
        finally:
            server.close()
            address.forget(self._folder)
            self._lock.unlock()
