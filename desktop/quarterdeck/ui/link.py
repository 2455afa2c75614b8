"""The window's connection to one engine."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal, Self, TypeVar

from PySide6.QtCore import Signal

from quarterdeck.api import wire
from quarterdeck.api.client import Client
from quarterdeck.api.contract import Command, Returns
from quarterdeck.api.methods.conversations import GetConversation
from quarterdeck.api.methods.engine import CancelRequest, FollowEvents, TakeSnapshot, Unwatch, Watch
from quarterdeck.domain import events
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.errors import KnownError
from quarterdeck.ui.mirror import EngineMirror

R = TypeVar("R")
_log = logging.getLogger(__name__)

_RETRY_SECONDS = (0.2, 1, 2, 5, 10, 30)
_STEADY_SECONDS = 30  # a connection that lasted this long starts the back-off afresh
_REPEAT_WITHIN_SECONDS = 20
# Trying again would undo a deliberate stop, or get a refused key banned.
_NEEDS_THE_PERSON = ("ENGINE_STOPPED", "SIGN_IN_REFUSED", "HOST_KEY_UNKNOWN", "HOST_KEY_CHANGED", "BAD_NAME")


class EngineLink(EngineMirror):
    """Carries calls to the engine, reconnects when the connection ends, and keeps the mirror current."""

    state_changed = Signal()
    synced = Signal()  # after each connection, with the mirror and the watches in place: read your pages again
    logged = Signal(object)  # every `events.Event`
    signalled = Signal(object)  # every `events.Signal` of a watched topic

    def __init__(self, connect: Callable[[], Awaitable[Client]], machine: str | None = None) -> None:
        super().__init__()
        self.machine = machine
        self.account = wire.default_account()
        self.state: Literal["connecting", "online", "offline"] = "connecting"
        self.problem: KnownError | None = None
        self.loaded = False  # the mirror has been filled; it stays readable while offline
        self.capabilities: list[str] = []
        self._open = connect
        self._client: Client | None = None
        self._seq = 0
        self._watched: Counter[str] = Counter()
        self._is_online = asyncio.Event()
        self._retry = asyncio.Event()
        self._settled = asyncio.Event()
        self.state_changed.connect(lambda settled=self._settled: settled.set())
        self._tasks: set[asyncio.Task[None]] = set()

    @classmethod
    def to_folder(cls, home: Path) -> Self:
        return cls(lambda: Client.connect(home))

    @property
    def online(self) -> bool:
        return self.state == "online"

    @property
    def local(self) -> bool:
        """Whether the engine's paths mean anything on this machine."""
        return self.machine is None

    @property
    def seq(self) -> int:
        return max(self._seq, self._client.seq if self._client else 0)

    def start(self) -> None:
        """Connects, and keeps reconnecting until `close`."""
        if not self._tasks:
            self._own(self._stay_connected())

    def reconnect(self) -> None:
        """Tries again at once; this also starts an engine that somebody stopped."""
        self._retry.set()

    async def until_online(self) -> None:
        await self._is_online.wait()

    async def until_settled(self) -> None:
        """Returns once the first attempt to connect has succeeded or failed."""
        await self._settled.wait()

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._batch.stop()
        self._is_online.clear()
        self.state = "offline"

    async def call(self, call: Returns[R]) -> R:
        """A command whose answer a broken connection swallowed is repeated under its id, so it happens once."""
        if self._client is None:
            raise KnownError("shell.OFFLINE")
        if isinstance(call, Command) and call.request_id is None:
            call = call.model_copy(update={"request_id": wire.new_request_id()})
        try:
            return await self._client.call(call)
        except KnownError as error:
            if error.code != "DISCONNECTED" or not isinstance(call, Command):
                raise
        self._is_online.clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(self.until_online(), _REPEAT_WITHIN_SECONDS)
        if self._client is None:
            raise KnownError("shell.UNCONFIRMED")
        return await self._client.call(call)

    async def cancel(self, request: str) -> None:
        """Abandons a long command."""
        with suppress(KnownError):  # it finished meanwhile
            await self.call(CancelRequest(request=request))

    async def conversation(self, id: str) -> Conversation:
        """Fetches one that the mirror lacks, such as an archived one."""
        if id not in self.conversations:
            self.adopt([await self.call(GetConversation(conversation=id))])
        return self.conversations[id]

    async def watch(self, topic: str) -> None:
        """Lasts across reconnections until as many `unwatch` calls. Returns once signals flow, or at once offline."""
        self._watched[topic] += 1
        await self._tell(Watch(topic=topic))

    def unwatch(self, topic: str) -> None:
        self._watched[topic] -= 1
        if self._watched[topic] <= 0:
            del self._watched[topic]
            if self._client is not None:
                self._own(self._unwatch_if_unwanted(topic))

    async def _unwatch_if_unwanted(self, topic: str) -> None:
        if topic not in self._watched:
            await self._tell(Unwatch(topic=topic))

    async def _tell(self, call: Watch | Unwatch) -> None:
        with suppress(KnownError):  # the next connection starts from `_watched`
            await self.call(call)

    def _own(self, work: Awaitable[None]) -> None:
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _stay_connected(self) -> None:
        failures = 0
        while True:
            began = time.monotonic()
            self.problem = await self._connect_once()
            self.state = "offline"
            self._retry.clear()
            self.state_changed.emit()
            failures = 0 if time.monotonic() - began > _STEADY_SECONDS else failures + 1
            pause = _RETRY_SECONDS[min(max(failures - 1, 0), len(_RETRY_SECONDS) - 1)]
            gave_up = self.local and failures >= len(_RETRY_SECONDS)  # each try would start another engine
            waits = gave_up or self.problem.code in _NEEDS_THE_PERSON
            with suppress(TimeoutError):
                await asyncio.wait_for(self._retry.wait(), None if waits else pause)
                self.state = "connecting"
                self.state_changed.emit()

    async def _connect_once(self) -> KnownError:
        """One connection from start to end. Returns why it ended, and never raises: that would end the retries."""
        try:
            client = await self._open()
            try:
                return await self._serve(client)
            finally:
                self._client = None
                self._is_online.clear()
                await client.close()
        except KnownError as error:
            return error
        except OSError as error:
            return KnownError("shell.UNREACHABLE", cause=error)
        except Exception as error:
            _log.exception("The connection failed")
            return KnownError("widgets.INTERNAL", cause=repr(error))

    async def _serve(self, client: Client) -> KnownError:
        ended: asyncio.Future[KnownError] = asyncio.get_running_loop().create_future()
        client.on_event = self._on_event
        client.on_signal = self.signalled.emit
        client.on_disconnect = lambda error: None if ended.done() else ended.set_result(error)
        await self._catch_up(client)
        for topic in list(self._watched):
            await client.call(Watch(topic=topic))
        self.state = "online"
        self.problem = None
        self.loaded = True
        self._is_online.set()
        self.state_changed.emit()
        self.synced.emit()
        return await ended

    async def _catch_up(self, client: Client) -> None:
        """Each connection starts from a snapshot, so events that the engine has pruned are never needed."""
        snapshot = await client.call(TakeSnapshot())
        self._client = client
        self.capabilities = client.welcome.capabilities
        self._seq = snapshot.seq
        self.load(snapshot)
        await client.call(FollowEvents(after=snapshot.seq))

    def _on_event(self, seq: int, event: events.Event) -> None:
        self.apply(event)
        self.logged.emit(event)
