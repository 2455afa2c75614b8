"""Lists and removes what a checkout holds besides its commit."""

import asyncio
import os
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from quarterdeck.repos.folders import delete_now
from quarterdeck.repos.git import git
from quarterdeck.repos.worktrees import submodules

Kind = Literal["file", "folder", "packages", "cache"]

_PACKAGES = frozenset({"node_modules", ".venv", ".tox", ".nox", ".pixi", ".bundle"})
# Their tools notice a changed source. Build output such as `dist` or `.next` is used as it is found, so it is no cache.
_CACHES = frozenset({
    "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".turbo", ".parcel-cache", ".eslintcache",
    ".gradle", ".zig-cache", ".ccache",
})  # fmt: skip
FOLDER = "folder"


@dataclass(frozen=True)
class Untracked:
    """A file or a folder that git does not track, ignored or not. Packages and caches are not looked into."""

    path: str
    kind: Kind
    nested: bool  # its parent is untracked too


def stamp(path: Path) -> str:
    """Changes when the file does. Empty if there is none."""
    try:
        found = path.lstat()
    except OSError:
        return ""
    return FOLDER if stat.S_ISDIR(found.st_mode) else f"{found.st_mode} {found.st_size} {found.st_mtime_ns}"


def _kind(path: Path) -> Kind:
    if path.is_symlink():
        return "file"
    if path.name in _PACKAGES or os.path.exists(path / "pyvenv.cfg"):
        return "packages"
    if path.name in _CACHES or os.path.exists(path / "CACHEDIR.TAG"):
        return "cache"
    return "folder" if path.is_dir() else "file"


def _walk(checkout: Path, paths: Iterable[str], *, nested: bool) -> Iterator[Untracked]:
    for path in paths:
        kind = _kind(checkout / path)
        if kind == "folder":
            yield from _walk(checkout, (f"{path}/{name}" for name in os.listdir(checkout / path)), nested=True)
        yield Untracked(path, kind, nested)


async def filled_submodules(checkout: Path) -> list[str]:
    """At any depth."""
    found = []
    for path in (await submodules(checkout)).values():
        if await asyncio.to_thread((checkout / path / ".git").exists):
            found += [path, *(f"{path}/{inner}" for inner in await filled_submodules(checkout / path))]
    return found


async def list_untracked(checkout: Path) -> list[Untracked]:
    """Each folder comes after what it holds."""
    tops = []
    for inner in ["", *await filled_submodules(checkout)]:
        listed = await git(checkout / inner, "ls-files", "-z", "--others", "--directory")
        tops += [Path(inner, path).as_posix() for path in listed.items]
    return await asyncio.to_thread(lambda: list(_walk(checkout, tops, nested=False)))


def remove_untracked(checkout: Path, unwanted: Iterable[Untracked]) -> None:
    """A folder stays if it holds something that is wanted."""
    for each in unwanted:
        path = checkout / each.path
        if each.kind != "folder" or not any(path.iterdir()):
            delete_now(path)
