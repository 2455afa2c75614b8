"""Reads a file or the history as a commit has it, with no checkout."""

import asyncio
from pathlib import Path, PurePosixPath

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.limits import MB
from quarterdeck.repos.filters import checked_out
from quarterdeck.repos.git import git
from quarterdeck.repos.wording import printable
from quarterdeck.system.decoding import decode_text

_LARGEST_MB = 4
_COMMITS = 30


def tree_path(path: str) -> str:
    """`path` as git names it, from the repository's root. The root itself is `.`."""
    plain = PurePosixPath(path)
    if plain.is_absolute() or ".." in plain.parts or "\0" in path:
        raise KnownError("reviews.PATH_NOT_RELATIVE", path=path)
    return str(plain)


async def text_at(repository: Path, commit: str, path: str) -> str:
    """A file's text, a link's target, or a folder's names."""
    name = _object_name(commit, path)
    if await _kind_of(repository, name) == "tree":
        return "\n".join(map(printable, (await git(repository, "ls-tree", "-z", "--name-only", name)).items))
    return await file_at(repository, commit, path)


async def file_at(repository: Path, commit: str, path: str) -> str:
    """A file's text, or a link's target. `commit` may be a tree."""
    name = _object_name(commit, path)
    kind = await _kind_of(repository, name)
    if kind == "tree":
        raise KnownError("reading.IS_A_FOLDER", path=path)
    if kind != "blob":
        raise KnownError("reviews.NO_SUCH_FILE", path=path, commit=commit[:10])
    data = await checked_out(repository, tree_path(path), name, _LARGEST_MB * MB)
    if data is None:
        raise KnownError("reviews.FILE_TOO_LARGE", path=path, limit=_LARGEST_MB)
    return await asyncio.to_thread(text_of, data, path)


def text_of(data: bytes, path: str) -> str:
    try:
        return decode_text(data, path)
    except KnownError as error:
        if b"\0" in data:
            raise KnownError("reading.BINARY_FILE", path=path) from error
        raise


async def files_at(repository: Path, commit: str) -> list[str]:
    """Submodules are left out."""
    entries = (await git(repository, "ls-tree", "-r", "-z", commit)).items
    return [printable(entry.partition("\t")[2]) for entry in entries if entry.split(" ", 2)[1] == "blob"]


def _object_name(commit: str, path: str) -> str:
    return f"{commit}:{'' if tree_path(path) == '.' else tree_path(path)}"


async def _kind_of(repository: Path, name: str) -> str:
    return (await git(repository, "cat-file", "-t", name, ok=None)).text


async def recent_history(repository: Path, commit: str, path: str | None) -> list[str]:
    """A line for each of the latest commits, or of those that touch `path`."""
    options = ("-z", f"--max-count={_COMMITS}", "--format=%h %as %an: %s")
    paths = [tree_path(path)] if path else []
    output = await git(repository, "log", *options, commit, "--", *paths, env={"GIT_LITERAL_PATHSPECS": "1"})
    return [printable(line)[:300] for line in output.items]
