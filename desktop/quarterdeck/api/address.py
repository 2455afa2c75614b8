"""Where the engine of a data folder listens.

That is a socket in the folder itself. Python has no such sockets on Windows, so there it is a loopback port, and a
client first sends a secret that only a reader of the folder can know.
"""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.system.atomic import write_atomically

SOCKET = "engine.sock"
PORT_FILE = "engine.port"
HAS_SOCKET_FILES = hasattr(socket, "AF_UNIX")
_PATH_BYTES = 100  # Linux takes 107 and macOS 103


def unusable(home: Path, error: OSError) -> KnownError:
    return KnownError("api.HOME_UNUSABLE", folder=home, cause=error.strerror or error)


def make_private(home: Path) -> None:
    """Creates the data folder and its `logs`, for their owner only."""
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        home.chmod(0o700)
        (home / "logs").mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise unusable(home, error) from error


@contextmanager
def _short_path(home: Path) -> Iterator[str]:
    """A name of the socket that fits the system's limit, by way of a passing link if the real one does not."""
    if len(os.fsencode(home / SOCKET)) <= _PATH_BYTES:
        yield str(home / SOCKET)
        return
    import tempfile

    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # TMPDIR may be as long as the path to be avoided
        os.symlink(home.absolute(), f"{folder}/home")
        yield f"{folder}/home/{SOCKET}"


def listen(home: Path, *, socket_file: bool = HAS_SOCKET_FILES) -> tuple[socket.socket, bytes | None]:
    """The listening socket, and the line that clients must send first, if any. The caller holds the folder's lock."""
    forget(home)
    if not socket_file:
        listener = socket.create_server(("127.0.0.1", 0))
        secret = os.urandom(32).hex()
        write_atomically(home / PORT_FILE, f"{listener.getsockname()[1]} {secret}".encode(), private=True)
        return listener, secret.encode()
    listener = socket.socket(socket.AF_UNIX)
    try:
        with _short_path(home) as path:
            listener.bind(path)
        (home / SOCKET).chmod(0o600)
        listener.listen()
    except OSError as error:
        listener.close()
        raise unusable(home, error) from error
    return listener, None


def forget(home: Path) -> None:
    for name in (SOCKET, PORT_FILE):
        (home / name).unlink(missing_ok=True)


def dial(home: Path) -> socket.socket | None:
    """None when no engine is listening."""
    by_port = not HAS_SOCKET_FILES or os.path.exists(home / PORT_FILE)
    connection = socket.socket(socket.AF_INET if by_port else socket.AF_UNIX)
    try:
        if by_port:
            port, secret = (home / PORT_FILE).read_text().split()
            connection.connect(("127.0.0.1", int(port)))
            connection.sendall(f"{secret}\n".encode())
        else:
            with _short_path(home) as path:
                connection.connect(path)
    except OSError as error:
        connection.close()
        if isinstance(error, FileNotFoundError | ConnectionError):
            return None
        if by_port and isinstance(error, PermissionError):  # on Windows, while an engine puts the file in place
            return None
        raise unusable(home, error) from error
    return connection
