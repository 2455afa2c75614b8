"""What differs between Linux, macOS and Windows, and between a bundle and a plain install.

The engine's socket has its branches in `api/address.py`. Every command imports this module, so what only some
of them need is imported inside its functions.
"""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import subprocess
    from collections.abc import Mapping, Sequence

_SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "QT_PLUGIN_PATH", "QML2_IMPORT_PATH")


def data_folder() -> Path:
    if chosen := os.environ.get("QUARTERDECK_HOME"):
        return Path(chosen).expanduser().resolve()
    import platformdirs

    return platformdirs.user_data_path("quarterdeck", appauthor=False)


def has_display() -> bool:
    if sys.platform in ("darwin", "win32"):
        return not os.environ.get("SSH_CONNECTION")
    return any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))


def is_bundle() -> bool:
    return bool(getattr(sys, "frozen", False))


def own_command(*arguments: str) -> list[str]:
    """The argument list that runs this same Quarterdeck."""
    if is_bundle():
        # On Windows the window has a program of its own, which lacks standard streams.
        program = Path(sys.executable).with_name("quarterdeck.exe") if sys.platform == "win32" else sys.executable
        return [str(program), *arguments]
    # -P keeps a `quarterdeck` folder in the working directory from shadowing ours.
    return [sys.executable, "-P", "-m", "quarterdeck", *arguments]


def child_environment() -> dict[str, str]:
    """Our environment as agents, git and other programs should inherit it."""
    bundle = getattr(sys, "_MEIPASS", None)
    return without_bundle(os.environ, Path(bundle)) if bundle else dict(os.environ)


def without_bundle(environment: Mapping[str, str], bundle: Path) -> dict[str, str]:
    """Undoes what PyInstaller's launcher set, which would make other programs load our libraries."""
    clean = {
        name: value
        for name, value in environment.items()
        if not name.startswith("_PYI_") and name != "LD_LIBRARY_PATH_ORIG"
    }
    for name in clean.keys() & _SEARCH_PATHS:
        kept = [folder for folder in clean.pop(name).split(os.pathsep) if not Path(folder).is_relative_to(bundle)]
        if any(kept):
            clean[name] = os.pathsep.join(kept)
    return clean


def own_group() -> dict[str, Any]:
    """Options for `subprocess` or asyncio that put a child out of reach of our terminal and its Ctrl+C."""
    if sys.platform == "win32":
        import subprocess

        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    return {"start_new_session": True}


def start_detached(
    command: Sequence[str], *, log: Path | None = None, cwd: Path | None = None, env: Mapping[str, str] | None = None
) -> subprocess.Popen[bytes]:
    """Starts a program that outlives us. Its output is appended to `log`; `env` adds to the environment."""
    import subprocess
    import threading

    with open(log or os.devnull, "ab") as output:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd=cwd,
            env={**child_environment(), **(env or {})},
            **own_group(),
        )
    threading.Thread(target=process.wait, name="reaper", daemon=True).start()  # or it would linger as a zombie
    return process


def reread_time_zone() -> None:
    """A process otherwise keeps the zone that the machine had when it started."""
    if sys.platform == "win32":
        import ctypes

        ctypes.cdll.ucrtbase._tzset()
    else:
        import time

        time.tzset()
