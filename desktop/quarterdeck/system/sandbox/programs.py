"""Finds what has to be readable for a program in a hidden folder to run."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import quarterdeck
from quarterdeck.system.sandbox.view import real
from quarterdeck.text.assets import asset


def of_folder(folder: Path) -> Iterator[Path]:
    """The installations behind a folder on the PATH, whose entries may be links into others."""
    yield from _installation(folder)
    with suppress(OSError), os.scandir(folder) as entries:
        links = [Path(entry.path) for entry in entries if entry.is_symlink()]
        for link in links:
            yield from of_file(link)


def of_file(file: Path) -> Iterator[Path]:
    """For a program or a script, which may need the files around it."""
    if os.path.isfile(file):
        yield file
        for folder in {file.parent, real(file).parent}:
            yield from _installation(folder)


def of_quarterdeck() -> Iterator[Path]:
    """An agent may run our relay, or one of our adapters."""
    yield from of_file(Path(sys.executable))
    yield from (Path(quarterdeck.__file__).parent, asset("locales"))
    yield from (Path(folder) for folder in sys.path if folder.endswith("-packages"))


def _installation(folder: Path) -> Iterator[Path]:
    if "node_modules" in folder.parts:
        yield Path(*folder.parts[: folder.parts.index("node_modules") + 1])
    elif folder.name == "bin" and folder.parent.name != ".local" and os.path.isdir(folder.parent / "lib"):
        yield folder.parent
    yield folder
