"""Pushes a task's branch, and fetches what a forge merged."""

import asyncio
import os
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.repos.git import Output, git
from quarterdeck.repos.inspection import default_remote
from quarterdeck.repos.refs import resolve
from quarterdeck.repos.wording import without_password
from quarterdeck.text.escapes import without_escapes

_NETWORK_SECONDS = 10 * 60


async def remote_of(repository: Path, base: str) -> str:
    """The remote that `base` follows, which is also where tasks' branches go."""
    if remote := await default_remote(repository, base):
        return remote
    raise KnownError("repos.NO_REMOTE", folder=repository)


async def _hooks_folder(repository: Path) -> Path:
    return Path((await git(repository, "rev-parse", "--path-format=absolute", "--git-path", "hooks")).text)


async def has_push_hook(repository: Path) -> bool:
    if await asyncio.to_thread(os.access, await _hooks_folder(repository) / "pre-push", os.X_OK):
        return True
    return (await git(repository, "config", "--get-regexp", r"^hook\..*\.event$", "^pre-push$", ok=(0, 1))).ok


async def push_commit(repository: Path, commit: str, branch: str, base: str, *, checkout: Path | None = None) -> None:
    """Moves the remote's `branch` to `commit`, never by force.

    The person's pre-push hook runs, since it may be a guard. It judges the files of `checkout`, a worktree at `commit`.
    """
    remote = await remote_of(repository, base)
    # A relative `core.hooksPath` often names an ignored folder, which only the person's checkout has.
    hooks = [f"core.hooksPath={await _hooks_folder(repository)}"]
    arguments = ("push", "--porcelain", "--no-follow-tags", "--", remote, f"{commit}:refs/heads/{branch}")
    output = await git(checkout or repository, *arguments, hooks=True, config=hooks, ok=None, seconds=_NETWORK_SECONDS)
    if output.ok:
        return
    if refusals := [line.rpartition("\t")[2] for line in output.text.splitlines() if line.startswith("!")]:
        raise KnownError("repos.PUSH_REJECTED", branch=branch, remote=remote, cause=f"{refusals[0]} {output.cause}")
    if checkout and "failed to push some refs" in output.errors and "fatal:" not in output.errors:
        raise KnownError("pulls.PUSH_FAILED", branch=branch, cause=_said_by_hook(output))
    raise KnownError("repos.PUSH_FAILED", branch=branch, remote=remote, cause=output.cause)


def _said_by_hook(output: Output) -> str:
    lines = [*output.lines, *output.errors.splitlines()]
    said = "\n".join(line for line in lines if "failed to push some refs" not in line)
    return without_password(without_escapes(said)).strip()[-600:]


async def fetch_branch(repository: Path, branch: str) -> str:
    """Updates the remote-tracking branch and returns its commit. The local branch stays where it is."""
    return await _fetch(repository, await remote_of(repository, branch), branch)


async def fetch_for_push(repository: Path, base: str, branch: str) -> tuple[str, str | None]:
    """The remote's commits of `base` and of `branch`, which it may lack."""
    remote = await remote_of(repository, base)
    refs = [f"refs/heads/{base}", f"refs/heads/{branch}"]
    listed = await git(repository, "ls-remote", "--", remote, *refs, ok=None, seconds=_NETWORK_SECONDS)
    if not listed.ok:
        raise KnownError("repos.PUSH_FAILED", branch=branch, remote=remote, cause=listed.cause)
    tips = {ref: commit for commit, _, ref in (line.partition("\t") for line in listed.lines)}

    async def fetched(name: str) -> str | None:
        tip = tips.get(f"refs/heads/{name}")
        if tip is None or await resolve(repository, f"{tip}^{{commit}}"):
            return tip
        return await _fetch(repository, remote, name)

    base_tip = await fetched(base)
    if base_tip is None:
        raise KnownError("pulls.BASE_NOT_PUSHED", base=base, remote=remote)
    return base_tip, await fetched(branch)


async def _fetch(repository: Path, remote: str, branch: str) -> str:
    tracking = f"refs/remotes/{remote}/{branch}"
    arguments = ("fetch", "--no-tags", "--no-write-fetch-head", "--", remote, f"+refs/heads/{branch}:{tracking}")
    await git(repository, *arguments, seconds=_NETWORK_SECONDS)
    return (await git(repository, "rev-parse", "--verify", tracking)).text
