"""What is kept about notifications. It belongs to this machine, so it is a file beside the database, in no backup."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from pydantic import ValidationError

from quarterdeck.domain.base import Model
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import ListChanged
from quarterdeck.domain.notifications import LIST_NAME, Destination
from quarterdeck.store.store import Store
from quarterdeck.system.atomic import write_atomically

log = logging.getLogger(__name__)


class Saved(Model):
    destinations: dict[str, Destination] = {}  # by id
    keep_awake: bool = False
    private_key: str = ""  # signs Web Push; of no use without a subscription, which is kept as a secret
    public_key: str = ""


class NotificationsFile:
    """Reads and changes `notifications.json`, and tells the clients."""

    def __init__(self, store: Store) -> None:
        self.saved = Saved()
        self._store = store
        self._path = store.home / "notifications.json"
        self._lock = asyncio.Lock()

    async def load(self) -> None:
        try:
            self.saved = Saved.model_validate_json(await asyncio.to_thread(self._path.read_bytes))
        except FileNotFoundError:
            pass
        except (OSError, ValidationError):
            log.warning("%s could not be read, so no notifications are sent", self._path)

    @asynccontextmanager
    async def changing(self) -> AsyncIterator[Saved]:
        """The change takes effect once it is on disk."""
        async with self._lock:
            changed = self.saved.model_copy(deep=True)
            yield changed
            try:
                await asyncio.to_thread(write_atomically, self._path, changed.model_dump_json().encode(), private=True)
            except OSError as error:
                raise KnownError("notify.NOT_SAVED", path=self._path, cause=error.strerror) from error
            self.saved = changed
        await self.announce()

    async def announce(self) -> None:
        with suppress(KnownError):  # on a full disk, clients learn of it when they next ask
            await self._store.write(lambda tx: tx.emit(ListChanged(name=LIST_NAME)))
