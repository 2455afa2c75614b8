"""Keeps a confined program from sockets that have no file, such as the X server's.

They belong to the network, which a sandbox shares. Landlock can bar them since Linux 6.12. A rule set with nothing
else in it leaves bubblewrap free to mount.
"""

import ctypes
import struct
from collections.abc import Callable
from functools import cache

_CREATE_RULESET = 444  # system calls, the same on every architecture
_RESTRICT_SELF = 446
_SCOPE_ABSTRACT_UNIX_SOCKET = 1
_SET_NO_NEW_PRIVS = 38


@cache
def barrier() -> Callable[[], None] | None:
    """To be called in the child, before it starts bubblewrap. None where the kernel cannot do it."""
    libc = ctypes.CDLL(None)
    syscall = libc.syscall
    prctl = libc.prctl
    rules = struct.pack("QQQ", 0, 0, _SCOPE_ABSTRACT_UNIX_SOCKET)
    ruleset = syscall(_CREATE_RULESET, rules, ctypes.c_size_t(len(rules)), 0)
    if ruleset < 0:
        return None

    def restrict() -> None:
        if prctl(_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0))) or syscall(_RESTRICT_SELF, ruleset, 0):
            raise OSError("Landlock refused its own rule set")

    return restrict
