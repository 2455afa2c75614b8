"""The web client, for phones and browsers."""

import sys

from quarterdeck.cli.context import Cli, Json
from quarterdeck.cli.registry import command
from quarterdeck.cli.terminal import phrase, said, table, when
from quarterdeck.cli.values import local_path
from quarterdeck.present.qr_code import qr_text
from quarterdeck.text.i18n import tr


def _status(status: Json) -> str:
    if status["running"]:
        return tr("web.running", url=status["url"])
    return phrase(status["problem"]) if status["problem"] else tr("web.starting" if status["enabled"] else "web.off")


def _pairing(pairing: Json) -> str:
    words = tr("web.invitation", url=pairing["url"], code=pairing["code"])
    return f"{qr_text(pairing['url'])}\n{words}" if sys.stdout.isatty() else words


def _devices(devices: Json) -> str:
    rows = [[(each["id"], "code"), each["name"], when(each["paired_at"]), when(each["seen_at"])] for each in devices]
    return table(rows, header=tr("web.columns")) if rows else tr("web.no_devices")


@command("web start [--host HOST] [--port N] [--url URL] [--cert PATH] [--key PATH]", "web.help_start", show=_status)
def start(cli: Cli, host: str | None, port: int | None, url: str | None, cert: str | None, key: str | None) -> Json:
    def on_its_machine(path: str | None) -> str | None:
        return path if cli.machine or not path else str(local_path(str(path)))

    given = {"host": host, "port": port, "url": url, "certificate": on_its_machine(cert), "key": on_its_machine(key)}
    settings = {name: value for name, value in given.items() if value is not None}
    return cli.call("web.start", settings=settings or None)


@command("web stop", "web.help_stop", show=_status)
def stop(cli: Cli) -> Json:
    return cli.call("web.stop")


@command("web status", "web.help_status", show=_status)
def status(cli: Cli) -> Json:
    return cli.call("web.status")


@command("web pair", "web.help_pair", show=_pairing)
def pair(cli: Cli) -> Json:
    return cli.call("web.pair")


@command("web devices", "web.help_devices", show=_devices)
def devices(cli: Cli) -> Json:
    return cli.call("web.status")["devices"]


@command("web revoke DEVICE", "web.help_revoke", show=said("web.revoked"))
def revoke(cli: Cli, device: str) -> Json:
    return cli.call("web.revoke", device=device)
