"""`.worktreeinclude`: untracked files, such as `.env`, that each worktree gets a copy of and no commit may hold."""

import asyncio
import hashlib
import json
import os
import shutil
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


async def copy_included(repository: Path, folder: Path) -> None:
    listing = repository / ".worktreeinclude"
    if not await asyncio.to_thread(listing.is_file):
        return
    git_dir = await git_folder(folder)
    with TemporaryDirectory(dir=git_dir) as scratch:
        patterns = Path(scratch, "patterns")  # git reads only UTF-8
        await asyncio.to_thread(lambda: patterns.write_bytes(read_text(listing).encode()))
        found = await git(repository, "ls-files", "-z", "--others", "--ignored", f"--exclude-from={patterns}")
    await asyncio.to_thread(_copy, repository, folder, git_dir, found.items)
