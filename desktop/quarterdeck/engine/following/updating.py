"""Brings a base branch up to date with its remote, when the person asks."""

from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.projects import Repository
from quarterdeck.repos.git import git
from quarterdeck.repos.inspection import default_remote
from quarterdeck.repos.landing import land
from quarterdeck.repos.locks import exclusively
from quarterdeck.repos.merges import combine
from quarterdeck.repos.outside import read_branches
from quarterdeck.repos.refs import branch_tip, is_ancestor


async def update_base(repository: Repository) -> None:
    """Fetches, then fast-forwards. A base with commits of its own gets a merge commit, as from `git pull`."""
    root = Path(repository.path)
    base = repository.base
    remote = await default_remote(root, base)
    if remote is None:
        raise KnownError("repos.NO_REMOTE", folder=root)
    await git(root, "fetch", "--no-tags", "--no-write-fetch-head", "--", remote)
    async with exclusively(root / "landing"):
        branches = await read_branches(root)
        upstream = branches.upstream(base)
        theirs = branches.upstream_tip(base)
        if theirs is None:
            raise KnownError("repositories.NO_UPSTREAM", base=base, remote=remote)
        ours = await branch_tip(root, base)
        if await is_ancestor(root, theirs, ours):
            return
        diverged = KnownError("repositories.BASE_DIVERGED", base=base, upstream=upstream, path=root)
        if not await is_ancestor(root, ours, theirs) and await _avoids_merges(root, base):
            raise diverged
        try:
            updated = await combine(root, [ours, theirs], f"Merge {upstream} into {base}")
        except KnownError as error:
            if error.code != "MERGE_CONFLICT":
                raise
            raise diverged from error
        if not await land(root, base, ours, updated):
            raise KnownError("tasks.BASE_KEEPS_MOVING", base=base)


async def _avoids_merges(root: Path, base: str) -> bool:
    async def setting(key: str) -> str:
        return (await git(root, "config", "--get", key, ok=(0, 1))).text.lower()

    rebase = await setting(f"branch.{base}.rebase") or await setting("pull.rebase")
    return rebase not in ("", "false") or await setting("pull.ff") == "only"
