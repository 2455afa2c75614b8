"""Content filters, such as git-crypt and Git LFS, which store a file differently from how it is checked out."""

import asyncio
import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.repos.git import git, nul_separated
from quarterdeck.repos.layout import common_folder, git_folder
from quarterdeck.repos.wording import name_some

# Git skips a filter that is not configured. For these, that would commit a secret in the clear or a huge file whole.
_SET_UP_WITH = {"git-crypt": "git-crypt unlock", "lfs": "git lfs install"}
_NAMED_KEY = re.compile(r"git-crypt-[\w-]+")  # the filter of `git-crypt init --key-name`
_KEYS = "git-crypt"
_READ_SECONDS = 20


async def share_keys(repository: Path, git_dir: Path) -> None:
    """git-crypt looks for its keys in each worktree's own git folder."""
    places = [await git_folder(repository) / _KEYS, await common_folder(repository) / _KEYS]
    await asyncio.to_thread(_link_keys, places, git_dir / _KEYS)


def _link_keys(places: list[Path], link: Path) -> None:
    keys = next((place for place in places if place.is_dir()), None)
    if keys is None or os.path.lexists(link):
        return
    if os.name == "nt":  # links need a privilege there
        shutil.copytree(keys, link)
    else:  # so that `git-crypt lock` leaves no key behind
        link.symlink_to(os.path.relpath(keys, link.parent))


async def filters_of(folder: Path, paths: Iterable[str]) -> dict[str, str]:
    """The filter's name, for each path that has one."""
    items = (await git(folder, "check-attr", "-z", "--stdin", "filter", stdin=nul_separated(paths))).items
    pairs = zip(items[::3], items[2::3], strict=True)
    return {path: name for path, name in pairs if name not in ("unspecified", "unset", "set")}


async def require_filters(folder: Path, paths: list[str]) -> None:
    """Raises if committing these changed files would store them without the filter that they need."""
    filters = await filters_of(folder, paths) if paths else {}
    named_keys = {name: _SET_UP_WITH["git-crypt"] for name in filters.values() if _NAMED_KEY.fullmatch(name)}
    for name, command in (_SET_UP_WITH | named_keys).items():
        files = [path for path, used in filters.items() if used == name]
        if files and not await _is_configured(folder, name):
            raise KnownError("repositories.FILTER_NOT_SET_UP", files=name_some(files), filter=name, command=command)


async def _is_configured(folder: Path, name: str) -> bool:
    return (await git(folder, "config", "--get-regexp", rf"^filter\.{name}\.(clean|process)$", ".", ok=(0, 1))).ok


async def checked_out(folder: Path, path: str, blob: str, limit: int) -> bytes | None:
    """The blob as a checkout would hold it. None if it is longer than `limit`."""
    output = await git(folder, "cat-file", "--filters", f"--path={path}", blob, limit=limit, seconds=_READ_SECONDS)
    return None if output.cut else output.data


async def push_large_files(repository: Path, remote: str, commit: str) -> None:
    """Uploads the commit's LFS objects. The hook that would do it is absent from a clone that Quarterdeck made."""
    objects = await common_folder(repository) / "lfs" / "objects"
    if await asyncio.to_thread(lambda: any(objects.glob("*/*/*"))):
        await git(repository, "lfs", "push", remote, commit)
