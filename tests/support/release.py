"""The first release's program, from git's history."""

import io
import subprocess
import tarfile
from pathlib import Path

RELEASE = "b2cc970"


def unpack_release(folder):
    """Returns the folder, or None if this checkout lacks the commit."""
    command = ["git", "archive", RELEASE, "desktop", "locales", "resources"]
    archive = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True)
    if archive.returncode:
        return None
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder
