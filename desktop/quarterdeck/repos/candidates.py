"""Turns a worktree into a candidate: two commits, with nothing between them but the work.

The worktree's git state is input. Whatever it is, the result is one line of commits from `start` to `head`, which
is the tip of the task's branch and what the worktree has checked out.
"""

import asyncio
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.repos.by_products import rewritten_files
from quarterdeck.repos.candidate_history import tidy_history
from quarterdeck.repos.candidate_refs import TaskRefs
from quarterdeck.repos.conflict_markers import unresolved_files
from quarterdeck.repos.diffs import changed_paths
from quarterdeck.repos.filters import require_filters
from quarterdeck.repos.git import git, nul_separated
from quarterdeck.repos.layout import git_folder, markers_left
from quarterdeck.repos.merges import Change, apply_change, fork_point
from quarterdeck.repos.refs import commit_tree, current_branch, is_ancestor, resolve, set_ref, tree_of
from quarterdeck.repos.side_work import keep_aside, where_own_commits_begin
from quarterdeck.repos.snapshots import Staged, staged_work
from quarterdeck.repos.wording import name_some

_MERGE_FILES = ("MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "AUTO_MERGE", "CHERRY_PICK_HEAD", "REVERT_HEAD")


@dataclass(frozen=True)
class Source:
    """A task's worktree, and what the engine knows about it without looking."""

    folder: Path
    branch: str
    refs: TaskRefs
    previous: Change  # the last candidate
    base_tip: str


@dataclass(frozen=True)
class _Work:
    commit: str  # the last commit of the line that holds the work
    tree: str  # with what is uncommitted


async def take_candidate(source: Source, message: str) -> Change:
    """`message` is for what was left uncommitted. Raises, changing nothing, during a rebase or a conflict."""
    folder = source.folder
    git_dir = await git_folder(folder)
    if await markers_left(folder, "rebase-merge", "rebase-apply"):
        raise KnownError("repos.REBASE_UNFINISHED", folder=folder)
    branch = f"refs/heads/{source.branch}"
    tip = await resolve(folder, branch)
    last = tip or source.previous.head
    on_branch = await current_branch(folder) == source.branch
    checked_out = (tip if on_branch else await resolve(folder, "HEAD")) or last
    merging = await merge_in_progress(folder)
    kept = await source.refs.read(folder)
    known = source.previous.head if on_branch else checked_out
    has_base = checked_out != known and await is_ancestor(folder, source.base_tip, checked_out)
    taken_in = merging or (source.base_tip if has_base and source.base_tip != source.previous.start else None)
    async with staged_work(folder, git_dir, known=known, taken_in=taken_in) as staged:
        if unresolved := await unresolved_files(folder, checked_out, staged, taking_in="incoming" in kept):
            raise KnownError("repos.CONFLICT_UNRESOLVED", files=name_some(unresolved))
        await require_filters(folder, await changed_paths(folder, source.previous.head, staged.tree))
        work = _Work(checked_out, staged.tree)
        if checked_out != last:
            work = await _bring_back(source, last, work)
        start = await _start_of(source, kept, work.commit, merging)
        if work.commit != source.previous.head and await _was_reset_to_base(source, start, work):
            start = source.base_tip
        earlier_start = source.previous.start
        head = await tidy_history(
            folder, source.refs, kept, Change(start, work.commit), earlier_start, work.tree, message
        )
        await _check_out(folder, git_dir, staged, work.tree)
    moves = {source.refs.name("start"): start, source.refs.name("head"): head, source.refs.start_of(head): start}
    if work.commit not in (head, start, source.previous.head):
        moves[source.refs.name(f"commits/{work.commit}")] = work.commit  # as they were before the tidying
    lines = [f"update {ref} {commit}\n" for ref, commit in moves.items()]
    if head != tip:
        lines.append(f"update {branch} {head} {tip}\n" if tip else f"create {branch} {head}\n")
    await git(folder, "update-ref", "-m", "quarterdeck: candidate", "--stdin", stdin="".join(lines).encode())
    if not on_branch:
        await git(folder, "symbolic-ref", "HEAD", branch)
    await end_merge(folder, git_dir)
    if "incoming" in kept:
        await git(folder, "update-ref", "-d", source.refs.name("incoming"))
    return Change(start, head)


async def work_so_far(source: Source) -> tuple[str, str]:
    """The start and the tree that a candidate would have now, as far as that is known without changing anything."""
    folder = source.folder
    last = await resolve(folder, f"refs/heads/{source.branch}") or source.previous.head
    start = await _start_of(source, await source.refs.read(folder), last, await merge_in_progress(folder))
    if await resolve(folder, "HEAD") != last:  # the files are those of another commit
        return start, last
    async with staged_work(folder, await git_folder(folder), known=source.previous.head) as staged:
        return start, staged.tree


async def begin_taking_in(folder: Path, refs: TaskRefs, candidate: Change, onto: str) -> None:
    """Merges `onto` into a worktree that holds `candidate`. It becomes the start of the next candidate.

    Conflicts are left in the files. We begin the merge because a sandboxed worker may not write to git's folder.
    """
    if onto == candidate.start:
        return
    # With `start` as the merge's base, a commit that was dropped or amended since does not come back.
    stand_in = await commit_tree(folder, f"{onto}^{{tree}}", [candidate.start, onto], "The base")
    rewritten = await asyncio.to_thread(rewritten_files, folder, await git_folder(folder))
    if in_the_way := rewritten.intersection(await changed_paths(folder, candidate.start, onto)):
        await git(folder, "checkout-index", "--force", "-u", "-z", "--stdin", stdin=nul_separated(in_the_way))
    await set_ref(folder, refs.name("incoming"), stand_in)
    options = ("--no-commit", "--no-ff", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures")
    nobody = ["user.name=Quarterdeck", "user.email=quarterdeck@localhost"]  # asked for, though nothing is committed
    output = await git(folder, "merge", *options, stand_in, config=nobody, ok=None)
    if not output.ok and not await merge_in_progress(folder):
        raise KnownError("repos.GIT_FAILED", command="merge", folder=folder, cause=output.cause)


async def merge_in_progress(folder: Path) -> str | None:
    """The commit that is being merged in."""
    note = await git_folder(folder) / "MERGE_HEAD"
    return await asyncio.to_thread(lambda: note.read_text().split()[0] if note.exists() else None)


async def _bring_back(source: Source, tip: str, strayed: _Work) -> _Work:
    """Adds what was done on another commit to the task's branch. What conflicts with it is kept aside."""
    folder = source.folder
    began = await where_own_commits_begin(folder, strayed.commit)
    if await is_ancestor(folder, tip, strayed.commit) and await is_ancestor(folder, began, tip):
        return strayed
    await keep_aside(folder, source.refs, began, strayed.commit, strayed.tree)
    trial = await apply_change(folder, tip, began, strayed.tree)
    return _Work(tip, await tree_of(folder, tip) if trial.conflicts else trial.tree)


async def _start_of(source: Source, kept: dict[str, str], commit: str, merging: str | None) -> str:
    """The last start, unless the base has been taken in since: by the engine, or by a merge or rebase of anyone's."""
    folder = source.folder
    start = source.previous.start
    if commit == source.previous.head and not merging and f"starts/{commit}" in kept:
        return start
    if commit != source.previous.head:  # perhaps a candidate that the engine did not live to record
        start = kept.get(f"starts/{commit}", start)
    if merging:
        commit = await commit_tree(folder, f"{commit}^{{tree}}", [commit, merging], "Merge")
    if "incoming" in kept and await is_ancestor(folder, kept["incoming"], commit):
        return await resolve(folder, f"{kept['incoming']}^2") or start
    if source.base_tip == start:
        return start
    fork = await fork_point(folder, source.base_tip, commit, start)
    return start if fork == start else await _past_replayed(folder, start, fork, commit)


async def _past_replayed(folder: Path, start: str, fork: str, commit: str) -> str:
    """A rebase onto a rewritten base also replays what the person dropped from `start`. That is not the work."""
    listing = ("rev-list", "--reverse", "--topo-order", "--cherry-mark", "--right-only")
    lines = (await git(folder, *listing, f"{start}...{commit}", f"^{fork}", "--")).lines
    replayed = list(takewhile(lambda line: line.startswith("="), lines))
    return replayed[-1].removeprefix("=") if replayed else fork


async def _was_reset_to_base(source: Source, start: str, work: _Work) -> bool:
    """Whether the worker left `start` for a base that is behind it. A soft reset keeps the files, and so the start."""
    folder = source.folder
    tip = source.base_tip
    if start == tip or await is_ancestor(folder, start, work.commit) or not await is_ancestor(folder, tip, work.commit):
        return False
    return len(await changed_paths(folder, tip, work.tree)) < len(await changed_paths(folder, start, work.tree))


async def _check_out(folder: Path, git_dir: Path, staged: Staged, tree: str) -> None:
    if tree != staged.tree:  # with two trees, git touches only the files in which they differ
        await git(folder, "read-tree", "--reset", "-u", staged.tree, tree, env={"GIT_INDEX_FILE": str(staged.index)})
    await asyncio.to_thread(staged.index.replace, git_dir / "index")


async def end_merge(folder: Path, git_dir: Path) -> None:
    def remove_files() -> None:
        for name in _MERGE_FILES:
            (git_dir / name).unlink(missing_ok=True)

    await asyncio.to_thread(remove_files)
    for name in await markers_left(folder, "CHERRY_PICK_HEAD", "REVERT_HEAD"):
        await git(folder, "update-ref", "--no-deref", "-d", name)
