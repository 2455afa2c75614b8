"""The ACP client on the other end of standard input and output."""

import asyncio
import sys
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress

from quarterdeck.adapters.wire import Json, read_messages, standard_input, write_message
from quarterdeck.agents.sdk import Connection


class _StandardStreams:
    """A transport for the SDK's connection. Unlike its own, it also works on files and on Windows."""

    def __init__(self, on_end: Callable[[], object]) -> None:
        self._on_end = on_end
        self._loop = asyncio.get_running_loop()
        self._received: asyncio.Queue[Json] = asyncio.Queue()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        with suppress(RuntimeError):  # the loop has closed
            for message in read_messages(standard_input()):
                self._loop.call_soon_threadsafe(self._received.put_nowait, message)
            self._loop.call_soon_threadsafe(self._on_end)

    async def receive(self) -> Json | None:
        return await self._received.get()

    async def send(self, message: Json) -> None:
        write_message(sys.stdout.buffer, message)

    async def close(self) -> None:
        pass


class Client:
    """What the client said that it can do, and the ways of telling and asking it."""

    def __init__(self, handler: Callable[[str, Json, bool], Awaitable[Json]], on_end: Callable[[], object]) -> None:
        self.capabilities: Json = {}
        self.connection = Connection(
            lambda method, params, is_notification: handler(method, params or {}, is_notification),
            _StandardStreams(on_end),
        )

    def takes(self, group: str, capability: str) -> bool:
        return (self.capabilities.get(group) or {}).get(capability) not in (None, False)

    def update(self, session_id: str, kind: str, fields: Json) -> None:
        """Written at once, so that updates keep their order and come before the end of their turn."""
        params = {"sessionId": session_id, "update": {"sessionUpdate": kind, **fields}}
        write_message(sys.stdout.buffer, {"jsonrpc": "2.0", "method": "session/update", "params": params})

    def notice(self, session_id: str, text: str, severity: str = "info") -> None:
        if text and self.takes("session", "notices"):
            self.update(session_id, "notice", {"severity": severity, "title": text})
