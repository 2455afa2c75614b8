"""Work that is not on the task's branch: commits made elsewhere, stashes, and a repository put in place of ours."""

import asyncio
import os
import time
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from quarterdeck.repos.candidate_refs import TaskRefs
from quarterdeck.repos.git import git
from quarterdeck.repos.layout import git_folder
from quarterdeck.repos.merges import apply_change
from quarterdeck.repos.refs import commit_tree, resolve, set_ref, tree_of
from quarterdeck.repos.tree_entries import changed_entries
from quarterdeck.repos.worktrees import registration
from quarterdeck.system.atomic import write_atomically

_MAKES_A_COMMIT = ("commit", "cherry-pick", "revert", "am")  # as the reflog names them
_STASHES = "quarterdeck-stashes"  # in the worktree's git folder: the stash list when the turn began


@dataclass(frozen=True)
class Stash:
    """An entry of the stash list, which all worktrees of a repository share."""

    commit: str
    subject: str

    def is_from(self, branch: str) -> bool:
        return self.subject.startswith((f"WIP on {branch}: ", f"On {branch}: "))


async def _head_log(folder: Path) -> list[tuple[str, str]]:
    """Where this worktree's HEAD went and why, newest first."""
    lines = (await git(folder, "log", "--walk-reflogs", "--format=%H %gs", "HEAD", "--", ok=None)).lines
    return [(commit, why) for commit, _, why in (line.partition(" ") for line in lines)]


def _made_here(log: list[tuple[str, str]]) -> set[str]:
    replayed = ("(pick)", "(continue)", "(reword)", "(squash)", "(fixup)", "Merge made by")
    return {commit for commit, why in log if why.startswith(_MAKES_A_COMMIT) or any(word in why for word in replayed)}


async def where_own_commits_begin(folder: Path, commit: str) -> str:
    """The nearest of `commit` and its first parents that was not made in this worktree."""
    made = _made_here(await _head_log(folder))
    line = (await git(folder, "rev-list", "--first-parent", f"--max-count={len(made) + 1}", commit, "--")).lines
    if outside := next((each for each in line if each not in made), None):
        return outside
    nothing = (await git(folder, "mktree", stdin=b"")).text  # an orphan branch
    return await commit_tree(folder, nothing, [], "Nothing")


async def keep_aside(folder: Path, refs: TaskRefs, began: str, commit: str, tree: str) -> None:
    """Keeps the step from `began` to `tree` as a stash would: as the difference from a commit's first parent."""
    if tree != await tree_of(folder, began):
        kept = await commit_tree(folder, tree, [began, commit], "Work that was not on the task's branch")
        await set_ref(folder, refs.name(f"aside/{commit[:10]}-{tree[:6]}"), kept)


async def keep_abandoned_commits(folder: Path, refs: TaskRefs, branch: str) -> None:
    """Commits made on another branch or on none, and then left by a checkout."""
    log = await _head_log(folder)
    made = _made_here(log)
    kept = await refs.read(folder)
    for (arrived, why), (left, _) in pairwise(log):
        is_away = why.startswith("checkout: ") and not why.startswith(f"checkout: moving from {branch} to ")
        is_known = any(name.startswith(f"aside/{left[:10]}") for name in kept)
        if is_away and left != arrived and left in made and not is_known and not await _was_taken(folder, refs, left):
            began = await where_own_commits_begin(folder, left)
            await keep_aside(folder, refs, began, left, await tree_of(folder, left))


async def _was_taken(folder: Path, refs: TaskRefs, commit: str) -> bool:
    places = [refs.name(name) for name in ("head", "commits", "turns")]
    return bool((await git(folder, "for-each-ref", "--count=1", "--contains", commit, *places)).data)


async def is_in(folder: Path, kept: str, head: str) -> bool:
    """Whether `head` has all of a stash, or of what `keep_aside` kept."""
    trial = await apply_change(folder, head, f"{kept}^", kept)
    if trial.conflicts or trial.tree != await tree_of(folder, head):
        return False
    untracked = await resolve(folder, f"{kept}^3")
    return untracked is None or all(entry.is_added for entry in await changed_entries(folder, untracked, head))


async def stashes(folder: Path) -> list[Stash]:
    lines = (await git(folder, "log", "--walk-reflogs", "--format=%H %gs", "refs/stash", "--", ok=None)).lines
    return [_stash(line) for line in lines]


def _stash(line: str) -> Stash:
    commit, _, subject = line.partition(" ")
    return Stash(commit, subject)


async def note_stashes(folder: Path) -> None:
    """Call it before a turn."""
    listing = "".join(f"{stash.commit} {stash.subject}\n" for stash in await stashes(folder))
    await asyncio.to_thread(write_atomically, await git_folder(folder) / _STASHES, os.fsencode(listing))


async def account_for_stashes(folder: Path, refs: TaskRefs, branch: str, start: str, head: str) -> list[Stash]:
    """Returns the stashes made in this worktree. Somebody else's that was popped here is put back on the list."""
    record = await git_folder(folder) / _STASHES
    noted = await asyncio.to_thread(lambda: os.fsdecode(record.read_bytes()) if record.exists() else "")
    before = [_stash(line) for line in noted.split("\n") if line]
    now = await stashes(folder)
    for stash in before:
        if stash in now or stash.is_from(branch) or not await resolve(folder, f"{stash.commit}^{{commit}}"):
            continue
        popped_here = await is_in(folder, stash.commit, head) and not await is_in(folder, stash.commit, start)
        await set_ref(folder, refs.name(f"{'popped' if popped_here else 'dropped'}/{stash.commit[:10]}"), stash.commit)
        if popped_here:
            await git(folder, "update-ref", "--create-reflog", "-m", stash.subject, "refs/stash", stash.commit)
    await asyncio.to_thread(record.unlink, missing_ok=True)
    if not now:
        return []
    moves = (why.split() for _, why in await _head_log(folder) if why.startswith("checkout: moving from "))
    visited = {words[-1] for words in moves}
    names = {branch, *visited, *(["(no branch)"] if visited else [])}
    new = [stash for stash in now if stash not in before and any(map(stash.is_from, names))]
    return [stash for stash in now if stash.is_from(branch) or stash in new]


async def undo_reinit(repository: Path, folder: Path) -> Path | None:
    """Links the worktree to its repository again after `git init` in it. Returns where the other `.git` went."""
    link = folder / ".git"
    if not await asyncio.to_thread(link.is_dir):
        return None
    git_dir = await registration(repository, folder)
    if git_dir is None:
        return None
    aside = folder.with_name(f"{folder.name}-{time.time_ns() // 1_000_000}.git")
    await asyncio.to_thread(link.rename, aside)
    await asyncio.to_thread(link.write_bytes, b"gitdir: " + os.fsencode(git_dir) + b"\n")
    return aside
