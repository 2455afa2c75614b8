"""Runs each command once, however often it is asked for, and whether or not its client stays."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from quarterdeck.api.catalogue import result_adapter
from quarterdeck.domain.errors import KnownError
from quarterdeck.engine.core.faults import known
from quarterdeck.server.connection import to_json
from quarterdeck.store import receipts
from quarterdeck.store.store import Store

log = logging.getLogger(__name__)

Action = Callable[[], Awaitable[bytes]]
Outcome = asyncio.Future[bytes | KnownError]


@dataclass
class _Running:
    task: asyncio.Task[None]
    outcome: Outcome


class CommandRunner:
    """The commands that are running, by `request_id`, and their receipts."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._running: dict[str, _Running] = {}

    @property
    def busy(self) -> bool:
        return bool(self._running)

    def start(self, request_id: str, command: type[Any], action: Action) -> Outcome:
        """The result as JSON. A failure leaves no receipt, so a repeat tries again."""
        if request_id not in self._running:
            outcome: Outcome = asyncio.get_running_loop().create_future()
            task = asyncio.create_task(self._run(request_id, command, action, outcome), name=command.method)
            self._running[request_id] = _Running(task, outcome)
            task.add_done_callback(lambda _: self._forget(request_id))
        return asyncio.shield(self._running[request_id].outcome)

    async def _run(self, request_id: str, command: type[Any], action: Action, outcome: Outcome) -> None:
        try:
            if earlier := await self._earlier_result(request_id, command):
                outcome.set_result(earlier.encode())
                return
            result = await self._perform(request_id, command, action)
        except Exception as error:
            outcome.set_result(known(error, command.method))
            return
        # Until the result is in the receipt, a repeat finds this outcome.
        outcome.set_result(result)
        if command.keeps_receipt:
            await self._update_receipt(command, partial(receipts.save, request_id=request_id, result=result.decode()))

    async def _earlier_result(self, request_id: str, command: type[Any]) -> str | None:
        receipt = await self._store.read(lambda tx: receipts.find(tx, request_id))
        if receipt == receipts.BEGUN:
            raise KnownError("api.OUTCOME_UNKNOWN", method=command.method)
        return receipt

    async def _perform(self, request_id: str, command: type[Any], action: Action) -> bytes:
        if command.after_crash == "repeat":
            return await action()
        try:
            with receipts.recording(receipts.PendingReceipt(request_id, partial(_result_from, command))):
                return await action()
        except Exception:
            await self._update_receipt(command, partial(receipts.delete, request_id=request_id))
            raise

    async def _update_receipt(self, command: type[Any], change: Callable[..., None]) -> None:
        try:
            await self._store.write(change)
        except KnownError as error:  # a full disk, say: what is stored still keeps a repeat from running twice
            log.warning("The receipt of %s was not updated: %s", command.method, error.in_english())

    def _forget(self, request_id: str) -> None:
        outcome = self._running.pop(request_id).outcome
        if not outcome.done():
            outcome.set_result(KnownError("api.CANCELLED"))

    async def cancel(self, request_id: str) -> None:
        """Returns when the command has cleaned up. One that has already ended stands."""
        running = self._running.get(request_id)
        if running and not running.outcome.done():
            running.task.cancel()
            await asyncio.wait([running.task])

    async def close(self, grace: float) -> None:
        """Quick commands finish; long ones, such as a clone, are cancelled."""
        if tasks := [running.task for running in self._running.values()]:
            _, unfinished = await asyncio.wait(tasks, timeout=grace)
            for task in unfinished:
                task.cancel()
            await asyncio.wait(tasks)


def _result_from(command: type[Any], returned: object) -> str | None:
    if command.after_crash == "answer" and isinstance(returned, command.result_type()):
        return to_json(returned, result_adapter(command)).decode()
    return None
