"""Asks the system not to sleep. The request ends with our process, however that ends."""

import asyncio
import sys
from collections.abc import Callable, Coroutine
from typing import Any

from quarterdeck.domain.errors import KnownError
from quarterdeck.system.launcher import Policy, launch
from quarterdeck.system.processes import end_tree

Until = Callable[[], Coroutine[Any, Any, None]]

if sys.platform == "win32":
    import ctypes

    _CONTINUOUS = 0x80000000
    _SYSTEM_REQUIRED = 0x1
    _holders: list[Until] = []  # Windows keeps one state for the thread

    async def stay_awake(until: Until) -> None:
        set_state = ctypes.windll.kernel32.SetThreadExecutionState
        _holders.append(until)
        set_state(ctypes.c_uint32(_CONTINUOUS | _SYSTEM_REQUIRED))
        try:
            await until()
        finally:
            _holders.remove(until)
            if not _holders:
                set_state(ctypes.c_uint32(_CONTINUOUS))

else:
    _INHIBITOR = (
        ["caffeinate", "-i"]
        if sys.platform == "darwin"
        else ["systemd-inhibit", "--what=sleep", "--who=Quarterdeck", "--why=Agents are working"]
    )

    async def stay_awake(until: Until) -> None:
        """Until `until` returns. Raises KnownError if the system refuses."""
        program = _INHIBITOR[0]
        pipe = asyncio.subprocess.PIPE
        try:
            # The inhibitor lasts as long as `cat`, which ends when its pipe to us closes.
            process, identity = await launch([*_INHIBITOR, "cat"], Policy("tool"), stdin=pipe, stderr=pipe)
        except OSError as error:
            raise KnownError("notify.CANNOT_STAY_AWAKE", program=program, cause=error.strerror) from error
        assert process.stdin and process.stderr
        refusal = asyncio.create_task(process.stderr.read())
        over = asyncio.create_task(until())
        try:
            await asyncio.wait([refusal, over], return_when=asyncio.FIRST_COMPLETED)
            if not over.done():
                cause = refusal.result().decode(errors="replace").strip().rstrip(".")[:200]
                raise KnownError("notify.CANNOT_STAY_AWAKE", program=program, cause=cause or await process.wait())
        finally:
            refusal.cancel()
            over.cancel()
            process.stdin.close()
            await end_tree(identity)
            await process.wait()
