"""The engine's API socket."""

import asyncio
import hmac
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

from quarterdeck import __version__
from quarterdeck.api import address, wire
from quarterdeck.api.methods.engine import Welcome
from quarterdeck.api.peer import peer_pid
from quarterdeck.domain.errors import KnownError
from quarterdeck.server.client_requests import ClientRequests
from quarterdeck.server.commands import CommandRunner
from quarterdeck.server.connection import Connection
from quarterdeck.server.peers import Peer, identify_process
from quarterdeck.server.registry import routes

if TYPE_CHECKING:
    from quarterdeck.engine.engine import Engine

CAPABILITIES = ("coordinatorSessions", "safeRetries", "taskActions")
_COMMAND_GRACE_SECONDS = 2.0
_SECRET_SECONDS = 10.0


class ApiServer:
    def __init__(self, engine: "Engine", home: Path) -> None:
        self.engine = engine
        self.routes = routes()
        self.commands = CommandRunner(engine.store)
        areas = {method.partition(".")[0] for method in self.routes}
        self.welcome = Welcome(
            api=wire.API_VERSION, version=__version__, pid=os.getpid(), capabilities=[*CAPABILITIES, *sorted(areas)]
        )
        self.stop_asked = asyncio.Event()  # whoever runs the server then closes it
        self.on_clients_changed: Callable[[], None] = lambda: None
        self._home = home
        self._farewell: KnownError | None = None
        self._clients: dict[asyncio.Task[None], Connection] = {}
        self._listener: asyncio.Server | None = None
        self._secret: bytes | None = None

    @classmethod
    async def start(cls, engine: "Engine", home: Path, *, socket_file: bool = address.HAS_SOCKET_FILES) -> Self:
        server = cls(engine, home)
        address.make_private(home)
        listener, server._secret = address.listen(home, socket_file=socket_file)
        server._listener = await asyncio.start_server(server._on_client, sock=listener)
        engine.web.come_back()
        return server

    @property
    def has_clients(self) -> bool:
        return bool(self._clients)

    def _on_client(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if self._listener is None:
            writer.close()
            return
        connection = Connection(self.engine, writer)
        task = asyncio.create_task(self._serve(connection, reader, peer_pid(writer.get_extra_info("socket"))))
        self._clients[task] = connection
        task.add_done_callback(self._on_client_gone)
        self.on_clients_changed()

    def _on_client_gone(self, task: asyncio.Task[None]) -> None:
        self._clients.pop(task).close()
        self.on_clients_changed()

    async def _serve(self, connection: Connection, reader: asyncio.StreamReader, pid: int | None) -> None:
        if peer := await self._identify(reader, pid):
            await ClientRequests(self, connection, peer).serve(reader)

    async def _identify(self, reader: asyncio.StreamReader, pid: int | None) -> Peer | None:
        """Who the transport proves the caller to be. Each kind of proof is a branch here. None means hang up."""
        if self._secret is None:
            return await asyncio.to_thread(identify_process, pid, self._home)
        return "person" if await self._sends_secret(reader, self._secret) else None

    async def _sends_secret(self, reader: asyncio.StreamReader, secret: bytes) -> bool:
        with suppress(OSError, asyncio.IncompleteReadError):
            line = await asyncio.wait_for(reader.readexactly(len(secret) + 1), _SECRET_SECONDS)
            return hmac.compare_digest(line, secret + b"\n")
        return False

    def ask_to_stop(self, *, for_good: bool = True) -> None:
        """`for_good` tells the clients that the stop is meant, so that they do not start another engine."""
        self._farewell = KnownError("api.ENGINE_STOPPED") if for_good else None
        asyncio.get_running_loop().call_later(0.01, self.stop_asked.set)  # after the answer to whoever asked

    async def retire(self) -> bool:
        """Triggers and queued messages are in the store, so only what is running stands in the way."""
        _, _, conversations, _, _ = await self.engine.snapshot()
        if self.commands.busy or any(each.turn != "idle" or each.mark == "working" for each in conversations):
            return False
        self.ask_to_stop(for_good=False)
        return True

    async def close(self) -> None:
        if self._listener is None:
            return
        self._listener.close()
        self._listener = None
        address.forget(self._home)
        await self.commands.close(_COMMAND_GRACE_SECONDS)
        for task, connection in self._clients.items():
            if self._farewell:
                connection.notify(b"goodbye", wire.encode(self._farewell.to_wire()))
            task.cancel()
        await asyncio.gather(*self._clients, return_exceptions=True)
        await self.commands.close(0)  # any that came in meanwhile
        await asyncio.sleep(0)  # transports close on the loop's next round
