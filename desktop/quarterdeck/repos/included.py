"""`.worktreeinclude`: untracked files, such as `.env`, that each worktree gets a copy of and no commit may hold."""

import asyncio
import hashlib
import json
import os
import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from quarterdeck.repos.git import git
from quarterdeck.repos.layout import git_folder
from quarterdeck.system.decoding import read_text

_RECORD = "quarterdeck-included"  # in the worktree's git folder: each copy's path and digest


def digest(path: Path) -> str:
    if path.is_symlink():
        return os.readlink(path)
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def included_files(git_dir: Path) -> dict[str, str]:
    record = git_dir / _RECORD
    return dict(json.loads(record.read_text())) if record.exists() else {}


def _copy(repository: Path, folder: Path, git_dir: Path, paths: list[str]) -> None:
    copied = {}
    top = folder.resolve()
    for path in paths:
        source = repository / path
        target = folder / path
        if os.path.lexists(target) or not target.resolve().is_relative_to(top):
            continue
        if source.is_file() or source.is_symlink():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source, target, follow_symlinks=source.is_file())
            copied[path] = digest(target)
    (git_dir / _RECORD).write_text(json.dumps(copied))


async def _to_include(repository: Path) -> list[str]:
    listing = repository / ".worktreeinclude"
    if not await asyncio.to_thread(listing.is_file):
        return []
    with TemporaryDirectory() as scratch:
        patterns = Path(scratch, "patterns")  # git reads only UTF-8
        await asyncio.to_thread(lambda: patterns.write_bytes(read_text(listing).encode()))
        return (await git(repository, "ls-files", "-z", "--others", "--ignored", f"--exclude-from={patterns}")).items


async def copy_included(repository: Path, folder: Path) -> None:
    paths = await _to_include(repository)
    await asyncio.to_thread(_copy, repository, folder, await git_folder(folder), paths)


async def included_digest(repository: Path) -> str:
    """Of the names and contents of all that a new checkout would be given now."""
    paths = await _to_include(repository)

    def read() -> str:
        found = {}
        for path in paths:
            source = repository / path
            with suppress(OSError):  # it has just gone, or is a nested repository, which is not copied
                found[path] = digest(source.resolve() if source.is_file() else source)
        return hashlib.sha256(json.dumps(found).encode()).hexdigest()

    return await asyncio.to_thread(read)
