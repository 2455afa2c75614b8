"""Works out merges, squashes, rebases and reverts as commits that no branch or folder has yet."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.repos.git import git
from quarterdeck.repos.refs import commit_tree, is_ancestor, tree_of
from quarterdeck.repos.wording import name_some, printable


@dataclass(frozen=True)
class Trial:
    """The result of a merge that was tried without touching any checkout."""

    tree: str  # with markers in it, if there are conflicts
    conflicts: list[str]
    labels: tuple[str, str] = ("", "")  # what those markers call the two sides


@dataclass(frozen=True)
class Change:
    """A candidate: the difference between two commits, which is all that may land."""

    start: str
    head: str


async def _merge_trees(repository: Path, ours: str, theirs: str) -> Trial:
    options = ("--write-tree", "--name-only", "--no-messages", "-z")
    output = await git(repository, "merge-tree", *options, ours, theirs, ok=(0, 1))
    if not output.items:
        raise KnownError("repos.GIT_FAILED", command="merge-tree", folder=repository, cause=output.cause)
    tree, *paths = output.items
    # A few kinds of conflict, such as a split folder rename, belong to no file.
    return Trial(
        tree, [] if output.ok else sorted({printable(path) for path in paths if path}) or ["."], (ours, theirs)
    )


async def combine(repository: Path, commits: Sequence[str], message: str) -> str:
    """One commit that holds them all. Raises MERGE_CONFLICT."""
    result = commits[0]
    for commit in commits[1:]:
        if await is_ancestor(repository, result, commit):
            result = commit
        elif not await is_ancestor(repository, commit, result):
            tree = clean_tree(await _merge_trees(repository, result, commit))
            result = await commit_tree(repository, tree, [result, commit], message)
    return result


async def fork_point(repository: Path, base: str, head: str, start: str) -> str:
    """What `head` is compared with to show only its own work, though it may have taken in `base` since `start`."""
    shared = await git(repository, "merge-base", base, head, ok=(0, 1))
    if not shared.ok or await is_ancestor(repository, shared.text, start):
        return start
    if await is_ancestor(repository, start, shared.text) or not await is_ancestor(repository, start, head):
        return shared.text
    trial = await _merge_trees(repository, start, shared.text)
    return shared.text if trial.conflicts else await commit_tree(repository, trial.tree, [start, shared.text], "Base")


def clean_tree(trial: Trial) -> str:
    if trial.conflicts:
        raise KnownError("repos.MERGE_CONFLICT", files=name_some(trial.conflicts))
    return trial.tree


async def apply_change(repository: Path, onto: str, before: str, after: str) -> Trial:
    """The change from `before` to `after`, made to `onto`. Git before 2.40 cannot be told a merge's base."""
    trees = (await git(repository, "rev-parse", *(f"{each}^{{tree}}" for each in (onto, before, after)))).lines
    onto_tree, before_tree, after_tree = trees
    if onto_tree in (before_tree, after_tree):
        return Trial(after_tree, [])
    ours, theirs = [await commit_tree(repository, tree, [before], "Side") for tree in (onto_tree, after_tree)]
    return await _merge_trees(repository, ours, theirs)


async def trial_landing(repository: Path, tip: str, changes: Sequence[Change]) -> Trial:
    """The tree that landing `changes` on `tip`, in this order, would give. The conflicts are the last change's.

    An earlier change that conflicts is its own worker's to resolve. The last is then tried on its own start.
    """
    *earlier, last = changes
    onto = tip
    for change in earlier:
        trial = await _apply_unless_merged(repository, tip, onto, change)
        if trial.conflicts:
            return Trial(await tree_of(repository, last.head), [])
        onto = trial.tree
    return await _apply_unless_merged(repository, tip, onto, last)


async def _apply_unless_merged(repository: Path, tip: str, onto: str, change: Change) -> Trial:
    if await is_ancestor(repository, change.head, tip):
        return Trial(await tree_of(repository, onto), [])
    return await apply_change(repository, onto, change.start, change.head)


async def signs_commits(repository: Path) -> bool:
    return (await git(repository, "config", "--type=bool", "--get", "commit.gpgSign", ok=None)).text == "true"


async def prepare_revert(repository: Path, base: str, before: str, after: str, title: str) -> str:
    """A commit on `base` that undoes the step from `before` to `after`."""
    trial = await apply_change(repository, base, after, before)
    if trial.conflicts:
        raise KnownError("repos.REVERT_CONFLICT", files=name_some(trial.conflicts))
    if trial.tree == await tree_of(repository, base):
        return base
    message = f'Revert "{title}"\n\nThis reverts {before[:12]}..{after[:12]}.'
    return await commit_tree(repository, trial.tree, [base], message, sign=await signs_commits(repository))
