"""Agents."""

import sys

from quarterdeck.cli.agents import probed_agents, status_of
from quarterdeck.cli.context import Cli, Json
from quarterdeck.cli.registry import command, direct
from quarterdeck.cli.terminal import Cell, as_json, blocks, fields, harmless, phrase, said, styled, table, when, yes_no
from quarterdeck.cli.values import anchored
from quarterdeck.domain.errors import KnownError
from quarterdeck.present import registry
from quarterdeck.system.command_lines import join_command
from quarterdeck.text.i18n import tr

_STYLES = {"ready": "good", "failed": "failed", "signed_out": "waiting", "missing": "muted"}


def _camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(map(str.title, rest))


def _described(agent: Json) -> Json:
    advertised = agent["handshake"]["capabilities"] if agent["handshake"] else {}
    capabilities = {"systemPrompt": False, "title": False, "fork": False}
    capabilities |= {_camel(name): value for name, value in advertised.items()}
    problem = phrase(agent["problem"]) or None
    return {**agent, "ready": agent["status"] == "ready", "capabilities": capabilities, "problem": problem}


def _if_ready(cli: Cli, agent: Json) -> Json:
    cli.partial = _described(agent)
    if agent["status"] != "ready" and (problem := agent["problem"]):
        raise KnownError.from_wire({**problem, "code": agent["status"]})
    return cli.partial


def _show(agent: Json) -> str:

    handshake = agent["handshake"] or {}
    details = [
        (tr("cli_agent.command"), join_command(agent["command"])),
        (tr("cli_agent.version"), f"{handshake.get('program', '')} {handshake.get('version', '')}".strip()),
        (tr("cli_agent.protocol"), (handshake and f"ACP v{handshake['protocol']}") or None),
        (tr("cli_agent.coordinates"), yes_no(agent["capabilities"]["systemPrompt"]) if handshake else None),
        (tr("cli_agent.capabilities"), ", ".join(name for name, has in agent["capabilities"].items() if has)),
    ]
    status = styled(status_of(agent), _STYLES.get(agent["status"], ""))
    return blocks(f"{styled(agent['name'], 'bold')}  {status}\n{fields(details)}", agent["problem"])


def _list(agents: Json) -> str:
    def row(agent: Json) -> list[Cell]:
        coordinates = yes_no(agent["capabilities"]["systemPrompt"]) if agent["handshake"] else ""
        status = (status_of(agent), _STYLES.get(agent["status"], ""))
        return [(agent["name"], "code"), status, coordinates, (" ".join(agent["command"]), "muted")]

    return table(map(row, agents), header=tr("cli_agent.columns"))


@command("agent add NAME [--env K=V]... -- COMMAND...", "cli_agent.add", show=_show)
def add(cli: Cli, name: str, env: list[tuple[str, str]], command: list[str]) -> Json:
    return _if_ready(cli, cli.call("agent.add", name=name, command=anchored(cli, command), env=dict(env)))


@command("agent probe NAME", "cli_agent.probe", show=_show)
def probe(cli: Cli, name: str) -> Json:
    return _if_ready(cli, cli.call("agent.probe", name=name))


def _models(options: Json) -> str:
    def section(option: Json) -> str:
        rows: list[list[Cell]] = [
            [
                "●" if each["id"] == option["value"] else "",
                each["name"],
                (each["id"], "code"),
                (each["description"], "muted"),
            ]
            for each in option["choices"]
        ]
        return f"{styled(option['name'], 'bold')}\n{table(rows, indent=2, whole=3)}"

    return blocks(*map(section, options)) or tr("models.none")


direct("agent models NAME [--model NAME]", "models.list_help", "agent.models", show=_models, afresh=True)


@command("agent list", "cli_agent.list", show=_list)
def list_agents(cli: Cli) -> Json:
    return [_described(agent) for agent in cli.call("agent.list")]


@command("agent detect", "cli_agent.detect", show=_list)
def detect(cli: Cli) -> Json:
    return [_described(agent) for agent in probed_agents(cli)]


def _named(cli: Cli, name: str) -> Json:
    known = next((agent for agent in cli.call("agent.list") if agent["name"] == name), None)
    return known or cli.call("agent.probe", name=name)  # which explains an unknown name


@command("agent install NAME [--yes]", "cli_agent.install", show=_show)
def install(cli: Cli, name: str, yes: bool) -> Json:
    if not yes and (words := _named(cli, name)["install_command"]):
        line = join_command(words)
        _ask(cli, tr("cli_agent.ask_install", command=line), KnownError("cli_agent.CONSENT_NEEDED", command=line))
    return _if_ready(cli, cli.call_with_progress("agent.install", name=name))


def _ask(cli: Cli, question: str, with_nobody_to_ask: KnownError) -> None:
    if cli.as_json or not sys.stdin.isatty():
        raise with_nobody_to_ask
    print(harmless(question), end=" ", flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes", "是"):
        raise KnownError("api.CANCELLED")


def _registry_list(entries: Json) -> str:
    def row(entry: Json) -> list[Cell]:
        about = (phrase(entry["problem"]), "muted") if entry["problem"] else entry["description"]
        return [(entry["id"], "code"), entry["version"], (entry["installed_version"] or "", "good"), about]

    return table(map(row, entries), header=tr("registry.columns")) if entries else tr("registry.no_match")


@command("agent registry list [WORDS]", "registry.list", show=_registry_list)
def registry_list(cli: Cli, words: str | None) -> Json:
    return [entry for entry in cli.call("registry.list") if registry.matches(entry, words or "")]


def _registry_entry(entry: Json) -> str:
    title = f"{styled(entry['name'], 'bold')} {entry['version']}"
    return blocks(
        "\n".join(filter(None, [title, entry["description"], registry.origin(entry)])),
        fields([*registry.steps(entry), (tr("registry.added_as"), entry["agent"])]),
        styled(tr("registry.unchecked"), "waiting") if registry.is_unchecked(entry) else None,
    )


@command("agent registry show ENTRY", "registry.show", show=_registry_entry)
def registry_show(cli: Cli, entry: str) -> Json:
    found = next((each for each in cli.call("registry.list") if each["id"] == entry.strip().lower()), None)
    if found is None:
        raise KnownError("registry.ENTRY_UNKNOWN", name=entry)
    if found["problem"]:
        raise KnownError.from_wire(found["problem"])
    return found


@command("agent registry install ENTRY [--yes]", "registry.install", show=_show)
def registry_install(cli: Cli, entry: str, yes: bool) -> Json:
    found = registry_show(cli, entry)
    if not cli.as_json:
        print(_registry_entry(harmless(found)), end="\n\n", flush=True)
    if not yes:
        cli.partial = found
        _ask(cli, tr("registry.ask"), KnownError("registry.CONSENT_NEEDED", name=found["name"]))
    return _if_ready(cli, cli.call_with_progress("registry.install", entry=found["id"], plan=found["plan"]))


@command("agent sign-in NAME [METHOD]", "cli_agent.sign_in", show=_show)
def sign_in(cli: Cli, name: str, method: str | None) -> Json:
    handshake = _named(cli, name)["handshake"] or cli.call("agent.probe", name=name)["handshake"] or {}
    offered = {each["id"]: each for each in handshake.get("sign_in", [])}
    if not offered:
        raise KnownError("cli_agent.NO_SIGN_IN", name=name)
    chosen = offered.get(method or next(iter(offered))) if method or len(offered) == 1 else None
    if chosen is None:
        choices = ", ".join(f"{each['id']} ({each['name']})" for each in offered.values())
        raise KnownError("cli_agent.SIGN_IN_METHOD_NEEDED", name=name, choices=choices)
    if not chosen["command"]:
        return _if_ready(cli, cli.call_with_progress("agent.sign_in", name=name, sign_in_method=chosen["id"]))
    _run_in_this_terminal(cli, chosen["command"])
    return probe(cli, name)


def _run_in_this_terminal(cli: Cli, words: list[str]) -> None:
    import subprocess

    from quarterdeck.system.platforms import child_environment

    by_hand = KnownError("cli_agent.SIGN_IN_IN_TERMINAL", command=join_command(words))
    if cli.machine or cli.as_json or not sys.stdin.isatty():
        raise by_hand
    try:
        subprocess.run(words, env=child_environment(), check=False)
    except OSError as error:
        raise by_hand from error


direct("agent remove NAME", "cli_agent.remove", "agent.remove", show=said("cli.removed"))


direct("agent retry NAME", "cli_usage.retry", "agent.lift_limit", show=said("cli_usage.retried"))


@command("agent traffic", "cli_agent.traffic")
def traffic(cli: Cli) -> None:
    def line(each: Json) -> str:
        about = f"{when(each['at'])} {harmless(each['agent'])} {'←' if each['direction'] == 'in' else '→'}"
        return f"{styled(about, 'muted')} {as_json(each['message'])}"

    cli.stream(
        "watch", lambda signal: as_json(signal["data"]) if cli.as_json else line(signal["data"]), topic="traffic"
    )
