"""Settings that belong to one machine: a JSON file beside the database, in no backup."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import ValidationError

from quarterdeck.domain.base import Model
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import ListChanged
from quarterdeck.store.store import Store
from quarterdeck.system.atomic import write_atomically

log = logging.getLogger(__name__)

Record = TypeVar("Record", bound=Model)


class LocalFile(Generic[Record]):
    """Reads and changes one such file, and tells the clients that the list `list_name` has changed."""

    def __init__(self, store: Store, path: Path, defaults: Record, list_name: str) -> None:
        self.saved = defaults
        self.path = path
        self.is_damaged = False
        self._store = store
        self._list_name = list_name
        self._lock = asyncio.Lock()

    def not_saved(self, error: OSError) -> KnownError:
        raise NotImplementedError

    async def load(self) -> None:
        """With a missing or damaged file, the defaults stay."""
        try:
            self.saved = self.saved.model_validate_json(await asyncio.to_thread(self.path.read_bytes))
        except FileNotFoundError:
            pass
        except (OSError, ValidationError):
            self.is_damaged = True
            log.warning("%s could not be read", self.path)

    @asynccontextmanager
    async def changing(self) -> AsyncIterator[Record]:
        """The change takes effect once it is on disk."""
        async with self._lock:
            changed = self.saved.model_copy(deep=True)
            yield changed
            try:
                await asyncio.to_thread(write_atomically, self.path, changed.model_dump_json().encode(), private=True)
            except OSError as error:
                raise self.not_saved(error) from error
            self.saved = changed
            self.is_damaged = False
        await self.announce()

    async def announce(self) -> None:
        with suppress(KnownError):  # on a full disk the change stands, and clients learn of it when they next ask
            await self._store.write(lambda tx: tx.emit(ListChanged(name=self._list_name)))
