"""Puts a worktree, or some of its files, back as they were. What it leaves stays under the task's refs."""

import asyncio
from pathlib import Path

from quarterdeck.repos.by_products import count_as_by_products
from quarterdeck.repos.candidates import Source, end_merge, work_so_far
from quarterdeck.repos.git import git, nul_separated
from quarterdeck.repos.layout import git_folder
from quarterdeck.repos.merges import Change
from quarterdeck.repos.refs import commit_tree
from quarterdeck.repos.snapshots import staged_work


async def move_branch(source: Source, target: Change, *, is_draft: bool = False) -> None:
    """Makes `target` the candidate, and leaves the files alone. `is_draft` marks its head as the engine's commit."""
    refs = source.refs
    branch = f"refs/heads/{source.branch}"
    moves = {
        refs.name("start"): target.start,
        refs.name("head"): target.head,
        refs.start_of(target.head): target.start,
        refs.name(f"left/{source.previous.head}"): source.previous.head,
        branch: target.head,
    }
    if is_draft:
        moves[refs.name(f"drafts/{target.head}")] = target.head
    lines = "".join(f"update {ref} {commit}\n" for ref, commit in moves.items())
    await git(source.folder, "update-ref", "-m", "quarterdeck: go back", "--stdin", stdin=lines.encode())
    await git(source.folder, "symbolic-ref", "HEAD", branch)


async def commit_as_it_stands(source: Source, start: str, tree: str, message: str) -> Change:
    """Makes one commit on `start` the candidate, for a worktree whose files are `tree`."""
    folder = source.folder
    candidate = Change(start, await commit_tree(folder, tree, [start], message))
    await git(folder, "update-ref", source.refs.name(f"commits/before-{candidate.head}"), "HEAD")
    await move_branch(source, candidate, is_draft=True)
    await git(folder, "read-tree", "--reset", candidate.head)
    return candidate


async def give_up_merge(source: Source, message: str) -> Change:
    """Ends a merge whose conflicts are not resolved. The files, markers and all, become the candidate."""
    start, tree = await work_so_far(source)
    candidate = await commit_as_it_stands(source, start, tree, message)
    await end_merge(source.folder, await git_folder(source.folder))
    await git(source.folder, "update-ref", "-d", source.refs.name("incoming"))
    return candidate


async def return_to(source: Source, target: Change) -> None:
    """The worktree must hold `source.previous`, with nothing uncommitted."""
    folder = source.folder
    git_dir = await git_folder(folder)
    async with staged_work(folder, git_dir) as staged:  # in an index of its own, which no stale lock can block
        env = {"GIT_INDEX_FILE": str(staged.index)}
        await git(folder, "read-tree", "--reset", "-u", staged.tree, target.head, env=env)
        await asyncio.to_thread(staged.index.replace, git_dir / "index")
    await move_branch(source, target)
    # Files that only a later `.gitignore` hid are no part of the earlier work.
    if uncovered := (await git(folder, "ls-files", "-z", "--others", "--exclude-standard")).items:
        await asyncio.to_thread(count_as_by_products, folder, git_dir, uncovered)


async def restore_files(folder: Path, commit: str, paths: list[str]) -> None:
    """A file that `commit` lacks is removed."""
    options = ("--staged", "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul")
    literal = {"GIT_LITERAL_PATHSPECS": "1"}
    await git(folder, "restore", f"--source={commit}", *options, stdin=nul_separated(paths), env=literal)
