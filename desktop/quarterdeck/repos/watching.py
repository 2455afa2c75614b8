"""Hears from the operating system when a repository's branches move, or when it goes or comes back."""

import logging
import os
import sys
import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from quarterdeck.domain.errors import KnownError
from quarterdeck.repos.layout import git_folders

if TYPE_CHECKING:
    from watchdog.events import FileSystemEvent
    from watchdog.observers.api import BaseObserver

_TELLING = ("refs/heads", "refs/remotes", "reftable", "packed-refs", "config", "HEAD")  # in the git folder

log = logging.getLogger(__name__)


class RepositoryWatcher:
    """Calls `on_change` with a repository's root, from a thread of its own. Its methods block."""

    def __init__(self, on_change: Callable[[Path], object]) -> None:
        self._on_change = on_change
        self._observer: BaseObserver | None = None
        self._lock = threading.Lock()
        self._git_folders: dict[Path, Path] = {}  # by root
        self._watched: dict[Path, bool] = {}  # and whether with all that is in it
        self._outdated = False  # a watched folder was replaced, and its watch went with it
        self._closed = False

    def watch(self, roots: Collection[Path]) -> None:
        """Call it again after each change, and before reading the repository, so that nothing is missed."""
        with self._lock:
            self._git_folders = {root: _git_folder(root) for root in roots}
            wanted: dict[Path, bool] = {}
            for root, git_dir in self._git_folders.items():
                wanted |= _folders_to_watch(root, git_dir)
            if not self._closed and (self._outdated or wanted != self._watched):
                self._outdated = False
                self._watched = wanted
                self._schedule()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._observer:
                self._observer.stop()
                self._observer.join()

    def _schedule(self) -> None:
        from watchdog import events
        from watchdog.observers import Observer

        if self._observer is None:
            self._observer = Observer()
            self._observer.start()
        self._observer.unschedule_all()
        handler = events.FileSystemEventHandler()
        handler.on_any_event = self._heard  # type: ignore[method-assign]
        kinds = [events.FileCreatedEvent, events.FileDeletedEvent, events.FileMovedEvent]
        kinds += [events.DirCreatedEvent, events.DirDeletedEvent, events.DirMovedEvent]
        for folder, recursive in self._watched.items():
            try:
                self._observer.schedule(handler, folder, recursive=recursive, event_filter=kinds)
            except OSError as error:  # changes are still noticed when somebody asks
                log.warning("Cannot watch %s: %s", folder, error)

    def _heard(self, event: "FileSystemEvent") -> None:
        paths = [Path(os.fsdecode(path)) for path in (event.src_path, event.dest_path) if path]
        for root, git_dir in self._git_folders.items():
            if any(path in (root, git_dir, git_dir / "refs") for path in paths):
                self._outdated = True
                self._on_change(root)
            elif any(path.is_relative_to(git_dir / name) for path in paths for name in _TELLING):
                self._on_change(root)


def _git_folder(root: Path) -> Path:
    with suppress(KnownError):
        return git_folders(root)[1]
    return root / ".git"


def _folders_to_watch(root: Path, git_dir: Path) -> dict[Path, bool]:
    folders = {git_dir: False, git_dir / "refs": True, git_dir / "reftable": False}
    # Only the parent hears of a move. Outside Linux, watching it can cost as much as watching all that is in it.
    if sys.platform == "linux" or not git_dir.is_dir():
        folders |= {root.parent: False, root: False}
    return {folder: recursive for folder, recursive in folders.items() if folder.is_dir()}
