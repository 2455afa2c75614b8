"""Starts the engine when none runs. Any number of clients may try at once: the folder's lock picks one engine."""

import json
import os
import socket
import time
from contextlib import suppress
from pathlib import Path

from quarterdeck.api.address import dial, make_private
from quarterdeck.domain.errors import KnownError
from quarterdeck.system.platforms import own_command, start_detached
from quarterdeck.system.shortages import probe, shortage

FOLDER_TAKEN = 75  # the exit status of a detached engine that found the lock held
START_SECONDS = 90  # a migration of a large store on a busy machine
_RETRY_SECONDS = 1.0


def reach(home: Path, *, start: bool = True) -> socket.socket:
    """A connection to the folder's engine. Blocks while one starts."""
    if connection := dial(home):
        return connection
    if not start:
        raise KnownError("api.NOT_RUNNING")
    make_private(home)
    output = home / "logs" / f"start-{os.urandom(4).hex()}.log"
    try:
        return _start(home, output)
    except OSError as error:
        raise shortage(error, home) or KnownError("api.START_FAILED", cause=error) from error
    finally:
        with suppress(OSError):  # Windows keeps an open file; there the next engine sweeps it away
            output.unlink()


def _start(home: Path, output: Path) -> socket.socket:
    command = own_command("engine", "run", "--detached")
    environment = {"QUARTERDECK_HOME": str(home.absolute())}
    process = start_detached(command, log=output, cwd=home, env=environment)
    started = time.monotonic()
    deadline = started + START_SECONDS
    while (connection := dial(home)) is None:
        status = process.returncode
        now = time.monotonic()
        if status not in (None, 0, FOLDER_TAKEN):
            raise _failure(output, status)
        if now > deadline:
            raise KnownError("api.START_TIMED_OUT", seconds=START_SECONDS, log=home / "logs" / "engine.log")
        if status is not None and now - started > _RETRY_SECONDS:  # the lock's holder may have been on its way out
            output.write_bytes(b"")
            process = start_detached(command, log=output, cwd=home, env=environment)
            started = now
        time.sleep(0.01)
    return connection


def _failure(output: Path, status: int | None) -> KnownError:
    """A detached engine's last line is the known error that stopped it, as JSON, if it was one."""
    lines = output.read_text(encoding="utf-8", errors="replace").strip().splitlines()
    try:
        return KnownError.from_wire(json.loads(lines[-1]))
    except (IndexError, ValueError, KeyError, TypeError):
        cause = "\n".join(lines[-8:]) or f"exit {status}"
        # On a full disk it could not even write why.
        return probe(output.parent) or KnownError("api.START_FAILED", cause=cause)
