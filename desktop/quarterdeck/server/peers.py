"""Tells an agent's process from the person's, so that a worker cannot answer its own permission request.

This stops an agent that tries the obvious. It runs as the same user, so one that sets out to hide can.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

import psutil

from quarterdeck.api.wire import AGENT_VARIABLE

# The person may do everything, an agent may read, and an unknown caller may do nothing.
Peer = Literal["person", "agent", "unknown"]


def folder_mark(home: Path) -> str:
    """The name of the variable that everything started by this folder's engine inherits."""
    return "QUARTERDECK_ENGINE_" + hashlib.sha256(os.fsencode(home.resolve())).hexdigest()[:12].upper()


def identify_process(pid: int | None, home: Path) -> Peer:
    if pid is None:
        return "unknown"
    try:
        return "agent" if _is_agent(psutil.Process(pid), home) else "person"
    except psutil.Error:
        return "unknown"  # it handed the connection on and left


def _is_agent(process: psutil.Process, home: Path) -> bool:
    if process.pid == os.getpid():
        return False
    mark = folder_mark(home)
    # Only the engine's own process has the mark. A program that embeds the server also starts the person's tools.
    if mark in os.environ and any(parent.pid == os.getpid() for parent in process.parents()):
        return True
    environment: dict[str, str] = {}
    with suppress(psutil.AccessDenied):  # as for sshd, when it forwards the socket
        environment = process.environ()
    # An engine that an agent started, as in that agent's own tests, does not take its starter for one of its agents.
    return mark in environment or (AGENT_VARIABLE in environment and AGENT_VARIABLE not in os.environ)
