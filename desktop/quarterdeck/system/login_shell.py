"""The person's environment. A desktop icon starts us with a bare one; their login shell knows the rest."""

import asyncio
import os
import re
import shutil
import sys
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from weakref import WeakKeyDictionary

from quarterdeck.system.platforms import child_environment
from quarterdeck.system.processes import end_tree, spawn

PROFILE_SECONDS = 5.0
_ASK = "echo QUARTERDECK-BEGIN; /usr/bin/env -0; echo QUARTERDECK-END"  # the same in sh, zsh and fish
_ANSWER = re.compile(rb"QUARTERDECK-BEGIN\r?\n(.*)\0QUARTERDECK-END", re.DOTALL)
_ANSWER_BYTES = 1 << 21
_NO_SHELLS = ("", "true", "false", "nologin")
_OF_THAT_SHELL = ("_", "PWD", "OLDPWD", "SHLVL", "PS1", "TERM", "COLUMNS", "LINES", "GPG_TTY")

_known: dict[tuple[str, str, str], dict[str, str]] = {}
_asking: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Lock] = WeakKeyDictionary()


async def _ask(shell: str, flags: list[str], own: dict[str, str], seconds: float) -> dict[str, str]:
    command = [shell, *flags, "-c", _ASK]
    try:
        # What a healthy profile starts, such as ssh-agent, is the person's and not the engine's to end.
        process, identity = await spawn(command, env=own, owned=False, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL)
    except OSError:
        return {}
    assert process.stdout
    output = b""
    answer = None
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not answer and (data := await process.stdout.read(65536)):
                    output = output[-_ANSWER_BYTES:] + data
                    answer = _ANSWER.search(output)
    finally:
        if not answer:
            await end_tree(identity, grace=0)
        with suppress(TimeoutError):  # something that it started may go on holding the pipe
            await asyncio.wait_for(process.wait(), 1)
        process._transport.close()  # type: ignore[attr-defined]
    if not answer:
        return {}
    pairs = (entry.partition("=") for entry in os.fsdecode(answer[1]).split("\0"))
    return {name: value for name, _, value in pairs if name}


async def _exported(shell: str, own: dict[str, str], seconds: float) -> dict[str, str]:
    """What the profile adds to `own` or changes in it, and its PATH."""
    # Version managers live in the interactive profile, which is also the likelier one to hang.
    interactive, login = await asyncio.gather(
        _ask(shell, ["-i", "-l"], own, seconds), _ask(shell, ["-l"], own, seconds)
    )
    exported = {
        name: value
        for name, value in (login | interactive).items()
        if value != own.get(name) and name not in _OF_THAT_SHELL and not name.startswith("QUARTERDECK_")
    }
    return exported | {"PATH": os.pathsep.join([interactive.get("PATH", ""), login.get("PATH", "")])}


def _merged(own: Mapping[str, str], exported: Mapping[str, str]) -> dict[str, str]:
    # A terminal has read the profile already, so what differs there was set on purpose.
    merged = {**exported, **own} if "TERM" in own else {**own, **exported}
    theirs = exported["PATH"].split(os.pathsep)
    only_ours = [folder for folder in own.get("PATH", os.defpath).split(os.pathsep) if folder not in theirs]
    merged["PATH"] = os.pathsep.join(dict.fromkeys(filter(os.path.isabs, only_ours + theirs)))
    return merged


async def login_environment(*, refresh: bool = False, seconds: float = PROFILE_SECONDS) -> dict[str, str]:
    """Our environment merged with the login shell's, which is asked once.

    Folders that only our PATH has come first, as those of an activated environment do.
    """
    own = child_environment()
    shell = own.get("SHELL", "")
    if sys.platform == "win32" or os.path.basename(shell) in _NO_SHELLS:
        return own
    key = (shell, own.get("PATH", ""), own.get("HOME", ""))
    if refresh or key not in _known:
        async with _asking.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
            if refresh or key not in _known:
                _known[key] = await _exported(shell, own, seconds)
    return _merged(own, _known[key])


async def search_path(*, refresh: bool = False, seconds: float = PROFILE_SECONDS) -> str:
    return (await login_environment(refresh=refresh, seconds=seconds)).get("PATH", os.defpath)


def find_program(name: str, path: str) -> Path | None:
    found = shutil.which(os.path.expanduser(name), path=path)
    return Path(found).absolute() if found else None
