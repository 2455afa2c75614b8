"""Recognises failures of git that the person can put right, and of which git's own words say too little."""

import os
import re
from contextlib import suppress
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.system.shortages import probe, too_many_files

_NO_SPACE = re.compile(r"No space left on device|(Disk|Disc) quota exceeded|Out of diskspace", re.I)
_NOT_WRITTEN = re.compile(r"(unable to|could not|couldn't|cannot|failed to) write|write error", re.I)
_LOCK = re.compile(r"Unable to create '(.+\.lock)': File exists|could not lock config file (.+): File exists")
_FILTERING = re.compile(r"filter|subprocess|remote end hung up")
_NO_PROGRAM = re.compile(
    r"cannot run (.+): No such file or directory$"  # git's own words
    r"|: (?:line )?\d+: (.+?): (?:not found|command not found|No such file or directory)$"  # a shell's
    r"|: ([^:\n]+): command not found$",
    re.MULTILINE,
)


def obstacle(errors: str, folder: Path, *, filters: bool) -> KnownError | None:
    """`filters` says that a missing program can only have been a filter. May write a file, so it blocks."""
    errors = "\n".join(line for line in errors.splitlines() if not line.startswith("remote:"))
    if "Too many open files" in errors:
        return too_many_files()
    if _NO_SPACE.search(errors):
        return _shortage_at(folder) or KnownError("common.DISK_FULL")
    if lock := _LOCK.search(errors):
        path = folder / (lock[1] or f"{lock[2]}.lock")
        return KnownError("git_lock.GIT_FAILED", lock=os.path.normpath(path))
    missing = _NO_PROGRAM.search(errors)
    if filters and missing and _FILTERING.search(errors):
        return KnownError("git_filter.GIT_FAILED", folder=folder, program=next(filter(None, missing.groups())))
    return _shortage_at(folder) if _NOT_WRITTEN.search(errors) else None


def _shortage_at(folder: Path) -> KnownError | None:
    """A worktree's repository may be on another disk."""
    places = [folder]
    with suppress(OSError):
        places.append(folder / os.fsdecode((folder / ".git").read_bytes()).removeprefix("gitdir:").strip())
    return next(filter(None, map(probe, places)), None)
