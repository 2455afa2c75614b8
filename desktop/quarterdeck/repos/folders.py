"""Deletes and measures folders, off the event loop and without following links."""

import asyncio
import os
import shutil
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from quarterdeck.domain.errors import KnownError

T = TypeVar("T")

_SET_ASIDE = "undeletable"


async def in_thread_to_the_end(work: Callable[[], T]) -> T:
    """A thread cannot be stopped, so a cancelled caller waits for it before somebody else is given its folder."""
    running = asyncio.ensure_future(asyncio.to_thread(work))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        await asyncio.gather(running, return_exceptions=True)
        raise


def delete_now(folder: Path) -> None:
    if folder.is_symlink() or folder.is_file():
        folder.unlink()
        return
    shutil.rmtree(folder, ignore_errors=True)
    if not folder.exists():
        return
    folder.chmod(stat.S_IRWXU)  # package caches, and git's objects on Windows, are read-only
    for parent, folders, files in os.walk(folder):
        for name in [*folders, *(files if os.name == "nt" else ())]:
            if not (path := Path(parent, name)).is_symlink():
                path.chmod(stat.S_IRWXU)
    shutil.rmtree(folder)


async def delete_folder(folder: Path) -> None:
    try:
        await in_thread_to_the_end(lambda: delete_now(folder))
    except OSError as error:
        raise KnownError("repos.CANNOT_DELETE", folder=folder, cause=error) from error


async def delete_or_set_aside(folder: Path) -> None:
    """Frees the name even if files of another user stay, as a command that ran in Docker leaves them."""
    try:
        await delete_folder(folder)
    except KnownError:
        await asyncio.to_thread(folder.rename, folder.with_name(f"{_SET_ASIDE}-{time.time_ns()}"))


async def folders_set_aside(parent: Path) -> list[Path]:
    return await asyncio.to_thread(lambda: sorted(parent.glob(f"{_SET_ASIDE}-*")))


async def delete_set_aside(parent: Path) -> None:
    """Tries again, since their owner may have changed."""
    for folder in await folders_set_aside(parent):
        with suppress(KnownError):
            await delete_folder(folder)


def _size(folder: Path) -> int:
    total = 0
    for parent, _, files in os.walk(folder):
        for name in files:
            with suppress(OSError):  # a running worker's files come and go
                total += os.lstat(os.path.join(parent, name)).st_size
    return total


async def folder_size(folder: Path) -> int:
    return await asyncio.to_thread(_size, folder)
