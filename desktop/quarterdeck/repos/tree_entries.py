"""What differs between two trees, as modes and object ids. It reads no file's content."""

from dataclasses import dataclass
from pathlib import Path

from quarterdeck.repos.git import git

GITLINK = "160000"
SYMLINK = "120000"
_ABSENT = "000000"


@dataclass(frozen=True)
class Entry:
    """One path on both sides. The id of a side that lacks it is all zeros."""

    path: str
    old_mode: str
    new_mode: str
    old: str
    new: str

    @property
    def is_added(self) -> bool:
        return self.old_mode == _ABSENT

    @property
    def is_removed(self) -> bool:
        return self.new_mode == _ABSENT


async def changed_entries(folder: Path, old: str, new: str) -> list[Entry]:
    options = ("-r", "-z", "--no-renames", "--ignore-submodules=none")
    items = (await git(folder, "diff-tree", *options, old, new, "--")).items
    pairs = zip(items[::2], items[1::2], strict=True)
    return [Entry(path, *header.removeprefix(":").split()[:4]) for header, path in pairs]
