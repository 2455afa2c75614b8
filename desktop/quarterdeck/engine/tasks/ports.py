"""Each task's own range of ports, and how its commands learn of it."""

import socket
from contextlib import suppress

from quarterdeck.engine.tasks.context import TaskContext
from quarterdeck.store.transaction import Tx

PORTS_A_TASK = 10
_PORTS = range(21_000, 32_000, PORTS_A_TASK)  # below the range from which systems pick a client's port


def command_environment(context: TaskContext, *, serving: bool) -> dict[str, str]:
    """`run` gets the range's first port and other commands the middle one, so that a check can run beside it."""
    env = {"QUARTERDECK_TASK": context.id, "QUARTERDECK_REPOSITORY": str(context.root)}
    if first := context.task.port:
        env["PORT"] = str(first if serving else first + PORTS_A_TASK // 2)
        env["QUARTERDECK_PORTS"] = f"{first}-{first + PORTS_A_TASK - 1}"
    return env


def _is_free(port: int) -> bool:
    with socket.socket() as probe, suppress(OSError):
        probe.bind(("127.0.0.1", port))
        return True
    return False


def claim_ports(tx: Tx, context: TaskContext) -> TaskContext:
    context.task.set_up = False
    if context.task.port is None:
        taken = {port for (port,) in tx.sql("SELECT port FROM tasks WHERE port IS NOT NULL")}
        # Starting at a place of its own keeps it clear of another engine's tasks, such as the demo's.
        offset = int(context.conversation, 16) % len(_PORTS)
        ranges = (first for first in [*_PORTS[offset:], *_PORTS[:offset]] if first not in taken)
        free = (first for first in ranges if all(map(_is_free, range(first, first + PORTS_A_TASK))))
        context.task.port = next(free, None)
    return context
