"""Builds a candidate's commits: the worker's own where they may stay, then one for all the rest."""

from pathlib import Path

from quarterdeck.repos.candidate_refs import TaskRefs
from quarterdeck.repos.git import git
from quarterdeck.repos.landing_commits import Commit, read_commits
from quarterdeck.repos.merges import Change, apply_change
from quarterdeck.repos.refs import commit_tree, is_ancestor, set_ref, tree_of
from quarterdeck.repos.tree_entries import GITLINK, Entry, changed_entries


async def tidy_history(
    folder: Path, refs: TaskRefs, kept: dict[str, str], line: Change, earlier_start: str, tree: str, message: str
) -> str:
    """A commit with `tree` that descends from `line.start` alone, and from no draft of an earlier turn."""
    if tree == await tree_of(folder, line.start):
        return line.start
    commits = await _first_parents(folder, line)
    own = [commit for commit in commits if not refs.is_draft(kept, commit.id, commit.message)]
    head = await _rebuilt(folder, own, line.start, earlier_start, tree) if own else line.start
    if head != line.start and tree == await tree_of(folder, head):
        return head
    top = commits[-1] if commits and commits[-1].id == line.head else None
    if top and f"drafts/{top.id}" in kept and top.parent == head and tree == await tree_of(folder, top.id):
        return top.id  # nothing has changed since the last candidate
    draft = await commit_tree(folder, tree, [head], message)
    await set_ref(folder, refs.name(f"drafts/{draft}"), draft)
    return draft


async def _first_parents(folder: Path, line: Change) -> list[Commit]:
    """Oldest first, without merges."""
    if line.head == line.start:
        return []
    return await read_commits(folder, line, "--first-parent", "--no-merges")


async def _rebuilt(folder: Path, own: list[Commit], start: str, earlier_start: str, final: str) -> str:
    """The last of `own` on `start`, or `start` if they cannot stay. A commit takes in the drafts below it."""
    shown = {entry.path: entry for entry in await changed_entries(folder, start, final)}
    result = start
    for commit in own:
        if commit.parent == result or await is_ancestor(folder, start, commit.id):
            tree = await tree_of(folder, commit.id)
        elif await is_ancestor(folder, earlier_start, commit.id):
            trial = await apply_change(folder, start, earlier_start, commit.id)
            if trial.conflicts:
                return start
            tree = trial.tree
        else:
            return start
        if tree != final and await _holds_more(folder, await changed_entries(folder, start, tree), shown):
            return start
        if commit.parent == result:
            result = commit.id
        else:
            result = await commit_tree(folder, tree, [result], commit.message, env=commit.author)
    return result


async def _holds_more(folder: Path, entries: list[Entry], shown: dict[str, Entry]) -> bool:
    """Whether a commit has a file or a line that is on neither side of the diff."""
    final_blobs = {entry.new for entry in shown.values()}
    for entry in entries:
        if entry.is_removed or entry.new in final_blobs:
            continue
        final = shown.get(entry.path)
        if final is None or GITLINK in (entry.new_mode, final.old_mode, final.new_mode):
            return True
        seen = await _lines(folder, final.old) | await _lines(folder, final.new)
        if not await _lines(folder, entry.new) <= seen:
            return True
    return False


async def _lines(folder: Path, blob: str) -> set[bytes]:
    if not blob.strip("0"):
        return set()
    content = (await git(folder, "cat-file", "blob", blob)).data
    return {line.strip() for line in content.splitlines()} - {b""}
