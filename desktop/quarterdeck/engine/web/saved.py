"""What is kept about the web client.

It is a file beside the database, and in no backup: a restore must not bring a revoked device back.
"""

from quarterdeck.domain.base import Model, Phrase
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.web import LIST_NAME, Device, WebSettings
from quarterdeck.engine.core.local_file import LocalFile
from quarterdeck.store.store import Store


class SavedWeb(Model):
    enabled: bool = False
    account: str = ""  # of the person who started it
    settings: WebSettings = WebSettings()
    devices: dict[str, Device] = {}  # by the hash of their credential


class WebFile(LocalFile[SavedWeb]):
    """`web.json`. While it is damaged, the web client is off and no device is paired."""

    def __init__(self, store: Store) -> None:
        super().__init__(store, store.home / "web.json", SavedWeb(), LIST_NAME)

    @property
    def problem(self) -> Phrase | None:
        return Phrase.of("web.FILE_DAMAGED", path=self.path) if self.is_damaged else None

    def not_saved(self, error: OSError) -> KnownError:
        return KnownError("web.NOT_SAVED", path=self.path, cause=error.strerror)
