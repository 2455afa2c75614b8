"""Starts the engine when the person logs in, so that triggers fire before any window is opened.

The entry runs `engine start`, so an engine that has nothing to do still leaves by itself.
"""

import hashlib
import os
import re
import sys
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.system.platforms import own_command


def _desktop_word(word: str) -> str:
    """Quoted for a desktop entry's Exec key, and then escaped again as any string in that file."""
    quoted = re.sub(r'(["`$\\])', r"\\\1", word).replace("%", "%%")
    return '"' + quoted.replace("\\", "\\\\").replace("\n", "\\n") + '"'


def entry(home: Path, system: str = sys.platform) -> tuple[Path, bytes]:
    """The file that does it for this data folder, and its content."""
    name = "quarterdeck-" + hashlib.sha256(os.fsencode(home)).hexdigest()[:8]
    command = own_command("engine", "start")
    if system == "darwin":
        import plistlib

        job = {
            "Label": name,
            "ProgramArguments": command,
            "EnvironmentVariables": {"QUARTERDECK_HOME": str(home)},
            "RunAtLoad": True,
            "AbandonProcessGroup": True,
        }
        return Path.home() / "Library" / "LaunchAgents" / f"{name}.plist", plistlib.dumps(job)
    if system == "win32":
        roaming = Path(os.environ.get("APPDATA") or Path.home() / "AppData" / "Roaming")
        lines = ["@chcp 65001 >nul", f'@set "QUARTERDECK_HOME={home}"', "@" + " ".join(f'"{each}"' for each in command)]
        script = "".join(line.replace("%", "%%") + "\r\n" for line in lines)
        return roaming / "Microsoft/Windows/Start Menu/Programs/Startup" / f"{name}.cmd", script.encode()
    words = " ".join(map(_desktop_word, ["env", f"QUARTERDECK_HOME={home}", *command]))
    text = f"[Desktop Entry]\nType=Application\nName=Quarterdeck\nIcon=quarterdeck\nNoDisplay=true\nExec={words}\n"
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    return config / "autostart" / f"{name}.desktop", os.fsencode(text)


def starts_at_login(home: Path) -> bool:
    return os.path.exists(entry(home)[0])


def set_start_at_login(home: Path, wanted: bool) -> None:
    path, content = entry(home)
    try:
        if wanted:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        else:
            path.unlink(missing_ok=True)
    except OSError as error:
        raise KnownError("machines.LOGIN_NOT_SET", path=path, cause=error.strerror) from error
