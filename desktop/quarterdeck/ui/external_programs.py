"""Hands a folder or an address to the person's other programs."""

import os
import shutil
import sys
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from quarterdeck.domain.errors import KnownError
from quarterdeck.present.plain_text import is_safe_link
from quarterdeck.system.command_lines import split_line
from quarterdeck.system.platforms import start_detached

_EDITORS = ("code", "cursor", "zed", "codium", "subl", "idea", "pycharm", "kate")
_TERMINALS = ("x-terminal-emulator", "gnome-terminal", "konsole", "xfce4-terminal", "kitty", "alacritty", "xterm")


def open_link(url: str) -> None:
    """Addresses come from agents, the forge and programs' output, so only those of the web and mail are opened."""
    if is_safe_link(url):
        QDesktopServices.openUrl(QUrl(url))


def open_editor(folder: Path, chosen: str) -> None:
    try:
        command = split_line(chosen)
    except ValueError as error:
        raise KnownError("review.NOT_OPENED", program=chosen, cause=error) from None
    command = command or [name for name in _EDITORS if shutil.which(name)][:1]
    if not command:
        raise KnownError("review.NO_EDITOR")
    _start([*command, str(folder)], folder)


def open_terminal(folder: Path) -> None:
    if sys.platform == "darwin":
        command = ["open", "-a", "Terminal", str(folder)]
    elif sys.platform == "win32":
        command = ["cmd", "/c", "start", "cmd"]
    else:
        command = [name for name in (os.environ.get("TERMINAL", ""), *_TERMINALS) if shutil.which(name)][:1]
    if not command:
        raise KnownError("review.NO_TERMINAL")
    _start(command, folder)


def _start(command: list[str], folder: Path) -> None:
    # Found before the folder changes, so that a program in the worktree cannot take its place.
    program = shutil.which(os.path.expanduser(command[0]))
    if program is None:
        raise KnownError("review.PROGRAM_MISSING", program=command[0])
    try:
        start_detached([os.path.abspath(program), *command[1:]], cwd=folder)
    except OSError as error:
        raise KnownError("review.NOT_OPENED", program=command[0], cause=error) from None
