"""The commands that become another kind of process. They stand above every layer, so they are not in `cli`."""

from quarterdeck.cli.context import Cli, Json
from quarterdeck.cli.registry import command
from quarterdeck.domain.errors import KnownError
from quarterdeck.system.platforms import has_display


@command("window", None, local=True)
def window(cli: Cli) -> None:
    """What `quarterdeck` alone does."""
    if has_display():
        open_project(cli, None)
    else:
        demo(cli, headless=True)


@command("open [PROJECT]", "cli.open", local=True)
def open_project(cli: Cli, project: str | None) -> None:
    if not has_display():
        raise KnownError("cli.NO_DISPLAY")
    cli.close()
    from quarterdeck.ui.app import main

    cli.status = main(project)


@command("demo [--headless] [--web]", "cli.demo", local=True)
def demo(cli: Cli, headless: bool, web: bool = False) -> None:
    if web:
        from quarterdeck.demo.in_browser import main as serve_to_browser

        cli.status = serve_to_browser(cli.as_json)
    elif headless or cli.as_json or not has_display():
        from quarterdeck.demo.main import main as play_in_terminal

        cli.status = play_in_terminal(cli.as_json)
    else:
        from quarterdeck.ui.app import main as open_window

        cli.status = open_window(demo=True)


@command("engine run [--detached]", "cli_engine.run", local=True)
def run_engine(cli: Cli, detached: bool) -> Json:
    from quarterdeck.server.main import run

    cli.status = run(detached=detached)
    return {"running": False, "pid": None, "capabilities": []}


@command("acp", "cli.acp", local=True)
def acp(cli: Cli) -> None:
    from quarterdeck.bridges.acp import main

    cli.as_json = False  # standard output belongs to the protocol, even for a failure
    cli.status = main()


@command("mcp", "cli.mcp", local=True)
def mcp(cli: Cli) -> None:
    from quarterdeck.bridges.mcp import main

    cli.as_json = False
    cli.status = main()


@command("adapter NAME [-- COMMAND...]", "adapters.command", local=True)
def adapter(cli: Cli, name: str, command: list[str]) -> None:
    from quarterdeck.adapters.main import main

    cli.as_json = False
    cli.status = main(name, command)
