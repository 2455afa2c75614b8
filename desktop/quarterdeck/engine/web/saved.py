"""What is kept about the web client.

It is a file beside the database, and in no backup: a restore must not bring a revoked device back.
"""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from pydantic import ValidationError

from quarterdeck.domain.base import Model, Phrase
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import ListChanged
from quarterdeck.domain.web import LIST_NAME, Device, WebSettings
from quarterdeck.store.store import Store
from quarterdeck.system.atomic import write_atomically

log = logging.getLogger(__name__)


class SavedWeb(Model):
    enabled: bool = False
    account: str = ""  # of the person who started it
    settings: WebSettings = WebSettings()
    devices: dict[str, Device] = {}  # by the hash of their credential


class WebFile:
    """Reads and changes `web.json`, and tells the clients."""

    def __init__(self, store: Store) -> None:
        self.saved = SavedWeb()
        self.problem: Phrase | None = None
        self._store = store
        self._path = store.home / "web.json"
        self._lock = asyncio.Lock()

    async def load(self) -> None:
        """With a damaged file the web client is off, and no device is paired."""
        try:
            self.saved = SavedWeb.model_validate_json(await asyncio.to_thread(self._path.read_bytes))
        except FileNotFoundError:
            pass
        except (OSError, ValidationError):
            self.problem = Phrase.of("web.FILE_DAMAGED", path=self._path)
            log.warning("%s could not be read", self._path)

    @asynccontextmanager
    async def changing(self) -> AsyncIterator[SavedWeb]:
        """The change takes effect once it is on disk."""
        async with self._lock:
            changed = self.saved.model_copy(deep=True)
            yield changed
            try:
                await asyncio.to_thread(write_atomically, self._path, changed.model_dump_json().encode(), private=True)
            except OSError as error:
                raise KnownError("web.NOT_SAVED", path=self._path, cause=error.strerror) from error
            self.saved = changed
            self.problem = None
        await self.announce()

    async def announce(self) -> None:
        with suppress(KnownError):  # on a full disk the change stands, and clients learn of it when they next ask
            await self._store.write(lambda tx: tx.emit(ListChanged(name=LIST_NAME)))
