"""Finds and tries the system's bubblewrap, and tells it a view."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.system.platforms import child_environment
from quarterdeck.system.sandbox.view import Mount, View

_TRIAL_SECONDS = 30
_OWN_DEVICES = ("--dev", "/dev", "--proc", "/proc")
_WHOLE_SYSTEM = ("--ro-bind", "/", "/", *_OWN_DEVICES)
_working: set[str] = set()


def _isolation() -> list[str]:
    # Root needs this one capability to start a sandbox within ours, as Codex does.
    capabilities = ["--cap-drop", "ALL", *(["--cap-add", "CAP_SETFCAP"] if os.getuid() == 0 else [])]
    return ["--unshare-user-try", "--unshare-pid", "--unshare-ipc", "--new-session", *capabilities]


def require_bubblewrap(*, again: bool = False) -> str:
    """The program, once it has been seen to work. Blocks."""
    if sys.platform != "linux":
        raise KnownError("sandbox_system.SANDBOX_UNAVAILABLE")
    program = shutil.which("bwrap")
    if program is None:
        raise KnownError("sandbox_missing.SANDBOX_UNAVAILABLE")
    if again or program not in _working:
        _working.discard(program)
        _try(program)
        _working.add(program)
    return program


def _try(program: str) -> None:
    command = [program, *_isolation(), *_WHOLE_SYSTEM, "--", "/bin/sh", "-c", ":"]
    try:
        done = subprocess.run(
            command, env=child_environment(), stdin=subprocess.DEVNULL, capture_output=True, timeout=_TRIAL_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise KnownError("sandbox.SANDBOX_UNAVAILABLE", cause=error) from error
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip()[-300:].rstrip(".") or f"exit {done.returncode}"
        raise KnownError("sandbox.SANDBOX_UNAVAILABLE", cause=cause)


def command_for(view: View, share: Callable[[bytes], int]) -> list[str]:
    """Options may follow, and then `--` and the program. `share` gives a file's content as a descriptor."""
    return [require_bubblewrap(), *_isolation(), *_mount_arguments(view, share)]


def _mount_arguments(view: View, share: Callable[[bytes], int]) -> Iterator[str]:
    sealed = []
    for path, mount in sorted(view.mounts.items(), key=lambda item: len(item[0].parts)):
        above = view.mount_over(path.parent)
        if path != path.parent and _adds_nothing(path, mount, above, view):
            continue
        if mount.data is not None:
            as_copy = mount.access == "scratch" and above.access == "scratch"
            yield from ("--file" if as_copy else "--ro-bind-data", str(share(mount.data)), str(path))
        elif mount.source:
            yield from ("--bind" if mount.access == "write" else "--ro-bind", str(mount.source), str(path))
        elif mount.access == "hidden" and not os.path.isdir(path):
            yield from ("--ro-bind", os.devnull, str(path))
        else:
            if above.source and not os.path.isdir(path):
                path.mkdir(mode=0o700, parents=True)  # bubblewrap cannot make it on a read-only mount
            yield from ("--tmpfs", str(path))
            sealed += [path] if mount.access == "hidden" else []
        if path == path.parent:
            yield from _OWN_DEVICES
    for link, target in view.links().items():
        if link not in view.mounts and not link.is_relative_to("/dev"):
            yield from ("--symlink", target, str(link))
    for path in sealed:
        yield from ("--remount-ro", str(path))


def _adds_nothing(path: Path, mount: Mount, above: Mount, view: View) -> bool:
    if mount.access == "hidden":
        return above.access == "hidden"
    return mount == Mount("read", path) and above.source is not None and view.access(path.parent) == "read"
