"""Pushes a task's branch, and fetches what a forge merged."""

from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.repos.git import git
from quarterdeck.repos.inspection import default_remote
from quarterdeck.repos.refs import branch_tip

_NETWORK_SECONDS = 10 * 60


async def _remote(repository: Path, base: str) -> str:
    if remote := await default_remote(repository, base):
        return remote
    raise KnownError("repos.NO_REMOTE", folder=repository)


async def push_branch(folder: Path, branch: str, base: str) -> str:
    """Pushes to the remote that `base` follows, never by force, and returns the commit.

    The person's pre-push hook runs: it may be a guard, and Git LFS uploads through it.
    """
    remote = await _remote(folder, base)
    commit = await branch_tip(folder, branch)
    arguments = ("push", "--porcelain", "--no-follow-tags", "--", remote, f"{commit}:refs/heads/{branch}")
    output = await git(folder, *arguments, hooks=True, ok=None, seconds=_NETWORK_SECONDS)
    if output.ok:
        return commit
    if refusals := [line.rpartition("\t")[2] for line in output.text.splitlines() if line.startswith("!")]:
        raise KnownError("repos.PUSH_REJECTED", branch=branch, remote=remote, cause=f"{refusals[0]} {output.cause}")
    raise KnownError("repos.PUSH_FAILED", branch=branch, remote=remote, cause=output.cause)


async def fetch_branch(repository: Path, branch: str) -> str:
    """Updates the remote-tracking branch and returns its commit. The local branch stays where it is."""
    remote = await _remote(repository, branch)
    tracking = f"refs/remotes/{remote}/{branch}"
    arguments = ("fetch", "--no-tags", "--no-write-fetch-head", "--", remote, f"+refs/heads/{branch}:{tracking}")
    await git(repository, *arguments, seconds=_NETWORK_SECONDS)
    return (await git(repository, "rev-parse", "--verify", tracking)).text
