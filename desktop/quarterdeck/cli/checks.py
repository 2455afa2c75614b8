"""What `doctor` looks at. Each finding says how things stand and, if they are not well, what to do."""

import os
import re
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from typing import Literal, NamedTuple

from quarterdeck import __version__
from quarterdeck.api.address import make_private
from quarterdeck.api.wire import is_older
from quarterdeck.cli.agents import probed_agents, status_of
from quarterdeck.cli.context import Cli, Json
from quarterdeck.cli.terminal import phrase
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.limits import MB
from quarterdeck.maintenance.backups import DATABASE_NAME
from quarterdeck.maintenance.integrity import require_whole
from quarterdeck.system import preflight
from quarterdeck.system.platforms import child_environment, has_display
from quarterdeck.system.requirements import OLDEST_GIT, sqlite_fault
from quarterdeck.system.shortages import probe
from quarterdeck.text.i18n import tr

_OLDEST_NODE = (22, 0)
_LOW_DISK_BYTES = 1024 * MB
_SECONDS = 20
_GET_GIT = {"win32": "winget install Git.Git", "darwin": "brew install git"}


class Finding(NamedTuple):
    name: str
    # "failed": nothing works until it is fixed. "warning": some part does not. "unused": optional, and absent.
    status: Literal["ok", "unused", "warning", "failed"]
    summary: str
    remedy: str | None = None


def _output(*command: str) -> str | None:
    program = shutil.which(command[0])
    if program is None:
        return None
    try:
        done = subprocess.run(
            [program, *command[1:]],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=child_environment(),
            timeout=_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace")


def _program(
    name: str, flag: str, oldest: tuple[int, int], otherwise: Literal["unused", "warning", "failed"]
) -> Finding:
    version = re.search(r"(\d+)\.(\d+)[\w.]*", _output(name, flag) or "")
    if version and (int(version[1]), int(version[2])) >= oldest:
        return Finding(name, "ok", version[0])
    summary = tr("cli_doctor.too_old", version=version[0]) if version else tr("cli_doctor.not_found")
    get_git = _GET_GIT.get(sys.platform, "sudo apt install git")
    remedy = tr(f"cli_doctor.get_{name}", version=f"{oldest[0]}.{oldest[1]}", command=get_git)
    return Finding(name, otherwise, summary, remedy)


def _sqlite() -> Finding:
    if fault := sqlite_fault():
        return Finding("sqlite", "failed", f"{sqlite3.sqlite_version}: {fault}", tr("cli_doctor.get_sqlite"))
    return Finding("sqlite", "ok", sqlite3.sqlite_version)


def _sandbox() -> Finding:
    from quarterdeck.system.sandbox.bubblewrap import require_bubblewrap

    try:
        program = require_bubblewrap()
    except KnownError as error:
        status: Literal["warning", "unused"] = "warning" if sys.platform == "linux" else "unused"
        return Finding("sandbox", status, tr("cli_doctor.no_sandbox"), str(error))
    return Finding("sandbox", "ok", (_output(program, "--version") or program).strip())


def _data_folder(cli: Cli) -> Finding:
    try:
        make_private(cli.home)
    except KnownError as error:
        return Finding("folder", "failed", str(cli.home), str(error))
    if shortage := probe(cli.home):
        return Finding("folder", "failed", str(cli.home), str(shortage))
    if (free := shutil.disk_usage(cli.home).free) < _LOW_DISK_BYTES:
        return Finding("folder", "warning", str(cli.home), tr("cli_doctor.low_disk", megabytes=free // MB))
    return Finding("folder", "ok", str(cli.home))


def _database(cli: Cli) -> Iterator[Finding]:
    path = cli.home / DATABASE_NAME
    if not path.exists():
        return
    try:
        require_whole(path)
    except KnownError as error:
        yield Finding("database", "failed" if error.code == "STORE_DAMAGED" else "warning", str(path), str(error))
    else:
        yield Finding("database", "ok", str(path))


def _agent(agent: Json) -> Finding:
    name, summary = agent["name"], f"{agent['name']}: {status_of(agent)}"
    if agent["status"] == "ready":
        return Finding("agent", "ok", summary)
    if agent["status"] == "signed_out":
        return Finding("agent", "warning", summary, tr("cli_doctor.sign_in", name=name))
    return Finding("agent", "warning", summary, phrase(agent["problem"]) or tr("cli_doctor.probe", name=name))


def _keys(cli: Cli, agents: list[Json]) -> Iterator[Finding]:
    if names := [agent["name"] for agent in agents if agent.get("keys_in") == "database"]:
        summary = tr("cli_doctor.keys_in_database", names=", ".join(names), path=cli.home / DATABASE_NAME)
        yield Finding("keys", "unused", summary, tr("cli_doctor.get_keyring"))
    elif any(agent.get("keys_in") for agent in agents):
        yield Finding("keys", "ok", tr("cli_doctor.keys_in_keyring"))


def _engine_and_agents(cli: Cli) -> Iterator[Finding]:
    try:
        version = cli.connect().welcome["version"]
    except KnownError as error:
        yield Finding("engine", "failed", tr("cli_doctor.no_engine"), str(error))
        return
    if is_older(version):
        yield Finding("engine", "warning", version, tr("cli_doctor.old_engine", version=__version__))
    else:
        yield Finding("engine", "ok", version)
    try:
        agents = probed_agents(cli)
    except KnownError as error:
        yield Finding("agent", "warning", tr("cli_doctor.not_probed"), str(error))
        return
    yield from _keys(cli, agents)
    absent = [agent["name"] for agent in agents if agent["status"] == "missing" and agent["from_catalogue"]]
    yield from (_agent(agent) for agent in agents if agent["name"] not in absent)
    if absent:
        yield Finding("agent", "unused", tr("cli_doctor.agents_absent", names=", ".join(absent)))
    ready = [agent for agent in agents if agent["status"] == "ready"]
    if not any(agent["handshake"]["capabilities"]["system_prompt"] for agent in ready):
        yield Finding("agent", "warning", tr("cli_doctor.no_coordinator"), tr("cli_doctor.get_coordinator"))


def _display() -> Finding:
    if not has_display():
        return Finding("display", "unused", tr("cli_doctor.no_display"), tr("cli_doctor.get_display"))
    named = (os.environ.get(name) for name in ("QT_QPA_PLATFORM", "WAYLAND_DISPLAY", "DISPLAY"))
    return Finding("display", "ok", next(filter(None, named), tr("cli_doctor.found")))


def _libraries() -> Finding:
    try:
        preflight.require_libraries(preflight.needed_libraries(os.environ))
    except KnownError as error:
        return Finding("libraries", "warning", tr("cli_doctor.not_found"), str(error))
    return Finding("libraries", "ok", tr("cli_doctor.found"))


def _fonts() -> Finding:
    families = _output("fc-list", "--format=%{family[0]}\n", ":lang=zh-cn")
    if families is None:
        return Finding("fonts", "warning", tr("cli_doctor.no_fontconfig"), tr("cli_doctor.get_fonts"))
    if not families.strip():
        return Finding("fonts", "warning", tr("cli_doctor.no_chinese_font"), tr("cli_doctor.get_fonts"))
    family = min(families.strip().splitlines(), key=lambda name: ("Sans CJK SC" not in name, name))
    return Finding("fonts", "ok", tr("cli_doctor.chinese_font", family=family))


def _input_method() -> Finding:
    environment = dict(os.environ)
    module = preflight.choose_input_method(environment)
    if environment != dict(os.environ):
        return Finding("input", "ok", tr("cli_doctor.fcitx"), tr("cli_doctor.fcitx_needs"))
    if module in (None, "ibus", "wayland", "compose", "none"):
        return Finding("input", "ok", module or tr("cli_doctor.system_input"))
    return Finding("input", "warning", module or "", tr("cli_doctor.get_input", module=module))


def examine(cli: Cli) -> Iterator[Finding]:
    yield _program("git", "--version", OLDEST_GIT, "failed")
    yield _program("node", "--version", _OLDEST_NODE, "warning")
    yield _program("gh", "--version", (2, 0), "unused")
    yield _program("ssh", "-V", (7, 6), "unused")
    yield _sqlite()
    yield _sandbox()
    yield (folder := _data_folder(cli))
    if folder.status != "failed":
        yield from _database(cli)
        yield from _engine_and_agents(cli)
    yield _display()
    if sys.platform == "linux":  # the other systems come with all three
        yield from (_libraries(), _fonts(), _input_method())
