"""Files that `setup` and `check` leave behind. Until somebody edits one, it is neither work to commit nor a loss."""

import asyncio
import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from quarterdeck.repos.git import git
from quarterdeck.repos.included import digest
from quarterdeck.repos.layout import git_folder
from quarterdeck.repos.tree_entries import SYMLINK, Entry
from quarterdeck.system.atomic import write_atomically

# Names that only tools write to. `build` and `dist` are absent on purpose: people keep things there.
_CACHES = frozenset({
    "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".venv", ".coverage",
    "node_modules", ".next", ".nuxt", ".turbo", ".parcel-cache", ".eslintcache", ".gradle", ".DS_Store",
})  # fmt: skip
_RECORD = "quarterdeck-made"  # in the worktree's git folder
_BEFORE = "quarterdeck-before"  # beside it, while a command runs
_REWRITTEN = "quarterdeck-rewritten"  # tracked files that a command changed, each with its digest
_EDITED = "quarterdeck-edited"  # tracked files that somebody had changed, while a command runs

Stamps = dict[str, str]  # by path: its size, its time and the path again


def is_cache(path: Path) -> bool:
    return path.name in _CACHES or path.suffix in (".pyc", ".egg-info") or os.path.exists(path / "CACHEDIR.TAG")


def in_cache(path: str) -> bool:
    """By the names in a path of git's, without a look at the disk."""
    return not _CACHES.isdisjoint(path.split("/"))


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


def count_as_by_products(folder: Path, git_dir: Path, paths: list[str]) -> None:
    stamps = recorded(git_dir) | set(_stamps(folder, paths).values())
    write_atomically(git_dir / _RECORD, os.fsencode("\0".join(stamps)))


def without_by_products(folder: Path, git_dir: Path, paths: list[str]) -> list[str]:
    made = recorded(git_dir)
    stamps = _stamps(folder, paths) if made else {}
    return [path for path in paths if stamps.get(path) not in made and "__pycache__/" not in path]


def _content(path: Path) -> str:
    return digest(path) if path.is_file() or path.is_symlink() else ""


def rewritten_files(folder: Path, git_dir: Path) -> set[str]:
    """Tracked files that are still as a command left them. By content, since a worker may run `setup` again."""
    record = git_dir / _REWRITTEN
    digests: dict[str, str] = json.loads(record.read_bytes() or b"{}") if record.exists() else {}
    return {path for path, was in digests.items() if _content(folder / path) == was}


def not_work(folder: Path, git_dir: Path, entries: list[Entry]) -> list[Entry]:
    """The changes that nobody made on purpose."""
    rewritten = rewritten_files(folder, git_dir)
    added = [entry.path for entry in entries if entry.is_added]
    made = set(added) - set(without_by_products(folder, git_dir, added))
    renormalises = any(entry.path.endswith(".gitattributes") for entry in entries)
    return [
        entry
        for entry in entries
        if entry.path in rewritten
        or entry.path in made
        or _links_to_dependencies(folder, entry)
        or (not renormalises and _is_as_checked_out(folder, entry))
    ]


def _links_to_dependencies(folder: Path, entry: Entry) -> bool:
    """The pattern `node_modules/` ignores a folder, but not a link to one."""
    link = folder / entry.path
    if not (entry.is_added and entry.new_mode == SYMLINK and is_cache(link)):
        return False
    return not Path(os.path.realpath(link)).is_relative_to(folder.resolve())


def _is_as_checked_out(folder: Path, entry: Entry) -> bool:
    """A file that was committed against its attributes, say with CRLF, shows as changed in every checkout."""
    file = folder / entry.path
    if entry.old_mode != entry.new_mode or file.is_symlink() or not file.is_file():
        return False
    blob = hashlib.new("sha1" if len(entry.old) == 40 else "sha256", b"blob %d\0" % file.stat().st_size)
    with file.open("rb") as content:
        return hashlib.file_digest(content, lambda: blob).hexdigest() == entry.old


async def _changed_tracked(folder: Path) -> list[str]:
    options = ("--porcelain=v1", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules")
    return [item[3:] for item in (await git(folder, "status", *options)).items]


async def _expect_rewrites(folder: Path, git_dir: Path) -> None:
    edited = set(await _changed_tracked(folder)) - await asyncio.to_thread(rewritten_files, folder, git_dir)
    await asyncio.to_thread(write_atomically, git_dir / _EDITED, json.dumps(sorted(edited)).encode())


async def _note_rewrites(folder: Path, git_dir: Path) -> None:
    changed = await _changed_tracked(folder)

    def note() -> None:
        record = git_dir / _EDITED
        if record.exists() and (saved := record.read_bytes()):
            digests = {path: _content(folder / path) for path in set(changed) - set(json.loads(saved))}
            write_atomically(git_dir / _REWRITTEN, json.dumps(digests).encode())
        record.unlink(missing_ok=True)

    await asyncio.to_thread(note)


async def expect_by_products(folder: Path) -> None:
    """Call it before a command. What is there now goes on disk, since the engine may not live to see the end."""
    await _expect_rewrites(folder, await git_folder(folder))
    before = json.dumps(await loose_files(folder)).encode()
    await asyncio.to_thread(write_atomically, await git_folder(folder) / _BEFORE, before)


async def note_by_products(folder: Path) -> None:
    """Call it after the command, or after a crash that may have cut one short."""
    git_dir = await git_folder(folder)
    if not await asyncio.to_thread((git_dir / _BEFORE).exists):
        return
    await _note_rewrites(folder, git_dir)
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
