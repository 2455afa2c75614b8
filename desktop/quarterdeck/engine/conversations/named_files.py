"""Reads a file that was named in a conversation, from the folder where its agent works."""

import asyncio
from pathlib import Path

from quarterdeck.domain.callers import Caller
from quarterdeck.domain.diffs import TaskFile
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.limits import MB
from quarterdeck.engine.core.lookup import find_conversation
from quarterdeck.repos.diffs import HUGE_FILE_BYTES
from quarterdeck.repos.git import git
from quarterdeck.repos.reading import text_of
from quarterdeck.store.store import Store


async def read_named_file(store: Store, caller: Caller, conversation: str, path: str) -> TaskFile:
    if not caller.is_person:
        raise KnownError("tasks.PERSON_ONLY")
    row = await store.read(lambda tx: find_conversation(tx, conversation))
    if row.folder is None or "\0" in path:
        raise KnownError("reading.NOT_IN_FOLDER", path=path)
    folder = Path(row.folder)
    if not await asyncio.to_thread((folder / path).exists) and not Path(path).is_absolute():
        path = await _only_file_ending_in(folder, path) or path
    return await asyncio.to_thread(_read_within, folder, path)


async def _only_file_ending_in(folder: Path, path: str) -> str | None:
    """Agents often give a file's name without its folders."""
    listed = await git(folder, "ls-files", "-z", ok=None, search_upwards=True)
    found = [each for each in listed.items if each.endswith(f"/{path}")]
    return found[0] if len(found) == 1 else None


def _read_within(folder: Path, path: str) -> TaskFile:
    try:
        top = folder.resolve()
        file = (top / path).resolve()
        if not file.is_relative_to(top) or not file.is_file():
            raise KnownError("reading.NOT_IN_FOLDER", path=path)
        if file.stat().st_size > HUGE_FILE_BYTES:
            raise KnownError("reviews.FILE_TOO_LARGE", path=path, limit=HUGE_FILE_BYTES // MB)
        return TaskFile(path=file.relative_to(top).as_posix(), text=text_of(file.read_bytes(), path))
    except (OSError, RuntimeError) as error:
        raise KnownError("reading.NOT_IN_FOLDER", path=path) from error
