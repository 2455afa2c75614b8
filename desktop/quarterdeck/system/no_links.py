"""Opens a file in a folder where a confined program could swap a link in at any moment."""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Literal


def open_without_links(path: Path, mode: Literal["rb", "wb"]) -> BinaryIO:
    """`path` is absolute and resolved. Raises OSError if a part of it is a link, or it is no plain file.

    Writing creates the folders above it.
    """
    if sys.platform != "linux":  # nothing is confined there
        if mode == "wb":
            path.parent.mkdir(parents=True, exist_ok=True)
        return open(path, mode)
    folder = os.open("/", os.O_PATH)
    try:
        for name in path.parts[1:-1]:
            if mode == "wb":
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=folder)
            above = folder
            folder = os.open(name, os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=above)
            os.close(above)
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC if mode == "wb" else os.O_RDONLY
        descriptor = os.open(path.name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o666, dir_fd=folder)
    finally:
        os.close(folder)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(f"{path} is not a plain file")
    return open(descriptor, mode)
