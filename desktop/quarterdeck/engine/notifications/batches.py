"""Gathers news, and sends each destination one notification for all of it."""

import asyncio
import logging
from dataclasses import dataclass, field

from quarterdeck.domain.conversations import Conversation
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.notifications.destinations import Destinations
from quarterdeck.engine.notifications.news import call_of, compose, read_news

ATTEMPTS = 3

log = logging.getLogger(__name__)


@dataclass
class _Owed:
    conversations: set[str] = field(default_factory=set)
    failures: int = 0


class Batches:
    """What each destination has yet to be told. Whatever the person deals with meanwhile is left out."""

    def __init__(self, core: Core, destinations: Destinations) -> None:
        self._core = core
        self._destinations = destinations
        self._calls: dict[str, str] = {}  # why each card calls, by conversation
        self._owed: dict[str, _Owed] = {}  # by destination
        self._sender: asyncio.Task[None] | None = None

    @property
    def is_busy(self) -> bool:
        return self._sender is not None

    def start_from(self, cards: list[Conversation]) -> None:
        """What already calls is no news."""
        self._calls = {card.id: call for card in cards if (call := call_of(card))}

    def card_changed(self, card: Conversation) -> None:
        before = self._calls.pop(card.id, None)
        if call := call_of(card):
            self._calls[card.id] = call
            if call != before:
                self.add(card.id)

    def add(self, conversation: str) -> None:
        for destination in self._destinations.reachable():
            self._owed.setdefault(destination.id, _Owed()).conversations.add(conversation)
        if self._owed and self._sender is None:
            self._sender = self._core.jobs.spawn(self._send_all())

    async def _send_all(self) -> None:
        timings = self._core.timings
        try:
            while self._owed:
                await asyncio.sleep(timings.notify_gather)
                if await self._send_batch():
                    await asyncio.sleep(timings.notify_rest)
        finally:
            self._sender = None

    async def _send_batch(self) -> bool:
        """Returns whether there was anything left to say."""
        owed = self._owed
        self._owed = {}
        conversations = {conversation for each in owed.values() for conversation in each.conversations}
        news = await self._core.store.read(lambda tx: read_news(tx, conversations))
        notifications = {}
        for destination in self._destinations.reachable():
            its_own = owed.get(destination.id, _Owed()).conversations
            if its_news := [each for each in news if each.card.id in its_own]:
                notifications[destination.id] = compose(its_news, destination.language)
        if not notifications:
            return False
        for identifier, problem in (await self._destinations.send(notifications)).items():
            if problem is None:
                continue
            log.warning("A notification was not delivered to %s: %s", identifier, problem.in_english())
            failed = owed[identifier]
            if failed.failures + 1 < ATTEMPTS and problem.code != "SUBSCRIPTION_ENDED":
                again = self._owed.setdefault(identifier, _Owed(failures=failed.failures + 1))
                again.conversations |= failed.conversations
        return True
