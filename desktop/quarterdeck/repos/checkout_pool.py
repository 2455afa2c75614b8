"""A few warm checkouts of one repository, lent one to a user."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count
from pathlib import Path

from quarterdeck.repos.locks import exclusively
from quarterdeck.repos.warm_checkout import WarmCheckout


class CheckoutPool:
    """The folders `<name>-1`, `<name>-2` and so on in `home`, and which of them are in use."""

    def __init__(self, repository: Path, home: Path, name: str) -> None:
        self._repository = repository
        self._home = home
        self._name = name
        self._busy: set[int] = set()

    @property
    def in_use(self) -> int:
        return len(self._busy)

    @asynccontextmanager
    async def take(self) -> AsyncIterator[WarmCheckout]:
        """The first idle folder, so that another is made only when all the warm ones are in use."""
        number = next(each for each in count(1) if each not in self._busy)
        self._busy.add(number)
        try:
            checkout = self._checkout(number)
            async with exclusively(checkout.path):  # it may be being removed
                yield checkout
        finally:
            self._busy.remove(number)

    async def numbers(self) -> list[int]:
        """Of the folders on disk."""
        paths = await asyncio.to_thread(lambda: list(self._home.glob(f"{self._name}-*")))
        endings = {path.stem.removeprefix(f"{self._name}-") for path in paths}
        return sorted(int(ending) for ending in endings if ending.isdecimal())

    async def remove_idle(self, *, keep: int = 0) -> None:
        for number in await self.numbers():
            if number > keep and number not in self._busy:
                checkout = self._checkout(number)
                async with exclusively(checkout.path):
                    await checkout.remove()

    def _checkout(self, number: int) -> WarmCheckout:
        return WarmCheckout(self._repository, self._home / f"{self._name}-{number}")
