"""Saves a file so that a crash leaves either all of the old one or all of the new."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

_PAUSES = (0.01, 0.05, 0.2, 0.5)


def write_atomically(path: Path, data: bytes, *, private: bool = False, draft_folder: Path | None = None) -> None:
    """Blocks until the data is on disk. The folder of `path` must exist.

    Only its owner can read a `private` file. The draft is written beside `path`, or in `draft_folder` where nobody
    must see it there. That folder must be on the same file system.
    """
    draft = (draft_folder or path.parent) / f"draft-{os.urandom(6).hex()}.part"
    mode = 0o600 if private else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
        move_into_place(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def move_into_place(draft: Path, path: Path) -> None:
    """The last step of an atomic write, for a draft that other code has written and closed."""
    with draft.open("r+b") as file:
        os.fsync(file.fileno())
        if sys.platform == "darwin":  # where fsync leaves the data in the drive's cache
            import fcntl

            with suppress(OSError):  # not every file system can
                fcntl.fcntl(file, fcntl.F_FULLFSYNC)
    for pause in _PAUSES if sys.platform == "win32" else ():
        try:
            draft.replace(path)
            return
        except PermissionError:  # Windows replaces no file that is open, as it is while a virus scanner reads it
            time.sleep(pause)
    draft.replace(path)
