"""Roles, and the person's own MCP servers."""

from quarterdeck.cli.context import Cli, Json
from quarterdeck.cli.registry import command, direct
from quarterdeck.cli.terminal import said, table
from quarterdeck.cli.values import anchored
from quarterdeck.text.i18n import tr


def _roles(roles: Json) -> str:
    rows = [
        [(each["name"], "code"), each["agent"] or "", each["model"] or "", each["mode"] or "", each["description"]]
        for each in roles
    ]
    return table(rows, header=tr("cli_agent.role_columns"))


def _servers(servers: Json) -> str:
    rows = [
        [(each["name"], "code"), each["url"] or " ".join(each["command"] or []), ", ".join(each["secret_names"])]
        for each in servers
    ]
    return table(rows, header=tr("cli_agent.server_columns")) if rows else tr("cli_agent.no_servers")


direct("role list", "cli_agent.role_list", "role.list", show=_roles)


@command(
    "role save NAME [--agent NAME] [--model NAME] [--effort NAME] [--mode NAME] [--prefix TEXT] [--description WORDS]",
    "cli_agent.role_save",
    show=said("cli.saved_named"),
)
def save_role(cli: Cli, name: str, prefix: str | None, **others: str | None) -> Json:
    earlier: Json = next((role for role in cli.call("role.list") if role["name"] == name), {})
    changes = {key: value for key, value in {**others, "prompt_prefix": prefix}.items() if value is not None}
    cleared = {key: None for key in ("agent", "model", "effort", "mode") if changes.get(key) == ""}
    return cli.call("role.save", role={**earlier, **changes, **cleared, "name": name, "built_in": False})


direct("role remove NAME", "cli_agent.role_remove", "role.remove", show=said("cli.removed"))
direct("tools list", "cli_agent.server_list", "tool_server.list", show=_servers)


@command(
    "tools add NAME [--url URL] [--secret K=V]... -- [COMMAND]...", "cli_agent.server_add", show=said("cli.saved_named")
)
def add_server(cli: Cli, name: str, url: str | None, secret: list[tuple[str, str]], command: list[str]) -> Json:
    words = anchored(cli, command) or None
    return cli.call("tool_server.save", name=name, url=url, command=words, secrets=dict(secret))


direct("tools remove NAME", "cli_agent.server_remove", "tool_server.remove", show=said("cli.removed"))
