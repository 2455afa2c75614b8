"""Backing up and restoring the data folder."""

from pathlib import Path

from quarterdeck.api.address import make_private
from quarterdeck.cli.context import Cli, Json
from quarterdeck.cli.registry import command
from quarterdeck.cli.terminal import said
from quarterdeck.text.i18n import tr


def _backed_up(backup: Json) -> str:
    warnings = [tr("backups.keys_left_out", agent=agent) for agent in backup.get("keys_left_out", [])]
    return "\n".join([said("backups.backed_up")(backup), *warnings])


@command("backup [FILE]", "backups.backup", show=_backed_up, local=True)
def backup(cli: Cli, file: Path | None) -> Json:
    from quarterdeck.maintenance.backups import back_up

    left_out: list[str] = []
    path = back_up(cli.home, file, left_out.append)
    return {"path": str(path)} | ({"keys_left_out": left_out} if left_out else {})


@command("restore FILE", "backups.restore", show=said("backups.restored"), local=True)
def restore(cli: Cli, file: Path) -> Json:
    from quarterdeck.maintenance.backups import restore

    make_private(cli.home)
    return {"path": str(file), "previous": str(restore(cli.home, file))}
