"""What the four kinds of trigger have in common while they run."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.triggers import TriggerSecrets
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.core.faults import known
from quarterdeck.engine.triggers import transactions
from quarterdeck.engine.triggers.vault import Vault
from quarterdeck.store.tables.triggers import TriggerRow
from quarterdeck.store.transaction import Tx

T = TypeVar("T")

FIRST_RETRY_SECONDS = 5.0
LONGEST_RETRY_SECONDS = 900.0
# These do not pass by themselves, so the coordinator's conversation mentions them too.
_LASTING = (
    "SLACK_APP_REVOKED",
    "SLACK_BOT_REVOKED",
    "GH_SIGNED_OUT",
    "GH_MISSING",
    "CANNOT_LISTEN",
    "SECRETS_UNREADABLE",
    "BACKLOG_FULL",
)


class Listener:
    """One active trigger. A change to the trigger ends it and starts another."""

    def __init__(self, core: Core, vault: Vault, row: TriggerRow) -> None:
        self.store = core.store
        self.row = row
        self.tried = asyncio.Event()  # it has worked, or failed, for the first time
        self.has_replies = asyncio.Event()
        self.failures = 0
        self._recorder = core.recorder
        self._vault = vault
        self._told = False
        self._problem = row.problem

    async def keep(self, listen: Callable[["Listener"], Awaitable[None]]) -> None:
        while True:
            try:
                await listen(self)
            except Exception as error:
                await asyncio.sleep(await self.failed(error))

    async def failed(self, error: Exception) -> float:
        """Shows the cause, and returns how long to wait before trying again."""
        await self.report(known(error, f"The trigger {self.row.id}", with_message=False))
        self.failures += 1
        return min(FIRST_RETRY_SECONDS * 2.0 ** min(self.failures - 1, 20), LONGEST_RETRY_SECONDS)

    async def working(self) -> None:
        self.failures = 0
        await self.report(None)

    async def report(self, error: KnownError | None) -> None:
        problem = Phrase.from_error(error) if error else None

        def save(tx: Tx, row: TriggerRow) -> str | None:
            row.problem = problem
            transactions.announce(tx, row)
            return tx.project(row.project).coordinator

        if problem != self._problem:
            self._problem = problem
            try:
                coordinator = await self.change(save)
                if coordinator and problem and problem.code in _LASTING and not self._told:
                    self._told = True
                    await self._recorder.note(coordinator, Phrase.of("triggers.not_working", name=self.row.name))
            except KnownError as failure:
                self._problem = Phrase.from_error(failure)  # so that the next report is saved
        self.tried.set()

    async def secrets(self) -> TriggerSecrets:
        return await self._vault.get(self.row.id, self.row.secrets_in)

    async def change(self, change: Callable[[Tx, TriggerRow], T]) -> T | None:
        """Does nothing once the trigger has been paused or removed."""

        def if_active(tx: Tx) -> T | None:
            row = tx.get(TriggerRow, self.row.id)
            return change(tx, row) if row and row.state == "active" else None

        return await self.store.write(if_active)

    async def record(self, events: Sequence[transactions.Incoming]) -> transactions.Receipt:
        receipt = await self.change(lambda tx, row: transactions.record(tx, row, events)) or "full"
        await self.report(backlog_full() if receipt == "full" else None)
        return receipt


def backlog_full() -> KnownError:
    return KnownError("triggers.BACKLOG_FULL", limit=transactions.BACKLOG)
