"""The range of ports that each task and each check folder has to itself, and how commands learn of it."""

import os
import socket
import zlib
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from quarterdeck.engine.core.ports import PROJECT_PORTS
from quarterdeck.engine.tasks.context import TaskContext
from quarterdeck.store.transaction import Tx

PORTS_A_TASK = 10
_PORTS = range(21_000, PROJECT_PORTS.stop, PORTS_A_TASK)
_FOLDER_PORTS = range(PROJECT_PORTS.start, _PORTS.start, PORTS_A_TASK)


def command_environment(context: TaskContext, first: int | None, *, serving: bool) -> dict[str, str]:
    """`run` gets the range's first port and other commands the middle one, so that a check can run beside it."""
    env = {"QUARTERDECK_TASK": context.id, "QUARTERDECK_REPOSITORY": str(context.root)}
    if first:
        env["PORT"] = str(first if serving else first + PORTS_A_TASK // 2)
        env["QUARTERDECK_PORTS"] = f"{first}-{first + PORTS_A_TASK - 1}"
    return env


def _is_free(port: int) -> bool:
    with socket.socket() as probe, suppress(OSError):
        if os.name == "posix":  # else a connection that has just closed would count as a server
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        probe.bind(("127.0.0.1", port))
        return True
    return False


def _first_free(ranges: range, seed: int, taken: Collection[int | None]) -> int | None:
    # Starting at a place of its own keeps it clear of another engine's ports, such as the demo's.
    offset = seed % len(ranges)
    in_order: list[int] = [*ranges[offset:], *ranges[:offset]]
    for first in in_order:
        if first not in taken and all(map(_is_free, range(first, first + PORTS_A_TASK))):
            return first
    return None


def claim_ports(tx: Tx, context: TaskContext) -> TaskContext:
    context.task.set_up = False
    if context.task.port is None:
        taken = {port for (port,) in tx.sql("SELECT port FROM tasks WHERE port IS NOT NULL")}
        context.task.port = _first_free(_PORTS, int(context.conversation, 16), taken)
    return context


class FolderPorts:
    """The ranges of check folders. A folder keeps its own while that is free, since `setup` may have noted it."""

    def __init__(self) -> None:
        self._claimed: dict[Path, int | None] = {}

    def claim(self, folder: Path, earlier: int | None) -> int | None:
        taken = {port for other, port in self._claimed.items() if other != folder}
        seed = zlib.crc32(os.fsencode(folder))
        if earlier and earlier in _FOLDER_PORTS:
            seed = _FOLDER_PORTS.index(earlier)
        self._claimed[folder] = _first_free(_FOLDER_PORTS, seed, taken)
        return self._claimed[folder]
