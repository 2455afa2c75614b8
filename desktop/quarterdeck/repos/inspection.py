"""Finds out whether a folder can be a project's repository, and makes one that can."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.repos.folders import delete_folder
from quarterdeck.repos.git import git
from quarterdeck.repos.locks import exclusively
from quarterdeck.repos.refs import commit_tree, current_branch, resolve
from quarterdeck.repos.wording import without_password
from quarterdeck.system.requirements import OLDEST_GIT

_SHORT_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9-]*/[\w.-]+")
_URL = re.compile(r"(https?|ssh|git|file)://\S.*|[\w.-]+@[\w.-]+:.+|[\w.-]{2,}:[^/\\:].*")
_PROGRESS = re.compile(r"(?:remote: )?([A-Za-z ]+): +(\d+)%")
_PHASES = {"Receiving objects": (0.0, 0.8), "Resolving deltas": (0.8, 0.1), "Updating files": (0.9, 0.1)}


@dataclass(frozen=True)
class RepositoryFacts:
    """What adding a project needs to know of a repository."""

    root: Path
    branch: str | None
    remote: str | None  # its URL, without any password


async def inspect_repository(path: Path) -> RepositoryFacts:
    """Raises unless tasks can start there. `initialise_repository` cures NOT_A_REPOSITORY and NO_COMMITS."""
    root = await _root(path)
    if root is None:
        raise KnownError("repos.NOT_A_REPOSITORY", path=path)
    branch = await current_branch(root)
    if branch is None or not await resolve(root, "HEAD"):
        branch = await _likely_base(root)
    remote = await default_remote(root, branch)
    url = (await git(root, "config", "--get", f"remote.{remote}.url", ok=(0, 1))).text if remote else ""
    return RepositoryFacts(root, branch, (url if url.startswith("ssh:") else without_password(url)) or None)


async def _root(path: Path) -> Path | None:
    if not await asyncio.to_thread(path.is_dir):
        exists = await asyncio.to_thread(path.exists)
        raise KnownError("repos.NOT_A_FOLDER" if exists else "repos.FOLDER_MISSING", path=path)
    version = tuple(map(int, re.findall(r"\d+", (await git(Path(), "version")).text)[:2]))
    if version < OLDEST_GIT:
        found, needed = (".".join(map(str, each)) for each in (version, OLDEST_GIT))
        raise KnownError("repos.GIT_TOO_OLD", found=found, needed=needed)
    top = await git(path, "rev-parse", "--show-toplevel", ok=None, search_upwards=True)
    if top.ok:
        return Path(top.text)
    if "dubious ownership" in top.errors:
        raise KnownError("repos.NOT_OWNED", path=path)
    if "must be run in a work tree" in top.errors:
        inner = Path((await git(path, "rev-parse", "--absolute-git-dir", search_upwards=True)).text)
        if inner.name == ".git" and (await git(inner.parent, "rev-parse", "--show-toplevel", ok=None)).ok:
            return inner.parent
        raise KnownError("repos.BARE_REPOSITORY", path=path)
    if "not a git repository (or any" in top.errors and not await asyncio.to_thread((path / ".git").exists):
        return None
    raise KnownError("repos.REPOSITORY_DAMAGED", path=path, cause=top.cause)


async def _likely_base(root: Path) -> str:
    """For a HEAD that is detached, or on a branch with no commit yet."""
    listing = ("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
    branches = (await git(root, *listing)).lines
    detached = await resolve(root, "HEAD")
    if not branches:
        raise KnownError("repos.DETACHED_HEAD" if detached else "repos.NO_COMMITS", path=root)
    here = (await git(root, *listing, "--points-at=HEAD")).lines if detached else []
    upstream = await git(root, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD", ok=None)
    usual = [upstream.text.removeprefix("refs/remotes/origin/"), "main", "master", "trunk", "develop"]
    for candidates in (here, branches):
        if found := [name for name in usual if name in candidates] or (candidates if len(candidates) == 1 else []):
            return found[0]
    raise KnownError("repos.DETACHED_HEAD", path=root)


async def default_remote(root: Path, branch: str) -> str | None:
    """The name of the remote that `branch` follows, else `origin`, else the first."""
    remotes = (await git(root, "remote")).lines
    followed = (await git(root, "config", "--get", f"branch.{branch}.remote", ok=(0, 1))).text
    return next((name for name in (followed, "origin", *remotes) if name in remotes), None)


async def initialise_repository(path: Path) -> None:
    """`git init` if need be, then a first commit of what is there and not ignored."""
    root = await _root(path)
    created = root is None
    root = root or path
    if created and root.resolve() in (Path.home(), Path(root.anchor)):
        raise KnownError("repos.FOLDER_TOO_BROAD", path=root)
    try:
        if created:
            await git(root, "init", "--quiet")
        if not await resolve(root, "HEAD"):
            await git(root, "add", "--all")
            tree = (await git(root, "write-tree")).text
            await git(root, "update-ref", "HEAD", await commit_tree(root, tree, [], "Initial commit"), "")
    except BaseException:
        if created:
            await delete_folder(root / ".git")
        raise


async def branch_exists(root: Path, name: str) -> bool:
    return "\0" not in name and (await git(root, "show-ref", "--verify", "--quiet", f"refs/heads/{name}", ok=(0, 1))).ok


def clone_url(source: str) -> str | None:
    """What to clone, if `source` is a git URL or GitHub's `owner/repo`."""
    if _SHORT_NAME.fullmatch(source):
        return f"https://github.com/{source.removesuffix('.git')}.git"
    return source if _URL.fullmatch(source) and not source.startswith("-") else None


async def clone(source: str, into: Path, on_progress: Callable[[str, float | None], None]) -> None:
    """`into` appears whole or not at all. `on_progress` gets git's name for the phase, and the share of all done."""
    url = clone_url(source)
    if url is None:
        raise KnownError("repos.NOT_A_URL", source=without_password(source))
    if await asyncio.to_thread(lambda: into.exists() and (not into.is_dir() or any(into.iterdir()))):
        raise KnownError("repos.CLONE_TARGET_EXISTS", path=into)

    def report(line: str) -> None:
        if match := _PROGRESS.match(line):
            span = _PHASES.get(match[1])
            on_progress(match[1], span[0] + span[1] * int(match[2]) / 100 if span else None)

    partial = into.with_name(f".{into.name}.quarterdeck-partial")
    async with exclusively(partial):
        await delete_folder(partial)  # left by a crash
        await _clone(url, partial, into, report)


async def _clone(source: str, partial: Path, into: Path, report: Callable[[str], None]) -> None:
    try:
        await asyncio.to_thread(into.parent.mkdir, parents=True, exist_ok=True)
        arguments = ("clone", "--progress", "--", source, str(partial))
        output = await git(into.parent, *arguments, ok=None, on_line=report, seconds=6 * 3600)
        if not output.ok:
            raise KnownError("repos.CLONE_FAILED", source=without_password(source), cause=output.cause)
        # A submodule that is out of reach leaves the rest usable; each task names what it lacks.
        await git(partial, "submodule", "update", "--init", "--recursive", "--progress", ok=None, on_line=report)
        await asyncio.to_thread(partial.replace, into)
    except OSError as error:
        raise KnownError("repos.CLONE_FAILED", source=without_password(source), cause=error) from error
    finally:
        await delete_folder(partial)
