"""The one connection to the engine, which all open pages share."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import TypeVar

from quarterdeck.api.client import Client
from quarterdeck.api.contract import Returns
from quarterdeck.api.methods.engine import FollowEvents, Snapshot, TakeSnapshot, Unwatch, Watch
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import EntryChanged, EntryGrew, Signal

R = TypeVar("R")


class Link:
    """Calls the engine, and tells open pages when to look again. With no page open it does nothing."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._snapshot: Snapshot | None = None
        self._followers: list[Callable[[], None]] = []
        self._watchers: dict[str, list[Callable[[int], None]]] = {}
        client.on_event = lambda seq, event: self.changed()
        client.on_signal = self._on_signal

    async def start(self) -> None:
        await self.call(FollowEvents(after=(await self.snapshot()).seq))

    async def call(self, call: Returns[R]) -> R:
        return await self._client.call(call)

    async def snapshot(self) -> Snapshot:
        if self._snapshot is None or self._snapshot.seq < self._client.seq:
            self._snapshot = await self.call(TakeSnapshot())
        return self._snapshot

    def changed(self) -> None:
        for follower in self._followers:
            follower()

    @contextmanager
    def following(self, follower: Callable[[], None]) -> Iterator[None]:
        self._followers.append(follower)
        try:
            yield
        finally:
            self._followers.remove(follower)

    @asynccontextmanager
    async def watching(self, conversation: str, watcher: Callable[[int], None]) -> AsyncIterator[None]:
        """`watcher` gets the position of each entry that is added or changed."""
        topic = f"conversation/{conversation}"
        watchers = self._watchers.setdefault(conversation, [])
        watchers.append(watcher)
        try:
            await self.call(Watch(topic=topic))
            yield
        finally:
            watchers.remove(watcher)
            if not watchers:
                del self._watchers[conversation]
                with suppress(KnownError):  # the engine has gone
                    await self.call(Unwatch(topic=topic))

    def _on_signal(self, signal: Signal) -> None:
        if isinstance(signal, EntryChanged | EntryGrew):
            position = signal.entry.position if isinstance(signal, EntryChanged) else signal.position
            for watcher in self._watchers.get(signal.conversation, []):
                watcher(position)
