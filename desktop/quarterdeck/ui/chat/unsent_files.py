"""Attachments that are not sent yet. A copy of each waits in the data folder, so that they outlive the window."""

import asyncio
import hashlib
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.system.atomic import write_atomically
from quarterdeck.ui.chat.attachments import UnsentFile, read_file
from quarterdeck.ui.disk_thread import disk_thread
from quarterdeck.ui.preferences import preferences

_KEPT_SECONDS = 30 * 86400  # their conversation may be gone, and then nobody would remove them


def _folder_of(place: str) -> Path | None:
    home = preferences().folder
    return home / "window" / "unsent" / hashlib.sha256(place.encode()).hexdigest()[:16] if home else None


async def read_unsent(place: str) -> list[UnsentFile]:
    folder = _folder_of(place)
    return await asyncio.wrap_future(disk_thread().submit(_read, folder)) if folder else []


async def keep_unsent(place: str, file: UnsentFile) -> None:
    if folder := _folder_of(place):
        await asyncio.wrap_future(disk_thread().submit(_write, folder / file.key / file.name, file.data))


def drop_unsent(place: str, files: Iterable[UnsentFile]) -> None:
    if folder := _folder_of(place):
        disk_thread().submit(_remove, [folder / file.key for file in files])


def _read(folder: Path) -> list[UnsentFile]:
    with suppress(OSError):
        _remove([each for each in folder.parent.glob("*/*") if time.time() - each.stat().st_mtime > _KEPT_SECONDS])
    files = []
    for path in sorted(folder.glob("*/*")):
        with suppress(KnownError):  # a copy that cannot be read shows no chip, so nothing is sent short
            files.append(replace(read_file(path), key=path.parent.name))
    return files


def _write(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # A draft beside the file would be read as an attachment after a crash.
        write_atomically(path, data, draft_folder=path.parent.parent)
    except OSError as error:
        raise KnownError("chat.FILE_NOT_KEPT", name=path.name, cause=error.strerror) from error


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        shutil.rmtree(path, ignore_errors=True)
        with suppress(OSError):
            path.unlink(missing_ok=True)
            path.parent.rmdir()  # only if that was the last
