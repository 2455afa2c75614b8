"""Other machines: the list of them, and the `ssh` command that reaches each one's engine. Imports little."""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

from quarterdeck.api.address import make_private, unusable
from quarterdeck.api.wire import AGENT_VARIABLE, Origin
from quarterdeck.domain.errors import KnownError
from quarterdeck.system.atomic import write_atomically
from quarterdeck.system.decoding import read_text
from quarterdeck.text.i18n import tr

FILE = "machines.json"
_NAME = re.compile(r"\w[\w.@:%+/\[\]-]*")  # an alias, `user@host` or an ssh:// address; never an option
# A command that ssh runs gets a bare PATH, without the folder where pipx and uv install programs.
_DEFAULT_PROGRAM = """sh -c 'PATH="$PATH:$HOME/.local/bin:/usr/local/bin" exec quarterdeck "$@"' sh"""
_OPTIONS = (
    "BatchMode=yes",  # there is nobody to type a password or to accept a host key
    "ConnectTimeout=15",
    "ServerAliveInterval=15",
    "ServerAliveCountMax=3",
    "ClearAllForwardings=yes",
    "RemoteCommand=none",
)
_NOT_FOUND = 127
_SSH_FAILED = 255


class Machine(NamedTuple):
    name: str  # as `ssh` takes it
    program: str | None = None  # what runs Quarterdeck in that machine's shell, if not `quarterdeck`

    def ssh_command(self, *, start: bool = True) -> list[str]:
        if not _NAME.fullmatch(self.name):
            raise KnownError("machines.BAD_NAME", name=self.name)
        remote = f"{self.program or _DEFAULT_PROGRAM} engine pipe" + ("" if start else " --no-start")
        return ["ssh", "-T", *(f"-o{option}" for option in _OPTIONS), "--", self.name, remote]

    def explain(self, status: int | None, stderr: bytes) -> KnownError:
        """Why a link ended before its handshake did."""
        text = stderr.decode(errors="replace")
        cause = " ".join(text.strip().splitlines()[-3:])[-500:].removeprefix("ssh: ") or f"exit {status}"
        if status == _NOT_FOUND:
            key = "machines.NOT_INSTALLED"
        elif status != _SSH_FAILED:
            key = "machines.REMOTE_FAILED"
        elif "REMOTE HOST IDENTIFICATION HAS CHANGED" in text:
            key = "machines.HOST_KEY_CHANGED"
        elif "Host key verification failed" in text:
            key = "machines.HOST_KEY_UNKNOWN"
        elif "Permission denied (" in text or "Too many authentication failures" in text:
            key = "machines.SIGN_IN_REFUSED"
        else:
            key = "machines.UNREACHABLE"
        return KnownError(key, name=self.name, cause=cause)


def remote_origin() -> Origin:
    """The far engine cannot look at our process, so we say what we are."""
    return "agent" if AGENT_VARIABLE in os.environ else "person"


def load_machines(home: Path) -> list[Machine]:
    path = home / FILE
    try:
        entries = json.loads(read_text(path).strip() or "[]")
        return [_read_machine(entry) for entry in entries]
    except FileNotFoundError:
        return []
    except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
        raise KnownError("machines.LIST_DAMAGED", path=path, cause=error) from error


def _read_machine(entry: dict[str, object]) -> Machine:
    name = entry["name"]
    program = entry.get("program")
    if not isinstance(name, str | int) or not str(name).strip():
        raise ValueError(tr("machines.entry_unnamed"))
    return Machine(str(name), None if program is None else str(program))


def find_machine(home: Path, name: str) -> Machine:
    for machine in load_machines(home):
        if machine.name == name:
            return machine
    raise KnownError("machines.MACHINE_UNKNOWN", name=name)


def save_machine(home: Path, machine: Machine) -> None:
    _rewrite(home, machine.name, [machine])


def remove_machine(home: Path, name: str) -> None:
    _rewrite(home, find_machine(home, name).name, [])


def _rewrite(home: Path, name: str, replacement: list[Machine]) -> None:
    from filelock import FileLock

    make_private(home)
    try:
        with FileLock(home / f"{FILE}.lock"):  # the window and the command line both write
            machines = [each for each in load_machines(home) if each.name != name] + replacement
            text = json.dumps([each._asdict() for each in machines], ensure_ascii=False, indent=2)
            write_atomically(home / FILE, text.encode(), private=True)
    except OSError as error:
        raise unusable(home, error) from error
