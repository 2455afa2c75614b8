"""Reads and moves refs, and makes commits."""

import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.repos.git import git

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # `git log` would hand them to the terminal


async def resolve(folder: Path, revision: str) -> str | None:
    output = await git(folder, "rev-parse", "--quiet", "--verify", "--end-of-options", revision, ok=(0, 1))
    return output.text if output.ok else None


async def branch_tip(folder: Path, branch: str) -> str:
    # show-ref takes a name as a name: `main~1` is no branch.
    output = await git(folder, "show-ref", "--verify", "--hash", f"refs/heads/{branch}", ok=None)
    if output.ok:
        return output.text
    if "not a valid ref" in output.errors:
        raise KnownError("repos.BRANCH_MISSING", branch=branch, folder=folder)
    raise KnownError("repos.REPOSITORY_GONE", folder=folder, cause=output.cause)


async def branch_tips(folder: Path) -> dict[str, str]:
    lines = (await git(folder, "for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads")).lines
    return {name: commit for commit, _, name in (line.partition(" ") for line in lines)}


async def current_branch(folder: Path) -> str | None:
    output = await git(folder, "symbolic-ref", "--quiet", "HEAD", ok=(0, 1))
    return output.text.removeprefix("refs/heads/") if output.ok else None


async def tree_of(folder: Path, commit: str) -> str:
    return (await git(folder, "rev-parse", f"{commit}^{{tree}}")).text


async def is_ancestor(folder: Path, older: str, newer: str) -> bool:
    return older == newer or (await git(folder, "merge-base", "--is-ancestor", older, newer, ok=(0, 1))).ok


async def set_ref(folder: Path, ref: str, commit: str) -> None:
    await git(folder, "update-ref", "--create-reflog", "-m", "quarterdeck", ref, commit)


def fresh_ref(kind: str) -> str:
    return f"refs/quarterdeck/{kind}/{time.time_ns()}"


async def commit_tree(
    folder: Path,
    tree: str,
    parents: Iterable[str],
    message: str,
    *,
    env: Mapping[str, str] | None = None,
    sign: bool = False,
) -> str:
    """A commit by the person, or by Quarterdeck where git knows no name. No ref moves."""
    arguments = ["commit-tree", tree, *(part for parent in dict.fromkeys(parents) for part in ("-p", parent))]
    text = _CONTROLS.sub("", message).rstrip().encode(errors="replace") + b"\n"
    if sign:
        with suppress(KnownError):  # a locked key must not hold up the work
            return (await git(folder, *arguments, "-S", stdin=text, env=env, seconds=20)).text
    output = await git(folder, *arguments, stdin=text, env=env, config=["user.useConfigOnly=true"], ok=None)
    if output.ok:
        return output.text
    nobody = {
        f"GIT_{role}_{part}": value
        for role in ("AUTHOR", "COMMITTER")
        for part, value in (("NAME", "Quarterdeck"), ("EMAIL", "quarterdeck@localhost"))
    }
    return (await git(folder, *arguments, stdin=text, env=nobody | dict(env or {}))).text
