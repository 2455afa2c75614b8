"""Where secrets are kept: the system keyring or, where there is none, a file that only its owner can read."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Literal

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.triggers import TriggerSecrets
from quarterdeck.engine.core.ask_keyring import ask_keyring
from quarterdeck.system.atomic import write_atomically
from quarterdeck.system.keyring_entries import read_entry, remove_entry, save_entry

Place = Literal["keyring", "file"]


class Vault:
    """Saves and reads triggers' secrets."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "secrets"

    async def put(self, trigger: str, secrets: TriggerSecrets) -> Place:
        text = secrets.model_dump_json()
        if await ask_keyring(save_entry, f"trigger/{trigger}", text):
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
            if place and (text := await ask_keyring(read_entry, f"trigger/{trigger}")):
                return TriggerSecrets.model_validate_json(text)
        raise KnownError("triggers.SECRETS_UNREADABLE")

    async def remove(self, trigger: str, place: Place | None) -> None:
        if place == "keyring":
            await ask_keyring(remove_entry, f"trigger/{trigger}")
        elif place:
            await asyncio.to_thread(self._file(trigger).unlink, missing_ok=True)

    def _file(self, trigger: str) -> Path:
        return self._folder / f"{trigger}.json"

    def _put_in_file(self, trigger: str, text: str) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        write_atomically(self._file(trigger), text.encode(), private=True)
