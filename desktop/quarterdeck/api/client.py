"""The typed client: `diff = await client.call(GetDiff(project=..., task=...))`."""

import asyncio
import itertools
import logging
from collections.abc import Callable, Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from quarterdeck import __version__
from quarterdeck.api import wire
from quarterdeck.api.catalogue import event_types, signal_types
from quarterdeck.api.contract import Command, Query, Returns
from quarterdeck.api.launch import reach
from quarterdeck.api.methods.engine import Hello, RetireEngine, Welcome
from quarterdeck.api.peer import GLANCE_SECONDS, require_not_suspended
from quarterdeck.api.tolerance import read_tolerantly
from quarterdeck.api.wire import Origin
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import Event, Signal

R = TypeVar("R")
_Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]

log = logging.getLogger(__name__)


async def _open(home: Path, start: bool) -> _Streams:
    return await asyncio.open_connection(sock=await asyncio.to_thread(reach, home, start=start))


def _read_notification(types: dict[str, type[R]], params: wire.Message) -> R | None:
    """None for what only a later release can read."""
    if params["type"] not in types:
        return None
    try:
        notification: R = read_tolerantly(types[params["type"]], params["data"])
    except ValueError:
        log.warning("Skipped a %s that this release cannot read", params["type"])
        return None
    return notification


class Client:
    """One connection. Answers and callbacks come in the order in which the engine sent them.

    Set the callbacks, then call `FollowEvents` or `Watch`. A client does not reconnect: make a new one, follow from
    `seq`, and repeat an unanswered command with the `request_id` that you gave it. On EVENTS_GONE, take a snapshot.

    From a later engine, unknown fields and events are skipped, and an unknown enumeration value stays a plain string.
    """

    welcome: Welcome

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.on_event: Callable[[int, Event], None] = lambda seq, event: None
        self.on_signal: Callable[[Signal], None] = lambda signal: None
        # Not called after `close`. The code is DISCONNECTED, unless the engine gave one, such as ENGINE_STOPPED.
        self.on_disconnect: Callable[[KnownError], None] = lambda error: None
        self.seq = 0  # of the last event received, of a known type or not
        self._writer = writer
        self._numbers = itertools.count(1)
        self._pending: dict[int, asyncio.Future[wire.Message | None]] = {}
        self._ended: KnownError | None = None
        self._events = event_types()
        self._signals = signal_types()
        self._reading = asyncio.create_task(self._read(reader), name="api-client")

    @classmethod
    async def connect(
        cls, home: Path, *, account: str | None = None, origin: Origin = "person", start: bool = True
    ) -> Self:
        """With `start`, an engine is started if none runs, and an idle one of an earlier release gives way to ours."""

        try:
            client = await cls._greet(await _open(home, start), account, origin)
            if not (start and wire.is_older(client.welcome.version) and await client.call(RetireEngine())):
                return await client._if_compatible()
            await client.wait_closed()
        except KnownError as error:
            if error.key not in wire.ENDINGS:  # else we met an engine on its way out
                raise
        return await cls.over(*await _open(home, start), account=account, origin=origin)

    @classmethod
    async def over(
        cls,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        *,
        account: str | None = None,
        origin: Origin = "person",
    ) -> Self:
        """Shakes hands over any stream, such as the pipes of an `ssh` child."""
        return await (await cls._greet((reader, writer), account, origin))._if_compatible()

    @classmethod
    async def connect_as_web(cls, home: Path, *, account: str, credential: str) -> Self:
        """For the web process, with what the engine gave it."""
        return await cls._greet(await _open(home, start=False), account, "person", credential)

    @classmethod
    async def _greet(
        cls, streams: _Streams, account: str | None, origin: Origin, credential: str | None = None
    ) -> Self:
        client = cls(*streams)
        try:
            account = account or wire.default_account()
            hello = Hello(api=wire.API_VERSION, account=account, origin=origin, credential=credential)
            async with asyncio.timeout(wire.HELLO_SECONDS):
                client.welcome = await client._unless_suspended(client.call(hello))
        except BaseException as error:
            await client.close()
            if isinstance(error, TimeoutError):
                raise wire.not_answering() from None
            raise
        return client

    async def _unless_suspended(self, call: Coroutine[Any, Any, R]) -> R:
        answer = asyncio.create_task(call)
        try:
            await asyncio.wait([answer], timeout=GLANCE_SECONDS)
            if not answer.done() and (connection := self._writer.get_extra_info("socket")):
                require_not_suspended(connection)
            return await answer
        finally:
            answer.cancel()

    async def _if_compatible(self) -> Self:
        try:
            wire.check_version(self.welcome.api, self.welcome.version)
        except KnownError:
            await self.close()
            raise
        return self

    @property
    def connected(self) -> bool:
        return self._ended is None

    def announces(self, capability: str) -> bool:
        return capability in self.welcome.capabilities

    async def call(self, call: Returns[R]) -> R:
        """Raises KnownError. Cancelling this abandons a query; a command goes on, unless `CancelRequest` names it."""
        assert isinstance(call, Query | Command)
        if self._ended:
            raise self._ended.with_traceback(None)
        params = call.model_dump()
        if isinstance(call, Command):
            params["request_id"] = call.request_id or wire.new_request_id()
        number = next(self._numbers)
        line = wire.request_line(number, call.method, params)
        answer = self._pending[number] = asyncio.get_running_loop().create_future()
        try:
            self._writer.write(line)
            response = await answer
        except asyncio.CancelledError:
            if self.connected and isinstance(call, Query):
                self._writer.write(wire.request_line(None, "abandon", {"id": number}))
            raise
        finally:
            del self._pending[number]
        if response is None:
            assert self._ended
            raise self._ended.with_traceback(None)
        if "error" in response:
            raise wire.error_of(response)
        try:
            result: R = read_tolerantly(call.result_type(), response["result"])
        except ValueError as error:
            raise KnownError("api.ANSWER_UNREADABLE", method=call.method, ours=__version__) from error
        return result

    async def _read(self, reader: asyncio.StreamReader) -> None:
        splitter = wire.LineSplitter()
        reason = KnownError("api.DISCONNECTED")
        with suppress(OSError):
            while data := await reader.read(wire.READ_BYTES):
                for message in filter(None, map(wire.decode, splitter.feed(data))):
                    if message.get("method") == "goodbye":
                        reason = KnownError.from_wire(message["params"])
                    elif "method" in message:
                        self._notify(message["method"], message.get("params", {}))
                    elif (answer := self._pending.get(message["id"])) and not answer.done():
                        answer.set_result(message)
                        await asyncio.sleep(0)  # the caller sees its answer before anything that came after it
        self._end(reason)
        self.on_disconnect(reason)

    def _notify(self, method: str, params: dict[str, Any]) -> None:
        try:
            if method == "event":
                self.seq = params["seq"]
                if event := _read_notification(self._events, params):
                    self.on_event(self.seq, event)
            elif method == "signal" and (signal := _read_notification(self._signals, params)):
                self.on_signal(signal)
        except Exception as error:  # one faulty listener must not cut the connection
            asyncio.get_running_loop().call_exception_handler(
                {"message": f"Handling {params.get('type')} failed", "exception": error}
            )

    def _end(self, reason: KnownError) -> None:
        self._ended = self._ended or reason
        self._writer.close()
        for answer in self._pending.values():
            if not answer.done():
                answer.set_result(None)

    def when_ended(self, release: Callable[[], object]) -> None:
        """For whatever carries the connection. Runs before `wait_closed` or `close` returns."""
        self._reading.add_done_callback(lambda _: release())

    async def wait_closed(self) -> None:
        """Returns when the connection has ended, for whatever reason."""
        await asyncio.wait([self._reading])

    async def close(self) -> None:
        self._reading.cancel()
        self._end(KnownError("api.DISCONNECTED"))
        if self._writer.transport.get_write_buffer_size():  # a peer that has stopped reading must not keep us
            self._writer.transport.abort()
        await self.wait_closed()
        with suppress(OSError):
            await self._writer.wait_closed()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()
