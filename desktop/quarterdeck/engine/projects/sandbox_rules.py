"""Checks the sandbox's settings before they are saved."""

import asyncio
import os
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.projects import listed
from quarterdeck.engine.core.sandboxes import sandbox_for
from quarterdeck.store.tables.projects import ProjectRow
from quarterdeck.system.login_shell import login_environment
from quarterdeck.text.pasted import pasted_path

FOLDER_KEYS = ("sandbox_read", "sandbox_write")


async def require_sandbox() -> None:
    from quarterdeck.system.sandbox.bubblewrap import require_bubblewrap

    await asyncio.to_thread(require_bubblewrap, again=True)


async def checked_folders(home: Path, project: ProjectRow, key: str, text: str | None) -> str | None:
    """One absolute path a line. A new folder to write is made if the one above it is there."""
    from quarterdeck.system.sandbox.additions import refusal

    environment = await login_environment()
    known = listed(getattr(project.rules, key))
    write = key == "sandbox_write"

    def check(line: str) -> str:
        if line in known:  # its disk may be unplugged just now
            return line
        path = Path(os.path.normpath(pasted_path(line)))
        if not path.is_absolute():
            raise KnownError("sandbox.SANDBOX_FOLDER_NOT_FOUND", path=line)
        if error := refusal(path, sandbox_for(home, project, [], home), environment, write=write):
            raise error
        if not os.path.exists(path):
            if not (write and os.access(path.parent, os.W_OK) and path.parent.is_dir()):
                raise KnownError("sandbox.SANDBOX_FOLDER_NOT_FOUND", path=line)
            path.mkdir()
        return os.path.realpath(path)  # a link could be turned elsewhere later

    return "\n".join(dict.fromkeys([await asyncio.to_thread(check, line) for line in listed(text)])) or None
