"""The process at the other end of the engine's socket."""

import socket
import struct
import sys
from contextlib import suppress

from quarterdeck.domain.errors import KnownError

GLANCE_SECONDS = 1.0  # of silence, after which a client looks at the engine's process


def peer_pid(connection: socket.socket) -> int | None:
    if sys.platform == "win32" or connection.family != socket.AF_UNIX:
        return None
    try:
        if sys.platform == "linux":
            credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        else:
            credentials = connection.getsockopt(0, 2, 4)  # macOS: SOL_LOCAL and LOCAL_PEERPID, unnamed in Python
    except OSError:
        return None
    pid: int = struct.unpack_from("i", credentials)[0]
    return pid or None  # 0: outside our process namespace


def require_not_suspended(connection: socket.socket) -> None:
    """The system accepts connections for a suspended engine, which then says nothing."""
    import psutil

    pid = peer_pid(connection)
    with suppress(psutil.Error):
        if pid and psutil.Process(pid).status() == psutil.STATUS_STOPPED:
            raise KnownError("system.NOT_ANSWERING", pid=pid)
