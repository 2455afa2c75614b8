"""Notifications that arrive with the window closed."""

import getpass
import sys

from quarterdeck.cli.context import Cli, Json
from quarterdeck.cli.registry import command
from quarterdeck.cli.terminal import blocks, phrase, said, styled, table, when
from quarterdeck.domain.errors import KnownError
from quarterdeck.system.decoding import decode_text
from quarterdeck.text.i18n import language, tr

_ADDRESS_BYTES = 8000


def _state(destination: Json) -> str:
    if destination["problem"]:
        return phrase(destination["problem"])
    return tr("notify.sent_at", time=when(destination["sent_at"])) if destination["sent_at"] else tr("notify.unused")


def _destinations(destinations: Json) -> str:
    return table([[(each["name"], "code"), each["service"], _state(each)] for each in destinations])


def _awake(status: Json) -> str:
    if status["awake_problem"]:
        return phrase(status["awake_problem"])
    return tr("notify.awake_on" if status["keep_awake"] else "notify.awake_off")


def _status(status: Json) -> str:
    if not status["destinations"]:
        return blocks(tr("notify.NO_DESTINATIONS"), _awake(status))
    links = None if status["has_links"] else styled(tr("notify.no_links"), "muted")
    return blocks(_destinations(status["destinations"]), links, _awake(status))


@command("notify list", "notify.help_list", show=_status)
def list_(cli: Cli) -> Json:
    return cli.call("notify.status")


@command("notify add [NAME]", "notify.help_add", show=said("notify.added"))
def add(cli: Cli, name: str | None) -> Json:
    """The address comes from standard input, since arguments show in the process list and the shell's history."""
    if name and "://" in name:
        raise KnownError("notify.ADDRESS_AS_ARGUMENT")
    if sys.stdin and sys.stdin.isatty():
        address = getpass.getpass(tr("notify.ask_address") + " ")
    else:
        address = decode_text(sys.stdin.buffer.read(_ADDRESS_BYTES), "stdin") if sys.stdin else ""
    return cli.call("notify.add", address=address, name=name or "", language=language())


@command("notify remove NAME", "notify.help_remove", show=said("notify.removed"))
def remove(cli: Cli, name: str) -> Json:
    return cli.call("notify.remove", destination=name)


@command("notify test [NAME]", "notify.help_test", show=_destinations)
def test(cli: Cli, name: str | None) -> Json:
    tried = cli.call("notify.test", destination=name)
    if any(each["problem"] for each in tried):
        cli.status = 1
    return tried


@command("notify awake [--off]", "notify.help_awake", show=_awake)
def awake(cli: Cli, off: bool) -> Json:
    return cli.call("notify.keep_awake", enabled=not off)
