"""Names what the machine has run out of. That is no fault of ours, nor of the program that met it."""

import errno
import os
from pathlib import Path

from quarterdeck.domain.errors import KnownError

_PROBE_BYTES = 256 * 1024


def disk_full(path: object) -> KnownError:
    return KnownError("system.DISK_FULL", path=path)


def too_many_files() -> KnownError:
    return KnownError("system.TOO_MANY_FILES")


def shortage(error: BaseException, folder: Path | None = None) -> KnownError | None:
    """`folder` is where we were writing, for an error that names no file."""
    if not isinstance(error, OSError):
        return None
    if error.errno in (errno.EMFILE, errno.ENFILE):
        return too_many_files()
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        path = error.filename or folder
        return disk_full(path) if path else KnownError("common.DISK_FULL")
    return None


def probe(folder: Path) -> KnownError | None:
    """Tries a small write, for when a program failed there without saying why. Unlike free space, it shows a quota."""
    import tempfile

    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(os.urandom(_PROBE_BYTES))
    except OSError as error:
        error.filename = None
        return shortage(error, folder)
    return None
