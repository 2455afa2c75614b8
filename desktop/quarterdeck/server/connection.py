"""What is sent to one client. Nothing here waits for the client on another's behalf."""

import asyncio
import logging
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter
from pydantic_core import PydanticSerializationError

from quarterdeck.api import wire
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import Logged, Signal
from quarterdeck.domain.limits import MB

if TYPE_CHECKING:
    from quarterdeck.engine.engine import Engine

BEHIND_BYTES = 1 * MB  # with more than this unsent, events wait in the log instead of in memory
SIGNAL_BACKLOG_BYTES = 16 * MB  # signals are stored nowhere, so a client that is this far behind is dropped
_EVENTS_A_PAGE = 200
_ANY = TypeAdapter[Any](Any)

log = logging.getLogger(__name__)


def to_json(value: object, adapter: TypeAdapter[Any] = _ANY) -> bytes:
    try:
        return adapter.dump_json(value)
    except PydanticSerializationError:  # a lone surrogate, as in a file name that is not UTF-8
        return wire.encode(adapter.dump_python(value))


class Connection:
    def __init__(self, engine: "Engine", writer: asyncio.StreamWriter) -> None:
        self._store = engine.store
        self._writer = writer
        writer.transport.set_write_buffer_limits(high=BEHIND_BYTES)
        self._watches: dict[str, Callable[[], None]] = {}
        self._signal_backlog = 0
        self._unfollow: Callable[[], None] | None = None
        self._sent = self._newest = 0  # sequence numbers
        self._catching_up: asyncio.Task[None] | None = None

    @property
    def _behind(self) -> bool:
        return self._writer.transport.get_write_buffer_size() > BEHIND_BYTES

    def _write(self, line: bytes) -> None:
        if not self._writer.is_closing():
            self._writer.write(line)

    def answer(self, number: object, result: bytes) -> None:
        self._write(b'{"jsonrpc":"2.0","id":%b,"result":%b}\n' % (wire.encode(number), result))

    def refuse(self, number: object, error: KnownError, code: int) -> None:
        data = error.to_wire()
        body = {"code": code, "message": data["message"], "data": data}
        self._write(wire.encode({"jsonrpc": "2.0", "id": number, "error": body}) + b"\n")

    def notify(self, method: bytes, params: bytes) -> None:
        self._write(b'{"jsonrpc":"2.0","method":"%b","params":%b}\n' % (method, params))

    async def drain(self) -> None:
        await self._writer.drain()

    async def follow(self, after: int) -> None:
        """Returns once the client has everything up to now."""
        await self._store.events(after, limit=0)  # refuses if they are gone, and the connection goes on
        self._stop_following()
        self._sent = self._newest = after
        self._unfollow = self._store.bus.follow(self._on_event)
        self._catching_up = asyncio.create_task(self._catch_up())
        await asyncio.wait([self._catching_up])

    def _on_event(self, event: Logged) -> None:
        self._newest = event.seq
        if self._catching_up or event.seq <= self._sent:
            return
        if self._behind:
            self._catching_up = asyncio.create_task(self._catch_up())
        else:
            self._send_event(event)

    def _send_event(self, event: Logged) -> None:
        self._sent = event.seq
        self.notify(b"event", to_json(event))

    async def _catch_up(self) -> None:
        try:
            while True:
                await self.drain()
                announced = self._newest
                page = await self._store.events(self._sent, _EVENTS_A_PAGE)
                for event in page:
                    self._send_event(event)
                if len(page) < _EVENTS_A_PAGE and (self._newest <= self._sent or self._newest == announced):
                    break
            self._catching_up = None
        except KnownError as error:
            if error.code == "EVENTS_GONE":  # the client fell behind by more than the log holds
                self.notify(b"goodbye", wire.encode(error.to_wire()))
            else:
                log.exception("Reading the event log failed")
            self._writer.close()
        except Exception as error:  # hanging up makes the client ask again; going on would leave a gap
            if not isinstance(error, ConnectionError):
                log.exception("Reading the event log failed")
            self._writer.transport.abort()

    def _stop_following(self) -> None:
        if self._unfollow:
            self._unfollow()
        if self._catching_up:
            self._catching_up.cancel()
        self._unfollow = self._catching_up = None

    def watch(self, topic: str) -> None:
        if topic not in self._watches:
            self._watches[topic] = self._store.bus.watch(topic, self._on_signal)

    def unwatch(self, topic: str) -> None:
        if unsubscribe := self._watches.pop(topic, None):
            unsubscribe()

    def _on_signal(self, signal: Signal) -> None:
        params = to_json({"type": signal.type, "topic": signal.topic, "data": signal})
        self._signal_backlog = self._signal_backlog + len(params) if self._behind else 0
        if self._signal_backlog > SIGNAL_BACKLOG_BYTES:
            log.warning("Dropped a client that had stopped reading")
            self._writer.transport.abort()
        self.notify(b"signal", params)

    def close(self) -> None:
        self._stop_following()
        for topic in list(self._watches):
            self.unwatch(topic)
        if self._writer.transport.get_write_buffer_size():
            self._writer.transport.abort()
        self._writer.close()
