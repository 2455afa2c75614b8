"""The files of one commit, read on demand."""

import posixpath
from pathlib import Path
from typing import Self

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.limits import MB
from quarterdeck.repos.git import git
from quarterdeck.system.decoding import decode_text

_TEXT_BYTES = 2 * MB
_LINK = "120000"


class Tree:
    """Paths are from the top of the repository."""

    def __init__(self, root: Path, paths: dict[str, str], links: set[str]) -> None:
        self.paths = paths  # each with its blob
        self._root = root
        self._links = links
        self._texts: dict[str, str | None] = {}

    @classmethod
    async def of(cls, root: Path, commit: str) -> Self:
        paths = {}
        links = set()
        for item in (await git(root, "ls-tree", "-r", "-z", "--full-tree", commit)).items:
            details, _, path = item.partition("\t")
            mode, kind, blob = details.split(" ")
            if kind == "blob":
                paths[path] = blob
            if mode == _LINK:
                links.add(path)
        return cls(root, paths, links)

    async def text(self, path: str) -> str | None:
        """None if it is absent, huge or not text. A link is followed once."""
        text = await self._blob(path)
        if path in self._links and text:
            return await self._blob(within(posixpath.dirname(path), text))
        return text

    async def _blob(self, path: str) -> str | None:
        if path in self.paths and path not in self._texts:
            output = await git(self._root, "cat-file", "blob", self.paths[path], limit=_TEXT_BYTES)
            try:
                self._texts[path] = None if output.cut else decode_text(output.data, path)
            except KnownError:
                self._texts[path] = None
        return self._texts.get(path)


def within(folder: str, path: str) -> str:
    """`path` as seen from the top, if it is written from `folder`."""
    joined = posixpath.normpath(posixpath.join(folder, path.replace("\\", "/")))
    return "" if joined == "." else joined
