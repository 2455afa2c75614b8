"""What a confined program may reach."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+):-([^}]*)\}")


@dataclass(frozen=True)
class AgentFiles:
    """Where an agent keeps things. In a sandbox its folders start empty, and hold only what is named here.

    Relative paths are within the first of `folders`.
    """

    name: str = ""
    folders: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()  # the person's, read-only
    copied: Mapping[str, str] = field(default_factory=dict)  # it rewrites these, so it gets a copy: place = source
    sessions: tuple[str, ...] = ()  # folders that last, and belong to the project
    sign_in: tuple[str, ...] = ()  # the person's own file, writable so that a renewed token is not lost
    guarded_sign_in: tuple[str, ...] = ()  # one that can also name a program, so only renewed tokens are taken back
    variables: Mapping[str, str] = field(default_factory=dict)  # each is set to a path
    keys: tuple[str, ...] = ("*_API_KEY",)  # patterns of the variables that it signs in with


@dataclass(frozen=True)
class Sandbox:
    """One program's limits. Besides these it reads the system's folders and the person's toolchains."""

    folder: Path  # its own checkout
    data_folder: Path
    project_folder: Path  # in the data folder: the project's caches, and its agents' sessions
    writable: bool = True  # whether it may change `folder`
    repositories: tuple[Path, ...] = ()  # the project's checkouts and their git folders, to read
    hidden: tuple[Path, ...] = ()  # other checkouts and worktrees
    read: tuple[Path, ...] = ()  # what the person has added
    write: tuple[Path, ...] = ()
    variables: tuple[str, ...] = ()  # patterns of keys that the person passes in
    programs: tuple[str, ...] = ()  # words of the commands that it will run, which may name files
    git_folder: Path | None = None  # for a hook or a check, which may stage files: it gets a copy to change
    agent_files: AgentFiles | None = None

    @property
    def caches(self) -> Path:
        return self.project_folder / "caches"


def home_of(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("HOME") or Path.home())


def expand(pattern: str, environment: Mapping[str, str], within: Path | None = None) -> Path | None:
    """None if it names a variable that is not set."""
    if found := _VARIABLE.match(pattern):
        value = environment.get(found[1] or found[2]) or found[3]
        if not value or not value.startswith(("/", "~")):
            return None
        pattern = value + pattern[found.end() :]
    if pattern == "~" or pattern.startswith("~/"):
        return home_of(environment) / pattern[2:]
    return Path(os.path.normpath((within or Path("/")) / pattern))


def expand_all(patterns: Iterable[str], environment: Mapping[str, str], within: Path | None = None) -> Iterator[Path]:
    return filter(None, (expand(pattern, environment, within) for pattern in patterns))
