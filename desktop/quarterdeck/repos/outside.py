"""Reads what people did with git themselves: where branches are, and whether a change is on one."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from quarterdeck.repos.diffs import changed_paths
from quarterdeck.repos.git import git
from quarterdeck.repos.merges import apply_change
from quarterdeck.repos.refs import is_ancestor, tree_of

_COMMITS_TRIED = 10
_PATHS_NAMED = 50


@dataclass(frozen=True)
class Branches:
    """Local and remote-tracking branches, as last fetched."""

    tips: dict[str, str]  # by full name
    upstreams: dict[str, str]

    def tip(self, branch: str) -> str | None:
        return self.tips.get(f"refs/heads/{branch}")

    def upstream(self, branch: str) -> str | None:
        """Such as `origin/main`: the branch that it follows, else its namesake on `origin`."""
        ref = self.upstreams.get(f"refs/heads/{branch}") or f"refs/remotes/origin/{branch}"
        return ref.removeprefix("refs/remotes/") if ref.startswith("refs/remotes/") and ref in self.tips else None

    def upstream_tip(self, branch: str) -> str | None:
        return self.tips.get(f"refs/remotes/{self.upstream(branch)}")


async def read_branches(root: Path) -> Branches:
    output = await git(
        root, "for-each-ref", "--format=%(refname) %(objectname) %(upstream)", "refs/heads", "refs/remotes"
    )
    rows = [line.split(" ") for line in output.lines]
    return Branches({ref: tip for ref, tip, _ in rows}, {ref: upstream for ref, _, upstream in rows})


async def commits_behind(root: Path, ours: str, theirs: str) -> int:
    return 0 if ours == theirs else int((await git(root, "rev-list", "--count", f"{ours}..{theirs}")).text)


async def commit_that_took_in(root: Path, tip: str, start: str, head: str, ours: Collection[str]) -> str | None:
    """The commit under `tip` that merged, squashed or picked all of `start..head`. Those in `ours` do not count."""
    paths = await changed_paths(root, start, head)
    if not paths:
        return None
    if await is_ancestor(root, head, tip):
        line = (await git(root, "rev-list", "--first-parent", "--parents", f"{head}..{tip}")).lines
        after = set((await git(root, "rev-list", "--ancestry-path", f"{head}..{tip}")).lines)
        oldest = [commits for commits in map(str.split, line) if commits[0] in after][-1:]
        return oldest[0][0] if oldest and oldest[0][1] != head else head
    listing = ("--literal-pathspecs", "rev-list", "--first-parent", f"--max-count={_COMMITS_TRIED}")
    touching = (await git(root, *listing, f"{start}..{tip}", "--", *paths[:_PATHS_NAMED])).lines
    for commit in reversed(touching):
        trial = await apply_change(root, commit, start, head)
        if not trial.conflicts and trial.tree == await tree_of(root, commit):
            return None if commit in ours else commit
    return None
