"""Files that `setup` and `check` leave behind. Until somebody edits one, it is neither work to commit nor a loss."""

import asyncio
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from quarterdeck.repos.git import git
from quarterdeck.repos.layout import git_folder
from quarterdeck.system.atomic import write_atomically

# Names that only tools write to. `build` and `dist` are absent on purpose: people keep things there.
_CACHES = frozenset({
    "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".venv", ".coverage",
    "node_modules", ".next", ".nuxt", ".turbo", ".parcel-cache", ".eslintcache", ".gradle", ".DS_Store",
})  # fmt: skip
_RECORD = "quarterdeck-made"  # in the worktree's git folder
_BEFORE = "quarterdeck-before"  # beside it, while a command runs

Stamps = dict[str, str]  # by path: its size, its time and the path again


def is_cache(path: Path) -> bool:
    return path.name in _CACHES or path.suffix in (".pyc", ".egg-info") or os.path.exists(path / "CACHEDIR.TAG")


def _stamps(folder: Path, paths: Iterable[str]) -> Stamps:
    found = {}
    for path in paths:
        with suppress(FileNotFoundError):
            stat = (folder / path).lstat()
            found[path] = f"{stat.st_size} {stat.st_mtime_ns} {path}"
    return found


def _outside_caches(folder: Path, ignored: Iterable[str]) -> list[str]:
    files = []
    for top in (folder / path for path in ignored if not is_cache(folder / path)):
        if top.is_symlink() or not top.is_dir():
            files.append(top)
            continue
        for parent, folders, names in os.walk(top):
            folders[:] = [name for name in folders if not is_cache(Path(parent, name))]
            files += [Path(parent, name) for name in names if not is_cache(Path(parent, name))]
    return [path.relative_to(folder).as_posix() for path in files]


async def loose_files(folder: Path, *, untracked_too: bool = True) -> Stamps:
    """The ignored files outside caches, and the untracked ones."""
    options = ("--porcelain=v1", "-z", "--no-renames", "--ignored=matching", "--untracked-files=all")
    status = (await git(folder, "status", *options)).items
    ignored = [item[3:] for item in status if item.startswith("!!")]
    untracked = [item[3:] for item in status if item.startswith("??") and untracked_too]
    return await asyncio.to_thread(lambda: _stamps(folder, [*_outside_caches(folder, ignored), *untracked]))


def recorded(git_dir: Path) -> set[str]:
    record = git_dir / _RECORD
    return set(os.fsdecode(record.read_bytes()).split("\0")) if record.exists() else set()


def without_by_products(folder: Path, git_dir: Path, paths: list[str]) -> list[str]:
    made = recorded(git_dir)
    stamps = _stamps(folder, paths) if made else {}
    return [path for path in paths if stamps.get(path) not in made and "__pycache__/" not in path]


async def expect_by_products(folder: Path) -> None:
    """Call it before a command. What is there now goes on disk, since the engine may not live to see the end."""
    before = json.dumps(await loose_files(folder)).encode()
    await asyncio.to_thread(write_atomically, await git_folder(folder) / _BEFORE, before)


async def note_by_products(folder: Path) -> None:
    """Call it after the command, or after a crash that may have cut one short."""
    git_dir = await git_folder(folder)
    if not await asyncio.to_thread((git_dir / _BEFORE).exists):
        return
    after = await loose_files(folder)

    def note() -> None:
        saved = (git_dir / _BEFORE).read_bytes()
        before: Stamps = json.loads(saved) if saved else after  # a power cut may have left it empty
        if after != before:
            made = recorded(git_dir)
            ours = [stamp for path, stamp in after.items() if path not in before or before[path] in made]
            write_atomically(git_dir / _RECORD, os.fsencode("\0".join(ours)))
        (git_dir / _BEFORE).unlink()

    await asyncio.to_thread(note)
