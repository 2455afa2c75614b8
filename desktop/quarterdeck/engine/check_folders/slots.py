"""Bounds how many runs a project has at once, and decides which goes next."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Literal, get_args

Priority = Literal["merge", "task", "background"]  # the most urgent first


class Slots:
    """A semaphore whose limit can change, and whose waiters go by priority and then by arrival."""

    def __init__(self) -> None:
        self.limit = 1
        self._taken = 0
        self._waiting: list[tuple[int, asyncio.Event]] = []

    def set_limit(self, limit: int) -> None:
        self.limit = limit
        self._admit()

    @asynccontextmanager
    async def take(self, priority: Priority) -> AsyncIterator[None]:
        admitted = asyncio.Event()
        waiter = (get_args(Priority).index(priority), admitted)
        self._waiting.append(waiter)
        self._waiting.sort(key=lambda each: each[0])
        self._admit()
        try:
            await admitted.wait()
            yield
        finally:
            if admitted.is_set():
                self._taken -= 1
            else:
                self._waiting.remove(waiter)
            self._admit()

    def _admit(self) -> None:
        while self._waiting and self._taken < self.limit:
            self._taken += 1
            self._waiting.pop(0)[1].set()
