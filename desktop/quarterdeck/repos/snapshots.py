"""Turns what is in a folder into commits: at the end of a turn, and to a ref before anything is removed."""

import asyncio
import os
import re
import secrets
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.repos.by_products import without_by_products
from quarterdeck.repos.git import git, nul_separated
from quarterdeck.repos.included import included_files
from quarterdeck.repos.layout import git_folder, markers_left
from quarterdeck.repos.refs import commit_tree, current_branch, fresh_ref, is_ancestor, resolve, set_ref, tree_of
from quarterdeck.repos.wording import name_some

_MARKER = re.compile(rb"^(<{7}|>{7}) ", re.MULTILINE)
_MERGE_FILES = ("MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "AUTO_MERGE", "CHERRY_PICK_HEAD", "REVERT_HEAD")


@dataclass(frozen=True)
class _Staged:
    tree: str
    index: Path
    unmerged: list[str]
    left_out: list[str]  # by-products


def _files_within(folder: Path, path: str) -> list[str]:
    found = []
    for parent, folders, files in os.walk(folder / path):
        folders[:] = [name for name in folders if name != ".git"]
        links = [name for name in folders if Path(parent, name).is_symlink()]
        found += [Path(parent, name).relative_to(folder).as_posix() for name in files + links if name != ".git"]
    return found


async def _untracked(folder: Path, listed: list[str], ignored_too: bool) -> list[str]:
    """Git lists a repository within the folder as one name, and would record a pointer to nowhere for it."""
    paths = [path for path in listed if not path.endswith("/")]
    for nested in (path for path in listed if path.endswith("/")):
        inner = await asyncio.to_thread(_files_within, folder, nested)
        if not ignored_too:
            ignored = await git(folder, "check-ignore", "-z", "--stdin", stdin=nul_separated(inner), ok=(0, 1))
            inner = sorted(set(inner) - set(ignored.items))
        paths += inner
    return paths


@asynccontextmanager
async def _staged(folder: Path, git_dir: Path, *, ignored_too: bool = False) -> AsyncIterator[_Staged]:
    """Stages everything in a copy of the index, so that a lock left on the real one is no obstacle."""
    index = git_dir / f"quarterdeck-index-{secrets.token_hex(4)}"
    env = {"GIT_INDEX_FILE": str(index)}

    async def update(paths: list[str], *options: str) -> None:
        if paths:
            await git(folder, "update-index", *options, "-z", "--stdin", stdin=nul_separated(paths), env=env)

    try:
        with suppress(FileNotFoundError):
            await asyncio.to_thread(shutil.copy2, git_dir / "index", index)  # git compares times with the index's own
        private = await asyncio.to_thread(included_files, git_dir)
        standard = [] if ignored_too else ["--exclude-standard"]
        listing = (await git(folder, "ls-files", "-z", "-v", "--cached", "--others", *standard, env=env)).items
        await update([item[2:] for item in listing if item[0].islower()], "--no-assume-unchanged")
        skipped = [item[2:] for item in listing if item[0] in "Ss"]
        present = await asyncio.to_thread(lambda: [path for path in skipped if os.path.lexists(folder / path)])
        await update(present, "--no-skip-worktree")
        await git(folder, "add", "--update", "--sparse", env=env)
        new = await _untracked(folder, [item[2:] for item in listing if item[0] == "?"], ignored_too)
        new = [path for path in new if path not in private]
        work = new if ignored_too else await asyncio.to_thread(without_by_products, folder, git_dir, new)
        await update(work, "--add", "--remove", "--replace")
        await update([item[2:] for item in listing if item[0] != "?" and item[2:] in private], "--force-remove")
        unmerged = sorted({item[2:] for item in listing if item[0] in "Mm"})
        tree = (await git(folder, "write-tree", env=env)).text
        yield _Staged(tree, index, unmerged, sorted(set(new) - set(work)))
    except OSError as error:
        raise KnownError("repos.CANNOT_SAVE", folder=folder, cause=error) from error
    finally:
        for file in (index, index.with_name(f"{index.name}.lock")):
            with suppress(OSError):
                await asyncio.to_thread(file.unlink)


async def working_tree(folder: Path) -> str:
    """The tree that committing everything would give. Changes nothing."""
    async with _staged(folder, await git_folder(folder)) as staged:
        return staged.tree


async def snapshot(folder: Path, ref: str, message: str, *, ignored_too: bool = False) -> str:
    """Saves HEAD, what is staged and what is in the folder under `ref`, leaving all three as they are."""
    git_dir = await git_folder(folder)
    head = await resolve(folder, "HEAD")
    parents = [head] if head else []
    async with _staged(folder, git_dir, ignored_too=ignored_too) as staged:
        known = {staged.tree, await tree_of(folder, head) if head else ""}
        index = await git(folder, "write-tree", ok=None)  # fails during a conflict, when the files hold both sides
        if index.ok and index.text not in known and not await _stages_included(folder, git_dir):
            parents.append(await commit_tree(folder, index.text, parents, "Staged changes"))
        if staged.left_out:  # a file that the person made while a check ran would be among them
            env = {"GIT_INDEX_FILE": str(staged.index)}
            listing = nul_separated(staged.left_out)
            await git(folder, "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=listing, env=env)
            everything = (await git(folder, "write-tree", env=env)).text
            parents.append(await commit_tree(folder, everything, [], "With what commands left behind"))
        commit = await commit_tree(folder, staged.tree, parents, message)
    await set_ref(folder, ref, commit)
    return commit


async def _stages_included(folder: Path, git_dir: Path) -> bool:
    private = await asyncio.to_thread(included_files, git_dir)
    return bool(private) and not private.keys().isdisjoint((await git(folder, "ls-files", "-z")).items)


def _with_markers(folder: Path, paths: list[str]) -> list[str]:
    return [path for path in paths if (folder / path).is_file() and _MARKER.search((folder / path).read_bytes())]


def _is_rebasing(git_dir: Path) -> bool:
    return (git_dir / "rebase-merge").exists() or (git_dir / "rebase-apply").exists()


async def merge_in_progress(folder: Path) -> str | None:
    """The commit that is being merged in."""
    note = await git_folder(folder) / "MERGE_HEAD"
    return await asyncio.to_thread(lambda: note.read_text().split()[0] if note.exists() else None)


def _adopt(index: Path, git_dir: Path) -> None:
    index.replace(git_dir / "index")


async def _end_merge(folder: Path, git_dir: Path) -> None:
    def remove_files() -> None:
        for name in _MERGE_FILES:
            (git_dir / name).unlink(missing_ok=True)

    await asyncio.to_thread(remove_files)
    for name in await markers_left(folder, "CHERRY_PICK_HEAD", "REVERT_HEAD"):
        await git(folder, "update-ref", "--no-deref", "-d", name)


async def commit_work(folder: Path, branch: str, message: str) -> str:
    """Commits all that is uncommitted onto `branch`, wherever HEAD has strayed, and returns the branch's tip."""
    git_dir = await git_folder(folder)
    if await asyncio.to_thread(_is_rebasing, git_dir):
        raise KnownError("repos.REBASE_UNFINISHED", folder=folder)
    ref = f"refs/heads/{branch}"
    tip = await resolve(folder, ref)
    on_branch = await current_branch(folder) == branch
    head = (tip if on_branch else await resolve(folder, "HEAD")) or tip
    if head is None:
        raise KnownError("repos.BRANCH_MISSING", branch=branch, folder=folder)
    async with _staged(folder, git_dir) as staged:
        if unresolved := await asyncio.to_thread(_with_markers, folder, staged.unmerged):
            raise KnownError("repos.CONFLICT_UNRESOLVED", files=name_some(unresolved))
        merging = await merge_in_progress(folder)
        if merging or staged.tree != await tree_of(folder, head):
            head = await commit_tree(folder, staged.tree, [head, *([merging] if merging else [])], message)
        await asyncio.to_thread(_adopt, staged.index, git_dir)
    if head != tip:
        if tip and not on_branch and not await is_ancestor(folder, tip, head):
            await set_ref(folder, fresh_ref("replaced"), tip)
        await git(folder, "update-ref", "-m", "quarterdeck: commit", ref, head, tip or "")
    if not on_branch:
        await git(folder, "symbolic-ref", "HEAD", ref)
    await _end_merge(folder, git_dir)
    return head
