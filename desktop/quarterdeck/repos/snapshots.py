"""Turns what is in a folder into a tree: for a candidate, and for a ref before anything is removed."""

import asyncio
import os
import secrets
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.repos.by_products import not_work, without_by_products
from quarterdeck.repos.git import git, nul_separated
from quarterdeck.repos.included import included_files
from quarterdeck.repos.layout import git_folder
from quarterdeck.repos.refs import commit_tree, resolve, set_ref, tree_of
from quarterdeck.repos.tree_entries import GITLINK, changed_entries
from quarterdeck.repos.worktrees import submodules


@dataclass(frozen=True)
class Staged:
    """A folder's work, in an index of its own."""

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
            names = nul_separated(f"./{path}" for path in inner)  # a leading colon would be pathspec magic
            ignored = await git(folder, "check-ignore", "--no-index", "-z", "--stdin", stdin=names, ok=(0, 1))
            inner = sorted(set(inner) - {path.removeprefix("./") for path in ignored.items})
        paths += inner
    return paths


@asynccontextmanager
async def staged_work(
    folder: Path, git_dir: Path, *, ignored_too: bool = False, known: str = "HEAD", taken_in: str | None = None
) -> AsyncIterator[Staged]:
    """Stages everything in a copy of the index, so that a lock left on the real one is no obstacle.

    What is not work stays as it is in the commit `known`, even if it has been committed since. What came
    with the commit `taken_in` is left alone.
    """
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
        listing = [item for item in listing if item[0] != "H" or item[2:] in private]  # nearly all are plainly tracked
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
        if not ignored_too and await resolve(folder, known):
            tree = await _only_work(folder, git_dir, known, taken_in, tree, env)
        yield Staged(tree, index, unmerged, sorted(set(new) - set(work)))
    except OSError as error:
        raise KnownError("repos.CANNOT_SAVE", folder=folder, cause=error) from error
    finally:
        for file in (index, index.with_name(f"{index.name}.lock")):
            with suppress(OSError):
                await asyncio.to_thread(file.unlink)


async def _only_work(
    folder: Path, git_dir: Path, known: str, taken_in: str | None, tree: str, env: dict[str, str]
) -> str:
    entries = await changed_entries(folder, known, tree)
    if taken_in:
        own = {entry.path for entry in await changed_entries(folder, taken_in, tree)}
        entries = [entry for entry in entries if entry.path in own or entry.path.endswith(".gitattributes")]
    undone = await asyncio.to_thread(not_work, folder, git_dir, entries)
    nested = [entry for entry in entries if entry.is_added and entry.new_mode == GITLINK]
    if nested:
        declared = (await submodules(folder)).values()
        nested = [entry for entry in nested if entry.path not in declared]
    if not undone and not nested:
        return tree
    lines = [f"{entry.old_mode} {entry.old}\t{entry.path}" for entry in [*undone, *nested]]
    await git(folder, "update-index", "-z", "--index-info", stdin=nul_separated(lines), env=env)
    if inner := await _untracked(folder, [f"{entry.path}/" for entry in nested], ignored_too=False):
        await git(folder, "update-index", "--add", "-z", "--stdin", stdin=nul_separated(inner), env=env)
    return (await git(folder, "write-tree", env=env)).text


async def working_tree(folder: Path) -> str:
    """The tree that committing everything would give. Changes nothing."""
    async with staged_work(folder, await git_folder(folder)) as staged:
        return staged.tree


async def snapshot(folder: Path, ref: str, message: str, *, ignored_too: bool = False) -> str:
    """Saves HEAD, what is staged and what is in the folder under `ref`, leaving all three as they are."""
    git_dir = await git_folder(folder)
    head = await resolve(folder, "HEAD")
    parents = [head] if head else []
    async with staged_work(folder, git_dir, ignored_too=ignored_too) as staged:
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
