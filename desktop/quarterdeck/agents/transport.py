"""An agent's process as a transport for the SDK's connection.

Notifications bypass the SDK, which would start a task for each: they are handed over at once, in order, a read's
worth at a time. Requests and responses go on to the SDK.
"""

import asyncio
import json
from collections.abc import Callable
from typing import cast

from quarterdeck.agents.diagnostics import DiagnosticLog
from quarterdeck.agents.framing import Frame, Framer
from quarterdeck.domain.base import Json
from quarterdeck.system.launcher import Policy, launch_with_protocol
from quarterdeck.system.processes import ProcessId, end_tree

_LAST_WORDS_SECONDS = 1.0


class AgentProcess(asyncio.SubprocessProtocol):
    """Reads messages from an agent's standard output and writes ours to its input."""

    identity: ProcessId
    _transport: asyncio.SubprocessTransport

    def __init__(
        self, log: DiagnosticLog, on_frames: Callable[[list[Frame]], None], on_sent: Callable[[Json], None]
    ) -> None:
        self._log = log
        self._on_frames = on_frames
        self._on_sent = on_sent
        self._framer = Framer()
        self._for_sdk: asyncio.Queue[Json | None] = asyncio.Queue()
        self._silent = asyncio.Event()  # it has exited, and all that it wrote has been read
        self.ending = asyncio.Event()  # it exited or closed its output, or somebody wants it gone

    async def start(self, command: list[str], policy: Policy) -> None:
        self._transport, self.identity = await launch_with_protocol(command, policy, self)

    async def end(self, *, asked: bool) -> int | None:
        """Ends the whole tree. Returns the exit status that the agent chose, if it left by itself."""
        if not asked:
            await self._wait(self._silent)
        status = self._transport.get_returncode()
        self._input.close()
        await end_tree(self.identity)
        await self._wait(self._silent)
        self._transport.close()
        await self._wait(self._silent)
        await self._log.close()
        return status

    @staticmethod
    async def _wait(event: asyncio.Event) -> None:
        waiter = asyncio.create_task(event.wait())
        await asyncio.wait([waiter], timeout=_LAST_WORDS_SECONDS)
        waiter.cancel()

    @property
    def _input(self) -> asyncio.WriteTransport:
        return cast("asyncio.WriteTransport", self._transport.get_pipe_transport(0))

    # asyncio's side

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 1:
            self._on_frames(self._framer.feed(data))
        else:
            self._log.stderr(data)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self._on_frames(self._framer.finish())
        if fd != 2:
            self.ending.set()

    def process_exited(self) -> None:
        self.ending.set()  # a grandchild may hold the pipes open for ever

    def connection_lost(self, exc: Exception | None) -> None:
        self._silent.set()

    # The SDK's side

    def pass_on(self, message: Json) -> None:
        self._for_sdk.put_nowait(message)

    async def receive(self) -> Json | None:
        return await self._for_sdk.get()

    async def send(self, message: Json) -> None:
        # What cannot be sent is dropped: whoever waits for its answer learns of the process's end instead.
        if not self._input.is_closing():
            self._on_sent(message)
            self._input.write(json.dumps(message, ensure_ascii=False).encode(errors="replace") + b"\n")

    async def close(self) -> None:
        self._for_sdk.put_nowait(None)
