"""Where secrets are kept: the system keyring or, where there is none, a file that only its owner can read."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeVar

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.triggers import TriggerSecrets
from quarterdeck.system.atomic import write_atomically

T = TypeVar("T")
Place = Literal["keyring", "file"]

_SERVICE = "quarterdeck"
_UNLOCK_SECONDS = 60  # a locked keyring asks the person


class Vault:
    """Saves and reads triggers' secrets."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "secrets"

    async def put(self, trigger: str, secrets: TriggerSecrets) -> Place:
        text = secrets.model_dump_json()
        if await _ask_keyring(lambda: _put_in_keyring(trigger, text)):
            await self.remove(trigger, "file")
            return "keyring"
        try:
            await asyncio.to_thread(self._put_in_file, trigger, text)
        except OSError as error:
            raise KnownError("triggers.SECRETS_NOT_SAVED", path=self._folder, cause=error.strerror) from error
        return "file"

    async def get(self, trigger: str, place: Place | None) -> TriggerSecrets:
        with suppress(OSError, ValueError):
            if place == "file":
                return TriggerSecrets.model_validate_json(await asyncio.to_thread(self._file(trigger).read_bytes))
            if place and (text := await _ask_keyring(lambda: _get_from_keyring(trigger))):
                return TriggerSecrets.model_validate_json(text)
        raise KnownError("triggers.SECRETS_UNREADABLE")

    async def remove(self, trigger: str, place: Place | None) -> None:
        if place == "keyring":
            await _ask_keyring(lambda: _remove_from_keyring(trigger))
        elif place:
            await asyncio.to_thread(self._file(trigger).unlink, missing_ok=True)

    def _file(self, trigger: str) -> Path:
        return self._folder / f"{trigger}.json"

    def _put_in_file(self, trigger: str, text: str) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        write_atomically(self._file(trigger), text.encode(), private=True)


async def _ask_keyring(call: Callable[[], T]) -> T | None:
    try:
        return await asyncio.wait_for(asyncio.to_thread(call), _UNLOCK_SECONDS)
    except Exception:  # each backend fails in its own way
        return None


def _put_in_keyring(trigger: str, text: str) -> bool:
    import keyring

    keyring.set_password(_SERVICE, f"trigger/{trigger}", text)
    return _get_from_keyring(trigger) == text  # a keyring that is switched off takes anything and keeps nothing


def _get_from_keyring(trigger: str) -> str | None:
    import keyring

    return keyring.get_password(_SERVICE, f"trigger/{trigger}")


def _remove_from_keyring(trigger: str) -> None:
    import keyring

    keyring.delete_password(_SERVICE, f"trigger/{trigger}")
