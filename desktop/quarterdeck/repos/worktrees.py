"""Linked worktrees that hold everything a complete checkout would, and that a crash cannot leave half made."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.repos.filters import share_keys
from quarterdeck.repos.folders import delete_folder
from quarterdeck.repos.git import git
from quarterdeck.repos.included import copy_included
from quarterdeck.repos.layout import common_folder, git_folder
from quarterdeck.repos.locks import exclusively
from quarterdeck.repos.refs import branch_tips, resolve

# Git writes a lock's reason before anything else of a new worktree. We lift it last, so whatever still bears it
# has never been worked in, and may be thrown away.
_UNFINISHED = "Quarterdeck is making this worktree"


def _registration(common: Path, folder: Path) -> Path | None:
    link = folder.resolve() / ".git"
    for pointer in common.glob("worktrees/*/gitdir"):
        with suppress(OSError):
            if (pointer.parent / os.fsdecode(pointer.read_bytes()).rstrip("\n")).resolve() == link:
                return pointer.parent
    return None


async def registration(repository: Path, folder: Path) -> Path | None:
    """The worktree's git folder, found from the repository's side, so whatever became of the worktree."""
    return await asyncio.to_thread(_registration, await common_folder(repository), folder)


def _is_usable(folder: Path, git_dir: Path | None) -> bool:
    if git_dir is None:
        if folder.exists() and any(folder.iterdir()):
            raise KnownError("repos.WORKTREE_DAMAGED", folder=folder)
        return False
    lock = git_dir / "locked"
    if not folder.is_dir() or (lock.exists() and lock.read_bytes().strip() == _UNFINISHED.encode()):
        return False
    link = folder / ".git"
    if not link.is_dir() and not _points_at(link, git_dir):  # deleted, or the repository moved
        link.unlink(missing_ok=True)  # Windows does not overwrite a hidden file
        link.write_bytes(b"gitdir: " + os.fsencode(git_dir.as_posix()) + b"\n")
    return True


def _points_at(link: Path, git_dir: Path) -> bool:
    """git may spell the path otherwise than we do: with forward slashes on Windows, or relative to the link."""
    try:
        target = os.fsdecode(link.read_bytes()).removeprefix("gitdir: ").rstrip("\r\n")
    except FileNotFoundError:
        return False
    return os.path.normpath(link.parent / target) == os.path.normpath(git_dir)


async def is_ready(repository: Path, folder: Path) -> bool:
    """False if `folder` holds nothing that anyone could miss. Raises if it holds files that git has forgotten."""
    git_dir = await registration(repository, folder)
    usable = await asyncio.to_thread(_is_usable, folder, git_dir)
    if usable and git_dir:
        await share_keys(repository, git_dir)  # the person may have begun to use git-crypt since
    return usable


async def is_forgotten(repository: Path, folder: Path) -> bool:
    """Whether `folder` is a worktree that the repository does not know, as after it was cloned again."""
    return await asyncio.to_thread((folder / ".git").is_file) and await registration(repository, folder) is None


async def discard_if_forgotten(repository: Path, folder: Path) -> None:
    """For a checkout that holds nobody's work."""
    if await is_forgotten(repository, folder):
        await delete_folder(folder)


async def reattach_worktree(repository: Path, folder: Path, branch: str, start: str) -> None:
    """Makes a forgotten worktree known again. Its files stay as they are, and count as uncommitted changes."""
    empty = folder.with_name(f"{folder.name}-reattached")
    await remove_worktree(repository, empty)  # left by a crash
    async with exclusively(repository):
        await git(repository, "worktree", "add", "--no-checkout", "--detach", str(empty), start)
    git_dir = await git_folder(empty)
    await asyncio.to_thread(_start_head_log, git_dir)
    await _leave_sparse_checkout(empty, git_dir)
    await share_keys(repository, git_dir)
    if not await resolve(repository, f"refs/heads/{branch}"):
        await git(repository, "update-ref", f"refs/heads/{branch}", start, "")
    await git(empty, "symbolic-ref", "HEAD", f"refs/heads/{branch}")
    await git(empty, "read-tree", "HEAD")
    await asyncio.to_thread(
        (git_dir / "gitdir").write_bytes, os.fsencode((folder.resolve() / ".git").as_posix()) + b"\n"
    )
    await asyncio.to_thread((empty / ".git").replace, folder / ".git")
    await delete_folder(empty)


async def create_worktree(
    repository: Path,
    folder: Path,
    start: str,
    *,
    branch: str | None = None,
    include: bool = True,
    saved: str | None = None,
) -> list[str]:
    """Makes the worktree unless it is there, and returns the submodules that were out of reach.

    A `branch` that exists is checked out as it is; otherwise it begins at `start`. With none, HEAD is detached.
    `saved` is a snapshot, whose uncommitted changes come back unless the branch has moved since.
    """
    if await is_ready(repository, folder):
        return []
    await remove_worktree(repository, folder)
    new_branch = branch is not None and not await resolve(repository, f"refs/heads/{branch}")
    if branch is None:
        what = ["--detach", str(folder), start]
    else:
        what = ["--no-track", "-b", branch, str(folder), start] if new_branch else [str(folder), branch]
    try:
        async with exclusively(repository):
            await git(repository, "worktree", "add", "--no-checkout", "--lock", f"--reason={_UNFINISHED}", *what)
        git_dir = await git_folder(folder)
        await asyncio.to_thread(_start_head_log, git_dir)
        await _leave_sparse_checkout(folder, git_dir)
        await share_keys(repository, git_dir)
        await git(folder, "read-tree", "--reset", "-u", "HEAD")
        missing = await fill_submodules(repository, folder)
        if saved and await resolve(folder, f"{saved}^") == await resolve(folder, "HEAD"):
            await git(folder, "read-tree", "--reset", "-u", saved)
            await git(folder, "read-tree", "--reset", "HEAD")
        if include:
            await copy_included(repository, folder)
        await asyncio.to_thread((git_dir / "locked").unlink)
    except BaseException as error:
        with suppress(KnownError):
            await remove_worktree(repository, folder)
            if new_branch:
                await git(repository, "update-ref", "-d", f"refs/heads/{branch}", start)
        if isinstance(error, OSError):
            raise KnownError("repos.WORKTREE_FAILED", folder=folder, cause=error) from error
        raise
    return missing


def _start_head_log(git_dir: Path) -> None:
    """It tells which commits a worker made. With `core.logAllRefUpdates` off, git writes only to a log that exists."""
    (git_dir / "logs").mkdir(exist_ok=True)
    (git_dir / "logs" / "HEAD").touch()


async def _leave_sparse_checkout(folder: Path, git_dir: Path) -> None:
    """A new worktree inherits the patterns of the one that it was made from."""
    patterns = git_dir / "info" / "sparse-checkout"
    if await asyncio.to_thread(patterns.exists):
        await asyncio.to_thread(patterns.unlink)
        for key in ("core.sparseCheckout", "core.sparseCheckoutCone", "index.sparse"):
            await git(folder, "config", "--file", str(git_dir / "config.worktree"), key, "false")


async def submodules(folder: Path) -> dict[str, str]:
    """Each submodule's path, by name."""
    if not await asyncio.to_thread((folder / ".gitmodules").is_file):
        return {}
    found = await git(
        folder, "config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$", ok=None
    )
    pairs = (item.partition("\n") for item in found.items)
    named = {key.removeprefix("submodule.").removesuffix(".path"): path for key, _, path in pairs}
    top = folder.resolve()
    return {name: path for name, path in named.items() if top in (folder / path).resolve().parents}


async def fill_submodules(source: Path, folder: Path) -> list[str]:
    """Clones from the person's own copy where there is one: it needs no network, and has their unpushed commits."""
    missing = []
    for name, path in (await submodules(folder)).items():
        update = ("--literal-pathspecs", "submodule", "update", "--checkout")
        own = source / path
        done = False
        if await asyncio.to_thread((own / ".git").exists):
            local = ["protocol.file.allow=always", f"submodule.{name}.url={own}", f"submodule.{name}.active=true"]
            done = (await git(folder, *update, "--", path, config=local, ok=None)).ok
            url = await git(own, "config", "--get", "remote.origin.url", ok=None)
            if url.ok:
                await git(folder / path, "config", "remote.origin.url", url.text, ok=None)
        if done or (await git(folder, *update, "--init", "--", path, ok=None)).ok:
            if await asyncio.to_thread((folder / path / ".git").exists):
                missing += [f"{path}/{inner}" for inner in await fill_submodules(own, folder / path)]
        elif await asyncio.to_thread((folder / path).is_dir):  # else only .gitmodules remembers it
            missing.append(path)
    return missing


async def remove_worktree(repository: Path, folder: Path) -> None:
    """Deletes it with all that it holds. Not `git worktree prune`, which would also forget the person's own."""
    git_dir = await registration(repository, folder)
    if git_dir:  # so that a crash halfway is not mistaken for somebody's deletions
        with suppress(OSError):
            await asyncio.to_thread((git_dir / "locked").write_text, _UNFINISHED)
    await delete_folder(folder)
    if git_dir:
        async with exclusively(repository):
            await delete_folder(git_dir)


async def unused_branch(repository: Path, wanted: str) -> str:
    """`wanted`, or a name like it that collides with no branch, as a name or as a folder of names."""
    taken = [name.lower() for name in await branch_tips(repository)]
    if wanted.partition("/")[0].lower() in taken:
        wanted = wanted.replace("/", "-")
    name = wanted
    number = 1
    while any(f"{other}/".startswith(f"{name.lower()}/") for other in taken):
        number += 1
        name = f"{wanted}-{number}"
    return name
