"""One Pi process in RPC mode."""

import asyncio
import itertools
from collections.abc import Callable
from contextlib import suppress

from quarterdeck.adapters.program import Child, Program
from quarterdeck.adapters.wire import Json
from quarterdeck.domain.errors import KnownError


class Rpc:
    """Sends Pi commands, and hands on its events in the order in which they came."""

    def __init__(
        self, program: Program, arguments: list[str], cwd: str, env: dict[str, str], on_event: Callable[[Json], None]
    ) -> None:
        self._program = program
        self._on_event = on_event
        self._loop = asyncio.get_running_loop()
        self._numbers = itertools.count()
        self._waiting: dict[str, asyncio.Future[Json | None]] = {}
        self.on_crash: Callable[[], object] = lambda: None
        self._ended = False
        self._child = Child(
            program,
            ["--mode", "rpc", *arguments],
            on_message=lambda message: self._soon(lambda: self._receive(message)),
            on_end=lambda: self._soon(self._end),
            cwd=cwd,
            env=env,
        )

    async def command(self, name: str, /, **fields: object) -> Json:
        id = str(next(self._numbers))
        waiting = self._waiting[id] = self._loop.create_future()
        self._child.send({"id": id, "type": name, **fields})
        try:
            response = None if self._ended else await waiting
        finally:
            del self._waiting[id]
        if response is None:
            raise self._program.not_started(self._child.last_words)
        if not response.get("success"):
            raise KnownError("adapters.COMMAND_REFUSED", agent=self._program.label, cause=response.get("error"))
        return response.get("data") or {}

    def answer(self, dialog: Json, **fields: object) -> None:
        self._child.send({"type": "extension_ui_response", "id": dialog["id"], **fields})

    async def stop(self) -> int:
        return await asyncio.to_thread(self._child.stop)

    def _soon(self, callback: Callable[[], None]) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(callback)

    def _receive(self, message: Json) -> None:
        if message.get("type") != "response":
            self._on_event(message)
        elif (waiting := self._waiting.get(str(message.get("id")))) and not waiting.done():
            waiting.set_result(message)

    def _end(self) -> None:
        self._ended = True
        for waiting in self._waiting.values():
            if not waiting.done():
                waiting.set_result(None)
        self.on_crash()
