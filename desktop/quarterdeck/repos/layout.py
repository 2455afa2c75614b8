"""Finds the folders in which git keeps a checkout's state, and the markers of an unfinished operation."""

import asyncio
import os
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.repos.git import git


def git_folders(folder: Path) -> tuple[Path, Path]:
    """Read as gitrepository-layout(5) describes: they are needed so often that asking git would double its runs."""
    own = folder / ".git"
    try:
        if own.is_file():
            own = folder / os.fsdecode(own.read_bytes()).removeprefix("gitdir: ").rstrip("\r\n")
        (own / "HEAD").lstat()
        pointer = own / "commondir"
        common = own / os.fsdecode(pointer.read_bytes()).rstrip("\r\n") if pointer.exists() else own
    except (OSError, ValueError) as error:
        raise KnownError("repos.REPOSITORY_GONE", folder=folder, cause=f"{error}.") from error
    return own.resolve(), common.resolve()


async def git_folder(folder: Path) -> Path:
    """Where this checkout's index and HEAD are."""
    return (await asyncio.to_thread(git_folders, folder))[0]


async def common_folder(folder: Path) -> Path:
    """Where the objects and refs that all its worktrees share are."""
    return (await asyncio.to_thread(git_folders, folder))[1]


async def markers_left(folder: Path, *names: str) -> list[str]:
    """Of what git leaves during a merge, a cherry-pick or the like. The reftable format keeps some as refs."""

    def look() -> tuple[set[str], bool]:
        git_dir = git_folders(folder)[0]
        return {name for name in names if (git_dir / name).exists()}, (git_dir / "reftable").is_dir()

    async def is_ref(name: str) -> bool:
        return name.isupper() and (await git(folder, "show-ref", "--exists", name, ok=None)).ok

    files, in_tables = await asyncio.to_thread(look)
    return [name for name in names if name in files or (in_tables and await is_ref(name))]
