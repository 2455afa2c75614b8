"""Remembers which tests have failed and then passed on one tree."""

from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from quarterdeck.domain.base import Model
from quarterdeck.system.atomic import write_atomically

_KEPT = 500


class Flake(Model):
    test: str  # empty for the check as a whole
    tree: str
    tasks: list[str]  # those whose work the tree held


class Flakes:
    """One repository's latest. If they are lost, a flaky test only holds a task again."""

    def __init__(self, file: Path) -> None:
        self._file = file

    def read(self) -> list[Flake]:
        try:
            return [Flake.model_validate_json(line) for line in self._file.read_bytes().splitlines()]
        except (OSError, ValidationError):
            return []

    def add(self, seen: list[Flake]) -> list[Flake]:
        """Returns all that are known. Callers take turns."""
        known = self.read()
        if fresh := [flake for flake in seen[:_KEPT] if flake not in known]:
            known = [*known, *fresh][-_KEPT:]
            with suppress(OSError):
                write_atomically(self._file, "\n".join(flake.model_dump_json() for flake in known).encode())
        return known
