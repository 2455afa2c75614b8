"""Backing up and restoring the data folder."""

from pathlib import Path

from quarterdeck.api.address import make_private
from quarterdeck.cli.context import Cli, Json
from quarterdeck.cli.registry import command
from quarterdeck.cli.terminal import said


@command("backup [FILE]", "backups.backup", show=said("backups.backed_up"), local=True)
def backup(cli: Cli, file: Path | None) -> Json:
    from quarterdeck.maintenance.backups import back_up

    return {"path": str(back_up(cli.home, file))}


@command("restore FILE", "backups.restore", show=said("backups.restored"), local=True)
def restore(cli: Cli, file: Path) -> Json:
    from quarterdeck.maintenance.backups import restore

    make_private(cli.home)
    return {"path": str(file), "previous": str(restore(cli.home, file))}
