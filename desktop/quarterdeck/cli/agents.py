"""What the `agent` and `doctor` commands both need to know of agents."""

from quarterdeck.cli.context import Cli, Json
from quarterdeck.text.i18n import translate


def status_of(agent: Json) -> str:
    return translate(f"cli_agent.status_{agent['status']}", {}, fallback=agent["status"])


def probed_agents(cli: Cli) -> list[Json]:
    """Every agent, after probing those that are installed but not known to be ready."""
    settled = ("ready", "missing", "installing")
    return [
        agent if agent["status"] in settled else cli.call("agent.probe", name=agent["name"])
        for agent in cli.call("agent.list")
    ]
