"""The loopback address of our MCP tools. They are loaded, and it is opened, when the first agent needs it."""

import asyncio
import importlib
import socket
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from quarterdeck.engine.engine import Engine


class McpEndpoint:
    def __init__(self) -> None:
        self._engine: asyncio.Future[Engine] = asyncio.get_running_loop().create_future()
        self._socket: socket.socket | None = None
        self._serving: asyncio.Task[None] | None = None

    def attach(self, engine: "Engine") -> None:
        self._engine.set_result(engine)

    async def url(self) -> str:
        """Returns at once: the tools load while the agent starts, and an early caller waits in the backlog."""
        if self._socket is None:
            self._socket = socket.create_server(("127.0.0.1", 0))
            self._serving = asyncio.create_task(self._serve(self._socket))
        return f"http://127.0.0.1:{self._socket.getsockname()[1]}/mcp"

    async def close(self) -> None:
        if self._serving and self._socket:
            self._serving.cancel()
            await asyncio.wait([self._serving])
            self._socket.close()
            if not self._serving.cancelled():
                self._serving.result()

    async def _serve(self, listener: socket.socket) -> None:
        await asyncio.to_thread(importlib.import_module, "quarterdeck.server.tools_http")
        from quarterdeck.server.tools_http import serve

        await serve(await self._engine, listener)
