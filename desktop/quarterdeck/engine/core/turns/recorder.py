"""Gathers every agent's updates and writes them together, a few times a second."""

import asyncio
import logging
from dataclasses import replace

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.updates import Text, Update
from quarterdeck.engine.core.jobs import Jobs
from quarterdeck.engine.core.timings import Timings
from quarterdeck.engine.core.turns.apply_updates import apply_updates
from quarterdeck.store.entries import Transcript
from quarterdeck.store.store import Store
from quarterdeck.store.transaction import Tx

log = logging.getLogger(__name__)


class Recorder:
    """Buffers agents' updates and writes them to the transcripts in batches."""

    def __init__(self, store: Store, jobs: Jobs, timings: Timings) -> None:
        self._store = store
        self._jobs = jobs
        self._timings = timings
        self._pending: dict[str, list[Update]] = {}
        self._writing = asyncio.Lock()

    def take(self, conversation: str, update: Update) -> None:
        self._pending.setdefault(conversation, []).append(update)
        self._jobs.pump(self, self._flush_soon)

    async def flush(self) -> None:
        """Call it before adding an entry of the engine's own, to keep the transcript in order."""
        async with self._writing:
            batch = self._pending
            self._pending = {}
            if not batch:
                return
            try:
                await self._write(batch)
            except Exception:  # one agent's unstorable update must not cost the others theirs
                log.exception("Could not store a batch of updates")
                for conversation, updates in batch.items():
                    for update in updates:
                        try:
                            await self._write({conversation: [update]})
                        except Exception:
                            log.exception("Dropped an update of conversation %s", conversation)

    async def note(self, conversation: str, phrase: Phrase, details: str = "") -> None:
        await self.flush()
        try:
            await self._store.write_eventually(
                lambda tx: Transcript(tx, tx.conversation(conversation).id).note(phrase, details=details)
            )
        except KnownError as error:
            log.warning("A notice was not stored: %s", error.in_english())

    async def _flush_soon(self) -> None:
        await asyncio.sleep(self._timings.flush)
        await self.flush()

    async def _write(self, batch: dict[str, list[Update]]) -> None:
        def write(tx: Tx) -> None:
            for conversation, updates in batch.items():
                apply_updates(tx, conversation, _joined(updates))

        await self._store.write_eventually(write)


def _joined(updates: list[Update]) -> list[Update]:
    """Neighbouring chunks of one message become one."""
    runs: list[tuple[Update, list[str]]] = []
    for update in updates:
        if not isinstance(update, Text):
            runs.append((update, []))
        elif runs and not update.replace and _same_message(runs[-1][0], update):
            runs[-1][1].append(update.text)
        else:
            runs.append((update, [update.text]))
    return [replace(first, text="".join(texts)) if isinstance(first, Text) else first for first, texts in runs]


def _same_message(first: Update, then: Text) -> bool:
    return isinstance(first, Text) and (first.role, first.message_id) == (then.role, then.message_id)
