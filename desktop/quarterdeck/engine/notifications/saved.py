"""What is kept about notifications. It belongs to this machine, so it is a file beside the database, in no backup."""

from quarterdeck.domain.base import Model
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.notifications import LIST_NAME, Destination
from quarterdeck.engine.core.local_file import LocalFile
from quarterdeck.store.store import Store


class Saved(Model):
    destinations: dict[str, Destination] = {}  # by id
    keep_awake: bool = False
    private_key: str = ""  # signs Web Push; of no use without a subscription, which is kept as a secret
    public_key: str = ""


class NotificationsFile(LocalFile[Saved]):
    """`notifications.json`. While it is damaged, no notifications are sent."""

    def __init__(self, store: Store) -> None:
        super().__init__(store, store.home / "notifications.json", Saved(), LIST_NAME)

    def not_saved(self, error: OSError) -> KnownError:
        return KnownError("notify.NOT_SAVED", path=self.path, cause=error.strerror)
