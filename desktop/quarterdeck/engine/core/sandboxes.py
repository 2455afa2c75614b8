"""What each of a project's folders is confined to."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.projects import listed
from quarterdeck.repos.layout import git_folders
from quarterdeck.store.store import Store
from quarterdeck.store.tables.projects import ProjectRow
from quarterdeck.store.transaction import Tx
from quarterdeck.system.sandbox.spec import Sandbox

_AREAS = ("worktrees", "checks", "projects")  # in the data folder; each has a folder for every project


def sandbox_folder(home: Path, project: str) -> Path:
    return home / "sandboxes" / project


def sandbox_for(home: Path, project: ProjectRow, projects: list[ProjectRow], folder: Path) -> Sandbox:
    """For a program that works in `folder`, whatever the setting says. Blocks."""
    own = [Path(repository.path) for repository in project.repositories]
    common = []
    for checkout in own:
        with suppress(KnownError):  # the repository is gone, which others report
            common.append(git_folders(checkout)[1])
    others = [Path(repository.path) for each in projects for repository in each.repositories]
    others += [worktree for each in common for worktree in _worktrees(each) if not worktree.is_relative_to(home)]
    coordinators = home / "projects" / project.id / "desk"
    is_coordinator = folder.is_relative_to(coordinators)
    top = coordinators if is_coordinator else _top(home, folder)
    git_folder = None
    if folder.is_relative_to(home / "checks"):  # a worker's must stay current, as the engine commits
        with suppress(KnownError):
            git_folder = git_folders(top)[0]
    rules = project.rules
    return Sandbox(
        folder=top,
        git_folder=git_folder,
        writable=not is_coordinator,
        data_folder=home,
        project_folder=sandbox_folder(home, project.id),
        repositories=(*own, *common, *(objects for each in common for objects in _alternates(each))),
        hidden=tuple(each for each in others if each not in own),
        read=tuple(map(Path, listed(rules.sandbox_read))),
        write=tuple(map(Path, listed(rules.sandbox_write))),
        variables=tuple(listed(rules.sandbox_variables)),
    )


async def sandbox_of_worktree(store: Store, folder: Path) -> Sandbox | None:
    """For our own git. None where no confined program can write."""
    area, project, *_ = (*folder.relative_to(store.home).parts, "", "")
    if area not in _AREAS:
        return None
    projects = await store.read(lambda tx: tx.all(ProjectRow) if _has_sandbox(tx, project) else [])
    owner = next((each for each in projects if each.id == project), None)
    if owner is None:
        return None
    sandbox = await asyncio.to_thread(sandbox_for, store.home, owner, projects, folder)
    return sandbox if sandbox.writable else None


def _has_sandbox(tx: Tx, project: str) -> bool:
    """In plain SQL, since every run of git asks."""
    query = "SELECT 1 FROM projects WHERE id = ? AND json_extract(rules, '$.sandbox')"
    return tx.sql(query, project).fetchone() is not None


def _top(home: Path, folder: Path) -> Path:
    """The outermost checkout, since anything within it is the worker's to make."""
    if not folder.is_relative_to(home):
        return folder
    downwards = [each for each in (*reversed(folder.parents), folder) if home in each.parents]
    return next((each for each in downwards if os.path.lexists(each / ".git")), folder)


def _worktrees(common: Path) -> Iterator[Path]:
    for pointer in common.glob("worktrees/*/gitdir"):
        with suppress(OSError):
            yield Path(os.path.normpath(pointer.parent / os.fsdecode(pointer.read_bytes()).rstrip("\n"))).parent


def _alternates(common: Path) -> Iterator[Path]:
    with suppress(OSError):
        for line in os.fsdecode((common / "objects/info/alternates").read_bytes()).splitlines():
            if line and not line.startswith("#"):
                yield Path(os.path.normpath(common / "objects" / line))
