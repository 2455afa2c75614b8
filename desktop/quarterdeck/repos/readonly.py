"""The coordinator's checkout: it is only for reading, so any change to it is saved and undone."""

import asyncio
from pathlib import Path

from quarterdeck.repos.folders import delete_folder
from quarterdeck.repos.git import git
from quarterdeck.repos.layout import git_folder
from quarterdeck.repos.locks import exclusively
from quarterdeck.repos.refs import branch_tip, fresh_ref, resolve
from quarterdeck.repos.snapshots import snapshot
from quarterdeck.repos.wording import printable
from quarterdeck.repos.worktrees import (
    create_worktree,
    discard_if_forgotten,
    fill_submodules,
    is_ready,
    remove_worktree,
    submodules,
)

_EXPECTED = "refs/worktree/quarterdeck/expected"  # refs/worktree/ is private to each worktree
_MOVING = "quarterdeck-moving"  # in its git folder: whatever differs now is our own doing


async def refresh_checkout(repository: Path, folder: Path, base: str) -> None:
    """Creates the checkout, or moves it to the tip of `base`."""
    tip = await branch_tip(repository, base)
    async with exclusively(folder):
        await discard_if_forgotten(repository, folder)
        if not await is_ready(repository, folder):
            await create_worktree(repository, folder, tip, include=False)
        elif await resolve(folder, _EXPECTED) == tip:
            return
        else:
            await _undo(repository, folder, fresh_ref("drift"))  # a crash may have come before the inspection
            await asyncio.to_thread((await git_folder(folder) / _MOVING).touch)
            await _reset(repository, folder, tip)
        await git(folder, "update-ref", _EXPECTED, tip)
        await asyncio.to_thread((await git_folder(folder) / _MOVING).unlink, missing_ok=True)


async def clear_half_made(repository: Path, folder: Path) -> None:
    async with exclusively(folder):
        if not await is_ready(repository, folder):
            await remove_worktree(repository, folder)


async def undo_changes(repository: Path, folder: Path, ref: str) -> list[str]:
    """Saves any change to `ref`, undoes it and returns its paths. If the saving fails, nothing is undone."""
    async with exclusively(folder):
        await discard_if_forgotten(repository, folder)
        return await _undo(repository, folder, ref) if await is_ready(repository, folder) else []


async def remove_checkout(repository: Path, folder: Path) -> None:
    async with exclusively(folder):
        if await asyncio.to_thread(repository.exists):
            await remove_worktree(repository, folder)
        else:
            await delete_folder(folder)


async def _undo(repository: Path, folder: Path, ref: str) -> list[str]:
    expected = await resolve(folder, _EXPECTED) or await resolve(folder, "HEAD")
    moving = await git_folder(folder) / _MOVING
    if expected is not None and await asyncio.to_thread(moving.exists):
        await _reset(repository, folder, expected)
        await asyncio.to_thread(moving.unlink)
    options = ("--porcelain=v2", "--branch", "-z", "--ignored", "--untracked-files=all", "--ignore-submodules=none")
    status = (await git(folder, "status", *options)).items
    if expected is None or status == [f"# branch.oid {expected}", "# branch.head (detached)"]:
        return []
    paths = await _save(folder, ref, expected)
    for path in (await submodules(folder)).values():
        inner = folder / path
        filled = await asyncio.to_thread((inner / ".git").exists)
        if filled and (pinned := await resolve(folder, f"{expected}:{path}")):
            if changed := await _save(inner, "refs/quarterdeck/drift", pinned):
                # Its objects would go with the checkout, so the repository takes a copy.
                refspec = f"+refs/quarterdeck/drift:{ref}-in-{len(paths)}"
                await git(folder, "fetch", "--no-tags", "--no-recurse-submodules", str(inner), refspec)
                paths += [f"{path}/{name}" for name in changed]
            await _reset(repository / path, inner, pinned)
    await _reset(repository, folder, expected)
    return sorted(map(printable, paths))


async def _save(folder: Path, ref: str, expected: str) -> list[str]:
    saved = await snapshot(folder, ref, "Changes made in the coordinator's checkout", ignored_too=True)
    return (await git(folder, "diff-tree", "-r", "-z", "--name-only", expected, saved)).items


async def _reset(repository: Path, folder: Path, commit: str) -> None:
    await asyncio.to_thread((await git_folder(folder) / "index.lock").unlink, missing_ok=True)
    await git(folder, "update-ref", "--no-deref", "HEAD", commit)  # detached first, so that no branch moves
    await git(folder, "reset", "--quiet", "--hard")
    await git(folder, "clean", "--quiet", "-ffdx")
    await fill_submodules(repository, folder)
