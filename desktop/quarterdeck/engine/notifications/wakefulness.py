"""Holds off sleep while work runs."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.errors import KnownError
from quarterdeck.engine.core.core import Core
from quarterdeck.system.awake import stay_awake


def _is_at_work(card: Conversation) -> bool:
    """A turn that waits for a permission counts: asleep, the machine could not take the answer."""
    return card.turn != "idle" or card.mark == "working"


class Wakefulness:
    """Follows which cards are at work, and holds off sleep until a little after the last."""

    def __init__(self, core: Core, on_change: Callable[[], Awaitable[None]]) -> None:
        self.problem: Phrase | None = None
        self._core = core
        self._on_change = on_change
        self._is_wanted = False
        self._working: set[str] = set()
        self._changed = asyncio.Event()
        self._holder: asyncio.Task[None] | None = None

    @property
    def is_holding(self) -> bool:
        return self._holder is not None and self.problem is None

    def start_from(self, cards: list[Conversation], *, wanted: bool) -> None:
        self._is_wanted = wanted
        self._working = {card.id for card in cards if _is_at_work(card)}
        self._follow()

    def card_changed(self, card: Conversation) -> None:
        if not _is_at_work(card):
            self.card_removed(card.id)
        elif card.id not in self._working:
            self._working.add(card.id)
            self._follow()

    def card_removed(self, conversation: str) -> None:
        if conversation in self._working:
            self._working.remove(conversation)
            self._follow()

    def _follow(self) -> None:
        self._changed.set()
        if self._is_wanted and self._working and self._holder is None:
            self.problem = None
            self._holder = self._core.jobs.spawn(self._hold())

    async def _hold(self) -> None:
        try:
            await stay_awake(self._until_work_is_over)
        except KnownError as error:
            self.problem = Phrase.from_error(error)
            await self._on_change()
            await self._until_work_is_over()  # asking again for each card would only fail again
        self._holder = None
        self._follow()
        await self._on_change()

    async def _until_work_is_over(self) -> None:
        """It lingers, so that the next step and the last notification do not find the machine asleep."""
        with suppress(TimeoutError):
            while self._is_wanted:
                self._changed.clear()
                await asyncio.wait_for(self._changed.wait(), None if self._working else self._core.timings.awake_linger)
