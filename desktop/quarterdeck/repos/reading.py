"""Reads a file or the history as a commit has it, with no checkout."""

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
    name = f"{commit}:{'' if tree_path(path) == '.' else tree_path(path)}"
    kind = (await git(repository, "cat-file", "-t", name, ok=None)).text
    if kind == "tree":
        return "\n".join(map(printable, (await git(repository, "ls-tree", "-z", "--name-only", name)).items))
    if kind != "blob":
        raise KnownError("reviews.NO_SUCH_FILE", path=path, commit=commit[:10])
    blob = (await git(repository, "rev-parse", name)).text
    data = await checked_out(repository, tree_path(path), blob, _LARGEST_MB * MB)
    if data is None:
        raise KnownError("reviews.FILE_TOO_LARGE", path=path, limit=_LARGEST_MB)
    return decode_text(data, path)


async def recent_history(repository: Path, commit: str, path: str | None) -> list[str]:
    """A line for each of the latest commits, or of those that touch `path`."""
    options = ("-z", f"--max-count={_COMMITS}", "--format=%h %as %an: %s")
    paths = [tree_path(path)] if path else []
    output = await git(repository, "log", *options, commit, "--", *paths, env={"GIT_LITERAL_PATHSPECS": "1"})
    return [printable(line)[:300] for line in output.items]
