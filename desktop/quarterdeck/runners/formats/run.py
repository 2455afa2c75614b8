"""What every reader is given, and what it gives back."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.runners.results import Result
from quarterdeck.system.decoding import read_text


@dataclass
class Run:
    """One start of one runner."""

    runner: str
    results: list[Result] = field(default_factory=list)
    stopped_early: bool = False


class Checkout:
    """The folder that the tests ran in, for turning what reports call a test into one of its files."""

    def __init__(self, path: Path, files: Collection[str], folder: str = "") -> None:
        self.path = path
        self.files = files  # those that git tracks
        self.folder = folder  # where the check starts
        self.spellings = sorted({str(path), str(path.resolve())}, key=len, reverse=True)
        self._relative: dict[str, str] = {}

    def relative(self, path: str) -> str:
        """From the top. A relative `path` is taken from the check's folder. Empty if it lies outside."""
        if path not in self._relative:
            place = Path(os.path.normpath(self.path / self.folder / path))
            inside = [place.relative_to(top).as_posix() for top in self.spellings if place.is_relative_to(top)]
            self._relative[path] = inside[0] if inside and inside[0] != "." else ""
        return self._relative[path]

    def named(self, name: str) -> list[str]:
        return self._by_name.get(name, [])

    def ending_in(self, ending: str, near: str = "") -> str:
        """The tracked file with this ending that shares the most of its path with `near`, if there is one."""
        found = [path for path in self.named(posixpath.basename(ending)) if f"/{path}".endswith(f"/{ending}")]
        return max(found, key=lambda path: (shared_depth(path, near), -len(path)), default="")

    def text(self, path: str) -> str:
        try:
            return read_text(self.path / path) if (self.path / path).is_file() else ""
        except (OSError, KnownError):
            return ""

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        for path in sorted(self.files):
            by_name[path.rpartition("/")[2]].append(path)
        return by_name


def shared_depth(path: str, other: str) -> int:
    return len(Path(posixpath.commonpath([path, other])).parts)
