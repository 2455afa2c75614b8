"""The folder that a project's coordinators work from: a detached checkout of each repository's base branch."""

import asyncio
import os
import shutil
from contextlib import suppress
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.repos.locks import exclusively
from quarterdeck.repos.readonly import clear_half_made, refresh_checkout, remove_checkout, undo_changes
from quarterdeck.repos.refs import fresh_ref
from quarterdeck.store.tables.projects import ProjectRow


def checkout_folder(home: Path, project: str) -> Path:
    return home / "projects" / project / "desk"


def starting_folder(project: ProjectRow) -> str:
    """Within the checkout folder. A project that is one folder of a monorepo starts there."""
    first, *others = project.repositories
    return f"{first.name}/{first.folder}" if first.folder and not others else ""


async def refresh(home: Path, project: ProjectRow, *, only_missing: bool) -> None:
    folder = checkout_folder(home, project.id)
    async with exclusively(folder):
        for repository in project.repositories:
            checkout = folder / repository.name
            if not (only_missing and await asyncio.to_thread(checkout.is_dir)):
                await refresh_checkout(Path(repository.path), checkout, repository.base)


async def undo_drift(home: Path, project: ProjectRow) -> dict[str, list[str]]:
    """Saves and undoes any change there. Returns the changed paths by the ref that now holds them."""
    folder = checkout_folder(home, project.id)
    saved = {}
    async with exclusively(folder):
        await asyncio.to_thread(_sweep_strays, folder, [repository.name for repository in project.repositories])
        for repository in project.repositories:
            ref = fresh_ref("drift")
            if paths := await undo_changes(Path(repository.path), folder / repository.name, ref):
                saved[ref] = paths
    return saved


async def recover(home: Path, project: ProjectRow) -> None:
    for repository in project.repositories:
        with suppress(KnownError):  # the next turn says why
            await clear_half_made(Path(repository.path), checkout_folder(home, project.id) / repository.name)


async def clear(home: Path, project: ProjectRow) -> None:
    for repository in project.repositories:
        await remove_checkout(Path(repository.path), checkout_folder(home, project.id) / repository.name)


def _sweep_strays(folder: Path, checkouts: list[str]) -> None:
    """Files written beside the checkouts move into the first one, to be saved and undone with the rest."""
    first = folder / checkouts[0]
    if not first.is_dir():
        return
    for stray in [path for path in folder.iterdir() if path.name not in checkouts]:
        if stray.is_dir() and not stray.is_symlink() and all(each.is_dir() for each in stray.rglob("*")):
            shutil.rmtree(stray)  # sandboxes leave empty mount points behind
        else:
            target = first / stray.name
            stray.rename(target.with_name(f"{stray.name}.outside") if os.path.lexists(target) else target)
