"""Triggers' secrets."""

from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.triggers import TriggerSecrets
from quarterdeck.engine.core.secret_store import Place, SecretStore


class Vault:
    """Saves and reads triggers' secrets."""

    def __init__(self, home: Path) -> None:
        self._store = SecretStore(home, "trigger")

    async def put(self, trigger: str, secrets: TriggerSecrets) -> Place:
        try:
            return await self._store.put(trigger, secrets.model_dump_json())
        except OSError as error:
            raise KnownError("triggers.SECRETS_NOT_SAVED", path=self._store.folder, cause=error.strerror) from error

    async def get(self, trigger: str, place: Place | None) -> TriggerSecrets:
        try:
            return TriggerSecrets.model_validate_json(await self._store.get(trigger, place) or "")
        except ValueError:
            raise KnownError("triggers.SECRETS_UNREADABLE") from None

    async def remove(self, trigger: str, place: Place | None) -> None:
        await self._store.remove(trigger, place)
