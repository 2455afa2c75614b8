"""Receipts of commands, so that a client that repeats one does not have it run twice.

A receipt is written in the same transaction as the command's change. It holds the result if that transaction
produces it. Otherwise it says only that the command began, and the result is added when the command ends.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from quarterdeck.store.transaction import Tx

BEGUN = ""  # in place of the result
_KEPT_SECONDS = 7 * 24 * 3600


@dataclass
class PendingReceipt:
    """The receipt of a command that is running."""

    request_id: str
    # The command's result as JSON, if what a transaction returned is that result.
    result_from: Callable[[object], str | None]
    is_open: bool = True

    def record(self, tx: Tx, returned: object) -> None:
        result = self.result_from(returned)
        if result is None:
            tx.sql("INSERT OR IGNORE INTO receipts VALUES (?, ?, ?)", self.request_id, BEGUN, tx.now)
        else:
            save(tx, self.request_id, result)


_pending: ContextVar[PendingReceipt | None] = ContextVar("pending_receipt", default=None)


@contextmanager
def recording(receipt: PendingReceipt) -> Iterator[None]:
    """Every write that is asked for inside this block carries the receipt."""
    token = _pending.set(receipt)
    try:
        yield
    finally:
        receipt.is_open = False  # jobs that the command started inherit the variable, and outlive it
        _pending.reset(token)


def pending() -> PendingReceipt | None:
    receipt = _pending.get()
    return receipt if receipt and receipt.is_open else None


def find(tx: Tx, request_id: str) -> str | None:
    row = tx.sql("SELECT result FROM receipts WHERE request_id = ?", request_id).fetchone()
    return row[0] if row else None


def save(tx: Tx, request_id: str, result: str) -> None:
    tx.sql("DELETE FROM receipts WHERE at < ?", tx.now - _KEPT_SECONDS)
    tx.sql("REPLACE INTO receipts VALUES (?, ?, ?)", request_id, result, tx.now)


def delete(tx: Tx, request_id: str) -> None:
    tx.sql("DELETE FROM receipts WHERE request_id = ?", request_id)
