"""Works out the commit that puts a task's change on its remote branch. A push is final, so it only ever adds."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.repos.git import git
from quarterdeck.repos.merges import Change, apply_change, signs_commits
from quarterdeck.repos.refs import commit_tree, is_ancestor, resolve, tree_of
from quarterdeck.repos.wording import name_some


@dataclass(frozen=True)
class Destination:
    """What the remote has now."""

    base: str
    base_tip: str
    branch: str
    branch_tip: str | None  # None if it lacks the branch


async def prepare_push(repository: Path, change: Change, to: Destination, ours: Sequence[str], message: str) -> str:
    """A commit whose difference from the remote's base is `change`, and which the remote's branch can move up to.

    `ours` are the commits that stood for the task earlier. Anything else on the branch is somebody else's work.
    """
    onto, tree = await _on_remote_base(repository, change, to)
    last = to.branch_tip
    if onto == change.start and (last is None or await is_ancestor(repository, last, change.head)):
        return change.head
    if last is None:
        return await _commit(repository, tree, [onto], message)
    has_base = await is_ancestor(repository, onto, last)
    if has_base and tree == await tree_of(repository, last):
        return last
    commit = await _commit(repository, tree, [last] if has_base else [last, onto], message)
    if last not in ours and not await _keeps_their_work(repository, commit, last, [onto, *ours]):
        raise KnownError("pulls.PUSH_REJECTED", branch=to.branch, commit=last[:12])
    return commit


async def _on_remote_base(repository: Path, change: Change, to: Destination) -> tuple[str, str]:
    """A commit of the remote's base, and its tree with the change made.

    A `start` that the remote lacks is never published: it may hold commits that were dropped, or not yet pushed.
    """
    taken_in = await merge_base(repository, to.base_tip, to.branch_tip) if to.branch_tip else None
    if not await is_ancestor(repository, change.start, to.base_tip):
        onto = to.base_tip
    elif taken_in and not await is_ancestor(repository, taken_in, change.start):
        onto = taken_in  # as after "Update branch" on the forge
    else:
        return change.start, await tree_of(repository, change.head)
    trial = await apply_change(repository, onto, change.start, change.head)
    if trial.conflicts:
        raise KnownError("pulls.PUSH_CONFLICT", base=to.base, files=name_some(trial.conflicts))
    return onto, trial.tree


async def _keeps_their_work(repository: Path, commit: str, theirs: str, known: Sequence[str]) -> bool:
    """Whether `commit` has all that `theirs` adds to the `known` commits."""
    present = [each for each in known if await resolve(repository, f"{each}^{{commit}}")]
    stand_in = await commit_tree(repository, f"{commit}^{{tree}}", present, "Ours")
    if await merge_base(repository, stand_in, theirs) is None:
        return False
    merged = await git(repository, "merge-tree", "--write-tree", "--no-messages", stand_in, theirs, ok=(0, 1))
    return merged.ok and merged.lines[0] == await tree_of(repository, commit)


async def merge_base(repository: Path, one: str, other: str) -> str | None:
    output = await git(repository, "merge-base", one, other, ok=(0, 1))
    return output.text if output.ok else None


async def _commit(repository: Path, tree: str, parents: Sequence[str], message: str) -> str:
    return await commit_tree(repository, tree, parents, message, sign=await signs_commits(repository))
