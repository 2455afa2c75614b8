"""The engine, its event log, and any API method by name."""

import json
import os
import socket
import sys
import time
from contextlib import suppress

from quarterdeck.api import wire
from quarterdeck.api.launch import reach
from quarterdeck.cli.context import Cli, Json
from quarterdeck.cli.registry import command
from quarterdeck.cli.terminal import as_json, fields, harmless, styled, when
from quarterdeck.cli.values import json_object
from quarterdeck.domain.errors import KnownError
from quarterdeck.text.i18n import tr

_STOPPED: Json = {"running": False, "pid": None, "capabilities": []}
_STOP_SECONDS = 60


def _show_status(engine: Json) -> str:
    if not engine["running"]:
        return tr("cli_engine.not_running")
    details = [
        (tr("cli_engine.process"), engine["pid"]),
        (tr("cli_engine.version"), engine["version"]),
        (tr("cli_engine.folder"), engine["folder"]),
    ]
    return f"{styled('●', 'good')} {tr('cli_engine.running')}\n{fields(details)}"


@command("engine status", "cli_engine.status", show=_show_status)
def status(cli: Cli) -> Json:
    try:
        welcome = cli.connect(start=False).welcome
    except KnownError as error:
        if error.key != "api.NOT_RUNNING":
            raise
        return _STOPPED
    return {"running": True, **welcome, "folder": None if cli.machine else str(cli.home)}


@command("engine start", "cli_engine.start", show=_show_status)
def start(cli: Cli) -> Json:
    cli.connect()
    return status(cli)


@command(
    "engine stop",
    "cli_engine.stop",
    show=lambda engine: tr("cli_engine.stopped") if engine["was_running"] else tr("cli_engine.not_running"),
)
def stop(cli: Cli) -> Json:
    engine = status(cli)
    if engine["running"]:
        cli.call("engine.stop")
        cli.connect().wait_closed()
        if not cli.machine:
            _await_exit(engine["pid"])
    return {**_STOPPED, "was_running": engine["running"]}


def _await_exit(pid: int) -> None:
    """The engine hangs up first, then ends its agents and closes the store."""
    import psutil

    deadline = time.monotonic() + _STOP_SECONDS
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                raise KnownError("cli_engine.STOP_TIMED_OUT", seconds=_STOP_SECONDS, pid=pid)
            time.sleep(0.02)


@command(
    "engine at-login [STATE]",
    "cli_engine.at_login",
    show=lambda value: tr("cli_engine.at_login_on") if value["at_login"] else tr("cli_engine.at_login_off"),
    local=True,
)
def at_login(cli: Cli, state: str | None) -> Json:
    from quarterdeck.system.autostart import set_start_at_login, starts_at_login

    if state not in (None, "on", "off"):
        raise KnownError("cli.NOT_A_CHOICE", value=state, choices="on, off")
    if state:
        set_start_at_login(cli.home, state == "on")
    return {"at_login": starts_at_login(cli.home)}


@command("engine pipe [--no-start]", "cli_engine.pipe", local=True)
def pipe(cli: Cli, no_start: bool) -> None:
    import threading

    try:
        cli.connect(start=not no_start)  # lets an idle engine of an earlier release give way
        engine = reach(cli.home, start=False)
    except KnownError as error:
        sys.stdout.buffer.write(wire.request_line(None, "goodbye", error.to_wire()))
        cli.status = 1
        return

    def to_engine() -> None:
        with suppress(OSError):
            while data := os.read(sys.stdin.fileno(), wire.READ_BYTES):
                engine.sendall(data)
        with suppress(OSError):
            engine.shutdown(socket.SHUT_WR)

    cli.close()
    threading.Thread(target=to_engine, daemon=True).start()
    with engine, suppress(OSError):
        while data := engine.recv(wire.READ_BYTES):
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()


def _event_line(event: Json) -> str:
    subject = next(iter(event["data"].values()), "")
    if isinstance(subject, dict):
        subject = subject.get("title") or subject.get("name") or ""
    moment = styled(f"{event['seq']:>6}  {when(event['at'])}", "muted")
    return f"{moment}  {event['type']:<20}  {' '.join(str(subject).split())}".rstrip()


@command("events [--after N] [--follow]", "cli_engine.events", show=lambda events: "\n".join(map(_event_line, events)))
def events(cli: Cli, after: int | None, follow: bool) -> Json:
    if follow:
        line = as_json if cli.as_json else lambda event: _event_line(harmless(event))
        cli.stream("events.follow", line, after=after or 0)
    found: list[Json] = []
    while page := cli.call("events.list", after=found[-1]["seq"] if found else after or 0):
        found += page
    return found


@command("api METHOD [TEXT]", "cli_engine.api", show=lambda result: json.dumps(result, ensure_ascii=False, indent=2))
def api(cli: Cli, method: str, text: str | None) -> Json:
    cli.unsent = None  # it may hold a key
    return cli.call(method, **json_object(text or "{}"))
