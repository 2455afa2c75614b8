"""Other machines."""

from contextlib import closing

from quarterdeck.api.machines import Machine, load_machines, remove_machine, save_machine
from quarterdeck.api.wire import check_version
from quarterdeck.cli.context import Cli, Json
from quarterdeck.cli.registry import command
from quarterdeck.cli.terminal import said, table
from quarterdeck.text.i18n import tr


def _list(machines: Json) -> str:
    rows = [[(each["name"], "code"), each["program"] or "quarterdeck"] for each in machines]
    return table(rows, header=tr("machines.columns")) if rows else tr("machines.none")


@command("machine add NAME [--program COMMAND]", "machines.help_add", show=said("machines.added"), local=True)
def add(cli: Cli, name: str, program: str | None) -> Json:
    from quarterdeck.api.ssh import connect_thin

    machine = Machine(name.strip(), program)
    with closing(connect_thin(machine)) as client:
        check_version(client.welcome["api"], client.welcome["version"])
    save_machine(cli.home, machine)
    return {**machine._asdict(), **client.welcome}


@command("machine list", "machines.help_list", show=_list, local=True)
def list_machines(cli: Cli) -> Json:
    return [machine._asdict() for machine in load_machines(cli.home)]


@command("machine remove NAME", "machines.help_remove", show=said("machines.removed"), local=True)
def remove(cli: Cli, name: str) -> Json:
    remove_machine(cli.home, name)
    return {"name": name}
