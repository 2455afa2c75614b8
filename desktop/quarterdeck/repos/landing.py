"""Moves a branch to a prepared commit, only if every uncommitted edit in its checkout survives."""

import asyncio
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path, PurePosixPath

from quarterdeck.domain.errors import KnownError
from quarterdeck.repos.diffs import changed_paths
from quarterdeck.repos.git import git
from quarterdeck.repos.landing_undo import forget_originals, keep_originals, restore_originals
from quarterdeck.repos.layout import common_folder, markers_left
from quarterdeck.repos.refs import branch_tip, current_branch, is_ancestor
from quarterdeck.repos.wording import name_some

_NEARLY_FULL = 1 << 20  # bytes. Git does not always say why a write failed


async def _checkouts(repository: Path, branch: str) -> list[Path]:
    """Where `branch` is checked out. Raises if it is being rebased, since the rebase would put it back."""
    found: list[Path] = []
    folders: list[Path] = []
    for item in (await git(repository, "worktree", "list", "--porcelain", "-z")).items:
        key, _, value = item.partition(" ")
        if key == "worktree":
            folders.append(Path(value))
        elif item == f"branch refs/heads/{branch}":
            found.append(folders[-1])
    common = await common_folder(repository)
    if await asyncio.to_thread(_is_being_rebased, common, branch):
        raise KnownError("repos.BASE_BUSY", branch=branch, folder=repository)
    # For a submodule, or a separate git folder, git lists that folder in the checkout's place.
    found = [repository if folder == common else folder for folder in found]
    return [folder for folder in found if await asyncio.to_thread(folder.is_dir)]


def _is_being_rebased(common: Path, branch: str) -> bool:
    notes = [*common.glob("rebase-*/head-name"), *common.glob("worktrees/*/rebase-*/head-name")]
    return any(os.fsdecode(note.read_bytes()).strip() == f"refs/heads/{branch}" for note in notes)


def _folders_of(path: str) -> set[str]:
    return {str(parent) for parent in PurePosixPath(path).parents} - {"."}


async def _in_the_way(folder: Path, old: str, new: str) -> list[str]:
    incoming = set(await changed_paths(folder, old, new))
    options = ("--porcelain=v1", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
    local = {item[3:].rstrip("/"): item[:2] for item in (await git(folder, "status", *options)).items}
    above = {parent for path in incoming for parent in _folders_of(path)}
    blocking = {path for path in local if path in incoming or path in above or _folders_of(path) & incoming}
    if blocking:  # what is staged exactly as it will land is no obstacle: a landing cut short leaves that
        differing = set((await git(folder, "diff-index", "--cached", "-z", "--name-only", new, "--")).items)
        blocking = {path for path in blocking if local[path][1] != " " or path in differing}
    added = (await git(folder, "diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", old, new)).items

    def ignored() -> set[str]:
        unseen = (folder / path for path in added if path not in local and not _folders_of(path) & incoming)
        return {path.relative_to(folder).as_posix() for path in unseen if path.is_file() or path.is_symlink()}

    return sorted(blocking | await asyncio.to_thread(ignored))


async def require_clear_way(repository: Path, branch: str, old: str, new: str) -> list[Path]:
    """Raises, naming the folder and the files, if landing would touch an edit. Returns the branch's checkouts."""
    folders = await _checkouts(repository, branch)
    for folder in folders:
        if await markers_left(folder, "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-apply"):
            raise KnownError("repos.BASE_BUSY", branch=branch, folder=folder)
        try:
            await restore_originals(folder)
        except OSError as error:
            raise await _explain(folder, f"{error}.") from error
        if files := await _in_the_way(folder, old, new):
            raise KnownError("repos.LOCAL_CHANGES_IN_THE_WAY", folder=folder, files=name_some(files))
    return folders


async def land(repository: Path, branch: str, old: str, new: str) -> bool:
    """Fast-forwards `branch` from `old` to `new`. False, with nothing changed, if it is no longer at `old`."""
    if await branch_tip(repository, branch) != old:
        return False
    folders = await require_clear_way(repository, branch, old, new)
    # Stopping git halfway would leave the person's folder halfway.
    return await asyncio.shield(_fast_forward(repository, folders, branch, old, new))


async def _fast_forward(repository: Path, folders: list[Path], branch: str, old: str, new: str) -> bool:
    if folders and await current_branch(folders[0]) != branch:
        return False
    try:
        if folders:
            await _update_checkout(folders[0], branch, old, new)
            if await _take_back_if_misplaced(folders[0], branch, old, new):
                return False
        else:
            moved = await git(repository, "update-ref", "-m", "quarterdeck", f"refs/heads/{branch}", new, old, ok=None)
            if not moved.ok:
                raise await _explain(repository, moved.cause)
    except KnownError:
        tip = await branch_tip(repository, branch)
        has_switched = bool(folders) and await current_branch(folders[0]) != branch
        if tip == old and not has_switched:
            raise
        if tip != new:
            return False
    for other in folders[1:]:  # one branch forced into two checkouts
        await git(other, "read-tree", "-m", "-u", old, new, ok=None)
    return True


async def _update_checkout(folder: Path, branch: str, old: str, new: str) -> None:
    """Moves the branch together with its files, or leaves both as they were."""
    if closed := await asyncio.to_thread(_unwritable, folder, await changed_paths(folder, old, new)):
        raise KnownError("merging.CHECKOUT_READ_ONLY", folder=closed)
    try:
        await keep_originals(folder, old, new)
    except OSError as error:
        failure = await _explain(folder, f"{error}.")
        with suppress(OSError):
            await forget_originals(folder)
        raise failure from error
    # Git looks once more, under its own lock, and also refuses for ignored and assume-unchanged files.
    options = ("--ff-only", "--quiet", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures")
    try:
        output = await git(folder, "merge", *options, new, config=[f"branch.{branch}.mergeOptions="], ok=None)
        in_the_way = [line.strip() for line in output.errors.splitlines() if line.startswith("\t")]
        if not output.ok and not in_the_way:
            raise await _explain(folder, output.cause)
    except KnownError:
        with suppress(KnownError, OSError):  # the next attempt begins with this
            await restore_originals(folder)
        raise
    await forget_originals(folder)
    if not output.ok:
        raise KnownError("repos.LOCAL_CHANGES_IN_THE_WAY", folder=folder, files=name_some(in_the_way))


async def _take_back_if_misplaced(folder: Path, branch: str, old: str, new: str) -> bool:
    """`git merge` moves whatever is checked out, and the person may have switched or reset just before it began."""
    was, head, tip = (await git(folder, "rev-parse", "ORIG_HEAD", "HEAD", f"refs/heads/{branch}")).lines
    if tip != new and await is_ancestor(folder, new, tip):  # the person has already built on it
        return False
    if tip == new and was in (old, new):
        return False
    if head == new:
        await git(folder, "read-tree", "-m", "-u", new, was)
        await git(folder, "update-ref", "-m", "quarterdeck: take back", "HEAD", was, new)
    return True


def _unwritable(checkout: Path, paths: list[str]) -> Path | None:
    """Git only warns of a file that it cannot delete, and would leave it behind."""
    folders = sorted({(checkout / path).parent for path in paths})
    return next((folder for folder in folders if folder.is_dir() and not os.access(folder, os.W_OK)), None)


async def _explain(folder: Path, cause: str) -> KnownError:
    if lock := re.search(r"'([^']+\.lock)': File exists", cause):
        return KnownError("merging.CHECKOUT_LOCKED", file=folder / lock[1])
    free = (await asyncio.to_thread(shutil.disk_usage, folder)).free
    if free < _NEARLY_FULL or re.search("No space left|quota exceeded", cause):
        return KnownError("merging.CHECKOUT_DISK_FULL", folder=folder)
    if re.search("Permission denied|Read-only file system|Operation not permitted", cause):
        return KnownError("merging.CHECKOUT_NOT_WRITTEN", folder=folder, cause=cause)
    if re.search(r"(smudge|clean|external) filter", cause):
        return KnownError("merging.CHECKOUT_FILTER_FAILED", folder=folder, cause=cause)
    return KnownError("repos.GIT_FAILED", command="merge", folder=folder, cause=cause)
