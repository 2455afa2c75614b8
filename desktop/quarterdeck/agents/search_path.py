"""Where agents are looked for. A desktop icon starts us with a bare PATH; the person's shell knows the rest."""

import asyncio
import os
import re
import shutil
import sys
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import suppress
from pathlib import Path
from weakref import WeakKeyDictionary

from quarterdeck.system.platforms import child_environment
from quarterdeck.system.processes import end_tree, spawn

PROFILE_SECONDS = 5.0
_ASK = "echo; echo QUARTERDECK-PATH; /usr/bin/printenv PATH"  # the same in sh, zsh and fish
_ANSWER = re.compile(rb"^QUARTERDECK-PATH\r?\n(.*?)\r?\n", re.MULTILINE)

_known: dict[tuple[str, str, str], str] = {}
_asking: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Lock] = WeakKeyDictionary()


async def _shell_path(shell: str, flags: list[str], seconds: float) -> list[str]:
    try:
        process, identity = await spawn([shell, *flags, "-c", _ASK], stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL)
    except OSError:
        return []
    assert process.stdout
    output = b""
    answer = None
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not answer and (data := await process.stdout.read(65536)):
                    output = output[-65536:] + data
                    answer = _ANSWER.search(output)
    finally:
        if not answer:
            await end_tree(identity, grace=0)
        # What a healthy profile started, such as ssh-agent, is the person's and may go on holding the pipe.
        with suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), 1)
        process._transport.close()  # type: ignore[attr-defined]
    return os.fsdecode(answer[1]).split(os.pathsep) if answer else []


async def search_path(*, refresh: bool = False, seconds: float = PROFILE_SECONDS) -> str:
    """Our PATH merged with the login shell's. What only we have comes first, as an activated environment does."""
    environment = child_environment()
    shell = environment.get("SHELL", "")
    own = environment.get("PATH", os.defpath)
    if not shell or sys.platform == "win32":
        return own
    key = (shell, own, environment.get("HOME", ""))
    async with _asking.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
        if refresh or key not in _known:
            # Version managers live in the interactive profile, which is also the likelier one to hang.
            interactive, login = await asyncio.gather(
                _shell_path(shell, ["-i", "-l"], seconds), _shell_path(shell, ["-l"], seconds)
            )
            theirs = interactive + login
            folders = [folder for folder in own.split(os.pathsep) if folder not in theirs] + theirs
            _known[key] = os.pathsep.join(dict.fromkeys(filter(os.path.isabs, folders)))
    return _known[key]


def find_program(name: str, path: str) -> Path | None:
    found = shutil.which(os.path.expanduser(name), path=path)
    return Path(found).absolute() if found else None
