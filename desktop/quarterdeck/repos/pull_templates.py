"""Finds a repository's template for pull requests."""

from pathlib import Path, PurePosixPath

from quarterdeck.domain.errors import KnownError
from quarterdeck.repos.git import git
from quarterdeck.system.decoding import decode_text

_FOLDERS = (".github", ".", "docs")  # in GitHub's order
_NAME = "pull_request_template"
_MOST_CHARACTERS = 30_000  # GitHub refuses a description of more than 65,536 characters


async def pull_template(repository: Path, commit: str) -> str:
    """Empty if there is none, or if there are only several to choose from."""
    places = [f"{folder}/" for folder in _FOLDERS]
    entries = [item.partition("\t") for item in (await git(repository, "ls-tree", "-z", commit, "--", *places)).items]
    named = [(PurePosixPath(path), about.split()) for about, _, path in entries]
    found = sorted((each for each in named if each[0].stem.lower() == _NAME), key=lambda each: _rank(*each))
    for _, (mode, kind, object_id) in found:
        if kind == "tree":
            choices = (await git(repository, "ls-tree", "--object-only", object_id)).lines
            if len(choices) == 1:
                return await _read(repository, choices[0])
        elif mode.startswith("100"):
            return await _read(repository, object_id)
    return ""


def _rank(path: PurePosixPath, about: list[str]) -> tuple[bool, int]:
    return about[1] == "tree", _FOLDERS.index(str(path.parent))


async def _read(repository: Path, blob: str) -> str:
    output = await git(repository, "cat-file", "blob", blob)
    try:
        return decode_text(output.data, _NAME).strip()[:_MOST_CHARACTERS]
    except KnownError:  # what is not text is no template
        return ""
