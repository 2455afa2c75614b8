"""Builds the commits that put a candidate on a base. No branch moves, so one result can be the next one's tip."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from quarterdeck.repos.git import git
from quarterdeck.repos.merges import Change, apply_change, clean_tree, signs_commits, trial_landing
from quarterdeck.repos.refs import commit_tree, is_ancestor, tree_of

Method = Literal["merge", "squash", "rebase"]


@dataclass(frozen=True)
class Messages:
    """What the landing's commits say."""

    change: str  # for the change as one commit
    merge: str  # for a merge commit
    rewords_head: bool = False  # the candidate's last commit says `change` too
    folds: bool = False  # the candidate's own commits are not to be kept


@dataclass(frozen=True)
class Commit:
    """One commit of a candidate."""

    id: str
    parent: str
    author: dict[str, str]  # as git's environment
    message: str


async def read_commits(repository: Path, change: Change, *options: str) -> list[Commit]:
    """Oldest first. `options` are those of `git log`."""
    listing = ("log", "-z", "--reverse", "--topo-order", "--format=%H%n%P%n%an%n%ae%n%aI%n%B", *options)
    commits = []
    for item in (await git(repository, *listing, change.head, "--not", change.start, "--")).items:
        commit, parents, name, email, date, message = item.split("\n", 5)
        author = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": date}
        commits.append(Commit(commit, parents, author, message.strip()))
    return commits


async def commits_of(repository: Path, change: Change) -> list[Commit]:
    """Oldest first. Empty unless they are one line from `start`: any other parent leads to what no diff showed."""
    commits = await read_commits(repository, change)
    line = [change.start, *(commit.id for commit in commits)]
    return commits if [commit.parent for commit in commits] == line[:-1] else []


async def prepare_landing(repository: Path, tip: str, change: Change, method: Method, messages: Messages) -> str:
    """The commit to which the base would fast-forward; `tip` itself if it lacks nothing. Raises MERGE_CONFLICT."""
    tree = clean_tree(await trial_landing(repository, tip, [change]))
    if tree == await tree_of(repository, tip):
        return tip
    sign = await signs_commits(repository)
    commits = [] if method == "squash" or messages.folds else await commits_of(repository, change)
    if commits and messages.rewords_head and commits[-1].message != messages.change:
        commits[-1] = await _reworded(repository, commits[-1], messages.change)
    if method == "merge" and commits and not sign and await is_ancestor(repository, change.start, tip):
        side = commits[-1].id
    else:
        replayed = await _replay(repository, tip, commits, tree, sign)
        side = replayed or await commit_tree(repository, tree, [tip], messages.change, sign=sign)
    if method == "merge":
        return await commit_tree(repository, tree, [tip, side], messages.merge, sign=sign)
    return side


async def _reworded(repository: Path, commit: Commit, message: str) -> Commit:
    remade = await commit_tree(repository, f"{commit.id}^{{tree}}", [commit.parent], message, env=commit.author)
    return replace(commit, id=remade, message=message)


async def _replay(repository: Path, tip: str, commits: list[Commit], tree: str, sign: bool) -> str | None:
    """`commits` made again on `tip`, or None unless they apply cleanly and end at `tree`."""
    result = tip
    for commit in commits:
        if commit.parent == result and not sign:
            result = commit.id
            continue
        trial = await apply_change(repository, result, commit.parent, commit.id)
        if trial.conflicts:
            return None
        if trial.tree != await tree_of(repository, result):
            result = await commit_tree(repository, trial.tree, [result], commit.message, env=commit.author, sign=sign)
    return result if await tree_of(repository, result) == tree else None
