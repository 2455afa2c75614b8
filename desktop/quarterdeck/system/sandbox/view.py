"""The file system as a confined program sees it."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

# `scratch` is an empty folder, or a copy of a file, that can be written and is gone when the program ends.
Access = Literal["hidden", "read", "write", "scratch"]

_MOST_LINKS = 40


@dataclass(frozen=True)
class Mount:
    """What is at one path, and below it."""

    access: Access
    source: Path | None = None  # what is shown there, of the real file system
    data: bytes | None = None  # or the content of a file


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


class View:
    """Mounts by their real path. The deepest one over a path decides, and of two at one path the later."""

    def __init__(self) -> None:
        self.mounts = {Path("/"): Mount("read", Path("/"))}
        self._links: dict[Path, str] = {}

    def mount_over(self, path: Path) -> Mount:
        return next(self.mounts[each] for each in (path, *path.parents) if each in self.mounts)

    def access(self, path: Path) -> Access:
        """What the program can do to the real file at `path`."""
        place = real(path)
        top = next(each for each in (place, *place.parents) if each in self.mounts)
        mount = self.mounts[top]
        if mount.data is not None or mount.source == top:
            return mount.access
        return "scratch" if mount.source or mount.access == "scratch" else "hidden"

    def show(self, path: Path, access: Literal["read", "write"] = "read") -> None:
        if os.path.exists(path):
            self.put(path, Mount(access, real(path)))

    def hide(self, path: Path) -> None:
        if os.path.exists(path) and real(path) != Path("/"):
            self.put(path, Mount("hidden"))

    def put(self, path: Path, mount: Mount) -> None:
        self.mounts[real(path)] = mount
        self._note_links(path, _MOST_LINKS)

    def links(self) -> dict[Path, str]:
        """The links that lead to a mount, and would be hidden themselves."""
        return {link: target for link, target in self._links.items() if self.mount_over(link).source is None}

    def _note_links(self, path: Path, depth: int) -> None:
        for each in (path, *path.parents):
            if depth and os.path.islink(each):
                link = real(each.parent) / each.name
                if link not in self._links:
                    self._links[link] = os.readlink(each)
                    self._note_links(link.parent / self._links[link], depth - 1)
