"""Saves a small file so that a crash leaves either all of the old one or all of the new."""

import os
from pathlib import Path


def save_private(path: Path, data: bytes) -> None:
    """Only its owner can read it. One writer at a time."""
    draft = path.with_name(f"{path.name}.new")
    with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
