"""Starts process trees, and ends them without touching anything else.

A process is known by its id and its start time, because ids are reused. A descendant that has left its session and
lost its parent is still known by a mark in its environment. All three can be stored, and used by a later engine.

A daemon that renames itself overwrites its environment. On Linux the mark is therefore also the value of the limit
on file locks, which the kernel has not enforced since 2.4.25, but which every descendant inherits and shows.
"""

import asyncio
import os
import secrets
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from quarterdeck.system.platforms import child_environment, own_group

GRACE_SECONDS = 3.0
_KILL_ROUNDS = 5  # a process may fork between our look and our signal
_MARK = "QUARTERDECK_TREE_"  # the mark is in the name, so that trees within trees keep every mark
STARTER = "OF_"  # begins the mark of a process that starts trees, as opposed to that of one tree
OWN_MARK = STARTER + secrets.token_hex(8).upper()  # on every tree that this process starts
_STARTER_DIGITS = 7  # a tree's mark begins with this much of its starter's
_LIMIT_TAG = "1"  # with a tree's 15 hexadecimal digits after it, far above any limit that somebody would set


@dataclass(frozen=True)
class ProcessId:
    """Names one process for good, although the system reuses its pid."""

    pid: int
    started: float  # only for comparing: not a date on every system
    mark: str = field(default="", compare=False)  # set by `spawn`


def _started(process: psutil.Process) -> float:
    if sys.platform in ("linux", "darwin"):
        # There `create_time` moves when the clock is set. psutil tells processes apart by this value, which does not.
        return round(float(process._proc.create_time(monotonic=True)), 2)  # type: ignore[attr-defined]
    return round(process.create_time(), 2)


def identify(pid: int, mark: str = "") -> ProcessId:
    """A process that has already gone gets an identity that matches nothing."""
    try:
        return ProcessId(pid, _started(psutil.Process(pid)), mark)
    except psutil.Error:
        return ProcessId(pid, -1, mark)


def _alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _find(identity: ProcessId) -> psutil.Process | None:
    with suppress(psutil.Error):
        process = psutil.Process(identity.pid)
        if _started(process) == identity.started:
            return process
    return None


def is_running(identity: ProcessId) -> bool:
    process = _find(identity)
    return process is not None and _alive(process)


def marked(env: Mapping[str, str], *, owned: bool = True) -> tuple[dict[str, str], str]:
    """The environment for the root of a new tree, and the mark to give `identify`.

    A tree that is not `owned` is left alone when our own trees are ended after a crash.
    """
    mark = _digits(OWN_MARK) + secrets.token_hex(4).upper()
    marks = (mark, OWN_MARK) if owned else (mark,)
    return {**env, **{_MARK + each: "1" for each in marks}}, mark


def _digits(mark: str) -> str:
    return mark.removeprefix(STARTER)[:_STARTER_DIGITS] if mark.startswith(STARTER) else mark


def tree_options(env: Mapping[str, str], *, owned: bool = True, daemons: bool = False) -> tuple[dict[str, Any], str]:
    """asyncio's options for the root of a new tree, and its mark. To follow `daemons` costs a full fork."""
    env, mark = marked(env, owned=owned)
    options = {"env": env, **own_group()}
    if sys.platform == "linux" and daemons:
        import resource

        _, hard = resource.getrlimit(psutil.RLIMIT_LOCKS)
        if hard == resource.RLIM_INFINITY:
            # One call into C, so the forked child needs no lock that another thread may hold.
            options["preexec_fn"] = partial(resource.setrlimit, psutil.RLIMIT_LOCKS, (int(_LIMIT_TAG + mark, 16), hard))
    return options, mark


async def spawn(
    command: Sequence[str],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    owned: bool = True,
    daemons: bool = False,
    **streams: Any,
) -> tuple[asyncio.subprocess.Process, ProcessId]:
    """Starts a tree that `end_tree` can end whole. `env` is the entire environment. The engine uses the launcher."""
    options, mark = tree_options(child_environment() if env is None else env, owned=owned, daemons=daemons)
    process = await asyncio.create_subprocess_exec(*command, cwd=cwd, **(options | streams))
    return process, identify(process.pid, mark)


def _carries(process: psutil.Process, mark: str) -> bool:
    if sys.platform == "linux":
        with suppress(psutil.AccessDenied):
            limit = f"{process.rlimit(psutil.RLIMIT_LOCKS)[0]:X}"
            if len(limit) == 16 and _LIMIT_TAG + _digits(mark) in (limit, limit[: 1 + _STARTER_DIGITS]):
                return True
    return _MARK + mark in process.environ()


def _members(root: ProcessId, known: set[psutil.Process]) -> set[psutil.Process]:
    """The root, whatever carries its mark, what was found before, and the children and sessions of all these."""
    found = {process for process in known if _alive(process)}
    if leader := _find(root):
        found.add(leader)
    followers: dict[int, list[psutil.Process]] = {}
    for pid in set(psutil.pids()) - {0, os.getpid()}:
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if _started(process) < root.started:  # most are older than the root, and cannot descend from it
                continue
            followers.setdefault(process.ppid(), []).append(process)
            if sys.platform != "win32":
                followers.setdefault(os.getsid(pid), []).append(process)
            if root.mark and _carries(process, root.mark):
                found.add(process)
    unvisited = list(found)
    while unvisited:
        elder = unvisited.pop()
        for process in followers.get(elder.pid, []):
            with suppress(psutil.Error):
                # Windows keeps a dead parent's id, which by now may be another process's.
                if process not in found and process.create_time() >= elder.create_time():
                    found.add(process)
                    unvisited.append(process)
    return set(filter(_alive, found))


def _signal(root: ProcessId, known: set[psutil.Process], *, kill: bool) -> set[psutil.Process]:
    members = _members(root, known)
    for process in members:
        with suppress(psutil.Error):  # psutil checks the start time again before it signals
            if kill:
                process.kill()
            else:
                process.terminate()
    return members


async def _ended(members: set[psutil.Process], seconds: float) -> None:
    # Not psutil.wait_procs: it would reap our own child and take its exit status from asyncio.
    clock = asyncio.get_running_loop().time
    deadline = clock() + seconds
    pause = 0.005
    while any(map(_alive, members)) and clock() < deadline:
        await asyncio.sleep(pause)
        pause = min(pause * 2, 0.1)


async def let_finish(root: ProcessId, program: str, seconds: float) -> None:
    """Gives each run of `program` that `root` started some time to end by itself."""

    def runs() -> set[psutil.Process]:
        found = set()
        for process in _members(root, set()):
            with suppress(psutil.Error, OSError):
                leads = sys.platform == "win32" or os.getsid(process.pid) == process.pid
                if leads and process.name().removesuffix(".exe") == program:
                    found.add(process)
        return found

    await _ended(await asyncio.to_thread(runs), seconds)


async def end_tree(root: ProcessId, *, grace: float = GRACE_SECONDS) -> None:
    """SIGTERM to the whole tree, then SIGKILL to what outlives `grace`. The root may be long gone."""
    members = await asyncio.to_thread(_signal, root, set(), kill=False)
    for _ in range(_KILL_ROUNDS):
        if not members:
            return
        await _ended(members, grace)
        members = await asyncio.to_thread(_signal, root, members, kill=True)
        grace = 1
