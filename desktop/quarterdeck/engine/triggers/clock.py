"""Runs a schedule."""

import asyncio
import time

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.triggers import ScheduleSource
from quarterdeck.engine.triggers import transactions
from quarterdeck.engine.triggers.listener import Listener
from quarterdeck.engine.triggers.schedules import Schedule
from quarterdeck.store.tables.triggers import TriggerRow
from quarterdeck.store.transaction import Tx

# Timers stand still while the machine sleeps, so a long wait looks at the wall clock this often.
LOOK_SECONDS = 60.0


async def listen(listener: Listener) -> None:
    def run_if_due(tx: Tx, row: TriggerRow) -> float:
        """Returns the moment from which the next run counts."""
        due = schedule.next_run(row.since)
        if due <= tx.now:
            key = "triggers.ran_late" if schedule.next_run(due) <= tx.now else "triggers.ran"
            transactions.record_run(
                tx, row, transactions.Incoming(f"run/{due:.0f}", Phrase.of(key, due=schedule.stamp(due)))
            )
            row.since = tx.now
        return row.since

    assert isinstance(listener.row.source, ScheduleSource)
    schedule = await asyncio.to_thread(Schedule, listener.row.source)
    while True:
        since = await listener.change(run_if_due) or time.time()
        due = schedule.next_run(since)
        await listener.working()
        while (left := due - time.time()) > 0:
            await asyncio.sleep(min(left, LOOK_SECONDS))
            if schedule.next_run(since) != due:  # the machine's time zone has changed
                await listener.change(transactions.announce)
                break
