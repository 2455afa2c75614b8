"""Pushes a task's branch, and fetches what a forge merged."""

import asyncio
import os
from collections.abc import Mapping
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.repos.filters import push_large_files
from quarterdeck.repos.git import Output, git
from quarterdeck.repos.inspection import default_remote
from quarterdeck.repos.refs import resolve
from quarterdeck.repos.wording import without_password
from quarterdeck.system.launcher import Scope
from quarterdeck.text.escapes import without_escapes

_NETWORK_SECONDS = 10 * 60
_GAVE_UP = "failed to push some refs"


async def remote_of(repository: Path, base: str) -> str:
    """The remote that `base` follows, which is also where tasks' branches go."""
    if remote := await default_remote(repository, base):
        return remote
    raise KnownError("repos.NO_REMOTE", folder=repository)


async def _hooks_folder(repository: Path) -> Path:
    output = await git(repository, "rev-parse", "--path-format=absolute", "--git-path", "hooks", hooks=True)
    return Path(output.text)


async def has_push_hook(repository: Path) -> bool:
    if await asyncio.to_thread(os.access, await _hooks_folder(repository) / "pre-push", os.X_OK):
        return True
    return (await git(repository, "config", "--get-regexp", r"^hook\..*\.event$", "^pre-push$", ok=(0, 1))).ok


async def run_push_hook(
    repository: Path, commit: str, branch: str, base: str, scope: Scope, env: Mapping[str, str]
) -> None:
    """Raises if the pre-push hook refuses. It judges the files of `scope.folder`, a worktree at `commit`."""
    remote = await remote_of(repository, base)
    # A relative `core.hooksPath` often names an ignored folder, which only the person's checkout has.
    hooks = [f"core.hooksPath={await _hooks_folder(repository)}"]
    arguments = _push_arguments(remote, commit, branch, "--dry-run")
    output = await git(
        scope.folder, *arguments, hooks=True, scope=scope, config=hooks, env=env, ok=None, seconds=_NETWORK_SECONDS
    )
    if not output.ok and not _refusals(output) and _GAVE_UP in output.errors:
        raise KnownError("pulls.PUSH_FAILED", branch=branch, cause=_said_by_hook(output))
    _require_pushed(output, remote, branch)


async def push_commit(repository: Path, commit: str, branch: str, base: str) -> None:
    """Moves the remote's `branch` to `commit`, never by force. Call `run_push_hook` first."""
    remote = await remote_of(repository, base)
    await push_large_files(repository, remote, commit)
    arguments = _push_arguments(remote, commit, branch, "--no-verify")
    _require_pushed(await git(repository, *arguments, ok=None, seconds=_NETWORK_SECONDS), remote, branch)


def _push_arguments(remote: str, commit: str, branch: str, option: str) -> tuple[str, ...]:
    return ("push", option, "--porcelain", "--no-follow-tags", "--", remote, f"{commit}:refs/heads/{branch}")


def _refusals(output: Output) -> list[str]:
    return [line.rpartition("\t")[2] for line in output.lines if line.startswith("!\t")]


def _require_pushed(output: Output, remote: str, branch: str) -> None:
    if output.ok:
        return
    if refusals := _refusals(output):
        raise KnownError("repos.PUSH_REJECTED", branch=branch, remote=remote, cause=f"{refusals[0]} {output.cause}")
    raise KnownError("repos.PUSH_FAILED", branch=branch, remote=remote, cause=output.cause)


def _said_by_hook(output: Output) -> str:
    lines = [*output.lines, *output.errors.splitlines()]
    said = "\n".join(line for line in lines if _GAVE_UP not in line)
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
