"""A zip of versions and logs to attach to a bug report: no transcript, no database, and secrets masked."""

import json
import os
import platform
import zipfile
from pathlib import Path

from quarterdeck import __version__
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.limits import KB
from quarterdeck.domain.secrets import masked, secret_values
from quarterdeck.system.platforms import is_bundle

_LOG_BYTES = 512 * KB  # from the end of each
_LATEST_LOGS = 30
_SETTINGS = ("LANG", "LC_ALL", "XDG_SESSION_TYPE", "XDG_CURRENT_DESKTOP", "QT_QPA_PLATFORM", "QT_IM_MODULE", "SHELL")


def _tail(path: Path) -> str:
    with path.open("rb") as file:
        start = file.seek(max(0, path.stat().st_size - _LOG_BYTES))
        data = file.read(_LOG_BYTES)
    # A line that was cut may hold the end of a key without its label.
    return (data.partition(b"\n")[2] if start else data).decode(errors="replace")


def export_diagnostics(home: Path, target: Path, checks: object = None, *, replace: bool = False) -> None:
    """Blocks."""
    known = secret_values(os.environ)
    about = {
        "version": __version__,
        "bundle": is_bundle(),
        "python": platform.python_version(),
        "system": platform.platform(),
        "environment": {name: os.environ.get(name) for name in _SETTINGS},
        "checks": checks,
    }
    try:
        logs = [path for path in (home / "logs").rglob("*.log") if path.is_file() and not path.is_symlink()]
        logs.sort(key=lambda path: (path.parent == home / "logs", path.stat().st_mtime), reverse=True)
        texts = {path.relative_to(home).as_posix(): _tail(path) for path in logs[:_LATEST_LOGS]}
        texts["about.json"] = json.dumps(about, ensure_ascii=False, indent=2)
        with zipfile.ZipFile(target, "w" if replace else "x", zipfile.ZIP_DEFLATED) as archive:
            for name, text in texts.items():
                archive.writestr(name, masked(text, known).encode(errors="replace"))
    except OSError as error:
        raise KnownError("cli_doctor.EXPORT_FAILED", path=target, cause=error.strerror or error) from error
