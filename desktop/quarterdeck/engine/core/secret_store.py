"""Where secrets are kept: the system keyring or, where there is none, a file that only its owner can read."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Literal

from quarterdeck.engine.core.ask_keyring import ask_keyring
from quarterdeck.system.atomic import write_atomically
from quarterdeck.system.keyring_entries import read_entry, remove_entry, save_entry

Place = Literal["keyring", "file"]


class SecretStore:
    """The secrets of one kind of owner, by the owner's id. The owner remembers the place."""

    def __init__(self, home: Path, kind: str) -> None:
        self.folder = home / "secrets"
        self._kind = kind

    async def put(self, owner: str, text: str) -> Place:
        """Raises OSError."""
        if await ask_keyring(save_entry, f"{self._kind}/{owner}", text):
            await self.remove(owner, "file")
            return "keyring"
        await asyncio.to_thread(self._put_in_file, owner, text)
        return "file"

    async def get(self, owner: str, place: str | None) -> str | None:
        if place == "keyring":
            return await ask_keyring(read_entry, f"{self._kind}/{owner}")
        if place == "file":
            with suppress(OSError, ValueError):
                return await asyncio.to_thread(self._file(owner).read_text, encoding="utf-8")
        return None

    async def remove(self, owner: str, place: str | None) -> None:
        if place == "keyring":
            await ask_keyring(remove_entry, f"{self._kind}/{owner}")
        elif place:
            await asyncio.to_thread(self._file(owner).unlink, missing_ok=True)

    def _file(self, owner: str) -> Path:
        return self.folder / f"{owner}.json"

    def _put_in_file(self, owner: str, text: str) -> None:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        write_atomically(self._file(owner), text.encode(), private=True)
