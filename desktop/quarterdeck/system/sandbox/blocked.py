"""Tells, from what a program printed, that the sandbox is why it failed."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from quarterdeck.system.sandbox.additions import refusal
from quarterdeck.system.sandbox.layout import key_places, view_of
from quarterdeck.system.sandbox.spec import Sandbox, home_of
from quarterdeck.system.sandbox.view import real

_READ_ONLY = re.compile(r"read-only file system|EROFS", re.IGNORECASE)
_CREATING = re.compile(r"(cannot|can't|could not|unable to|failed to) (create|touch|write)|mkdir", re.IGNORECASE)
_MISSING = re.compile(r"no such file|ENOENT|not found|does not exist|cannot find|permission denied|EACCES", re.I)
_PATH = re.compile(r"""(['"`‘])(~?/[^'"`’\0]+)['"`’]|(?<![\w./:-])(~?/[^\s:;,'"`()<>\0]+)""")
_LINE_CHARACTERS = 1000
_MOST_LINES = 200


@dataclass(frozen=True)
class Blocked:
    """What a program could not reach."""

    path: Path  # if it can be allowed, the file or folder to add
    write: bool
    can_allow: bool  # false for the person's keys, the repository, and what would open far too much


def find_blocked(output: str, sandbox: Sandbox, environment: Mapping[str, str]) -> Blocked | None:
    """The last such failure, and one that can be allowed before any other. Blocks."""
    mentions = list(_mentions(output, home_of(environment)))
    if not mentions:
        return None
    view = view_of(sandbox, environment)
    keys = key_places(environment)
    found = []
    for path, line in mentions:
        access = view.access(path)
        # To create a file in a hidden folder fails because the folder is not there.
        write = bool(
            _READ_ONLY.search(line) or (access == "hidden" and _CREATING.search(line) and os.path.isdir(path.parent))
        )
        if write and access in ("read", "hidden"):
            place = next(each for each in (path, *path.parents) if os.path.isdir(each))
        elif access in ("hidden", "scratch") and os.path.exists(path) and path not in view.mounts:
            place = path
        else:
            continue
        is_key = any(map(path.is_relative_to, keys))
        if write and not is_key and refusal(place, sandbox, environment, write=True) and not os.path.lexists(path):
            place = place / path.relative_to(place).parts[0]  # a tool's own folder, which it has yet to make
        can_allow = not is_key and not refusal(place, sandbox, environment, write=write)
        can_allow = can_allow and not (write and _runs_later(place, environment))
        if not any(path.is_relative_to(each) and ".git" in path.parts for each in sandbox.repositories):
            found.append(Blocked(place if can_allow else path, write, can_allow))
    return max(reversed(found), key=lambda each: each.can_allow, default=None)


def _runs_later(place: Path, environment: Mapping[str, str]) -> bool:
    """The person may add such a place themselves, but is not led to."""
    programs = [real(Path(folder)) for folder in environment.get("PATH", "").split(os.pathsep) if folder]
    home = real(home_of(environment))
    is_profile = place.parent == home and place.name.endswith(("rc", "profile", "env", "login", "config"))
    return is_profile or place.is_relative_to("/usr") or any(each.is_relative_to(place) for each in programs)


def _mentions(output: str, home: Path) -> Iterator[tuple[Path, str]]:
    lines = [line[:_LINE_CHARACTERS] for line in output.splitlines()]
    failures = [line for line in lines if _READ_ONLY.search(line) or _MISSING.search(line)]
    for line in failures[-_MOST_LINES:]:
        # The first of several is usually the shell or the program that reports it.
        for found in list(_PATH.finditer(line))[-1:]:
            name = found[2] or found[3]
            yield real(home / name[2:] if name.startswith("~") else Path(name)), line
