"""Hands committed events, announcements and passing signals to whoever listens, on the event loop."""

import logging
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from quarterdeck.domain.events import Event, Logged, Signal
from quarterdeck.store.announcements import Announcement

E = TypeVar("E", bound=Event | Announcement)
Unsubscribe = Callable[[], None]

log = logging.getLogger(__name__)


class Bus:
    """The engine's listeners, by what they listen for."""

    def __init__(self) -> None:
        self._listeners: dict[type | str, list[Callable[[Any], None]]] = {}

    def follow(self, callback: Callable[[Logged], None]) -> Unsubscribe:
        return self._add(Logged, callback)

    def on(self, kind: type[E], callback: Callable[[E], None]) -> Unsubscribe:
        return self._add(kind, callback)

    def on_any(self, kinds: Iterable[type[Announcement]], callback: Callable[[Announcement], None]) -> None:
        for kind in kinds:
            self._add(kind, callback)

    def watch(self, topic: str, callback: Callable[[Signal], None]) -> Unsubscribe:
        return self._add(topic, callback)

    def is_watched(self, topic: str) -> bool:
        return topic in self._listeners

    def publish(self, event: Event, logged: Logged) -> None:
        self._call(type(event), event)
        self._call(Logged, logged)

    def announce(self, announcement: Announcement) -> None:
        self._call(type(announcement), announcement)

    def signal(self, signal: Signal) -> None:
        self._call(signal.topic, signal)

    def _add(self, key: type | str, callback: Callable[[Any], None]) -> Unsubscribe:
        self._listeners.setdefault(key, []).append(callback)

        def unsubscribe() -> None:
            if callback in (listeners := self._listeners.get(key, [])):
                listeners.remove(callback)
                if not listeners:
                    del self._listeners[key]

        return unsubscribe

    def _call(self, key: type | str, value: object) -> None:
        for callback in list(self._listeners.get(key, ())):
            try:
                callback(value)
            except Exception:  # one listener's fault must not keep the news from the others
                log.exception("A listener of %s failed", key)
