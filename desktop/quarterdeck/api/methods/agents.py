"""Agents."""

from quarterdeck.api.contract import Command, Query, Returns
from quarterdeck.domain.agents import Agent, SessionOption


class ListAgents(Query, Returns[list[Agent]]):
    """The catalogue's agents and the person's own."""

    method = "agent.list"


class ListModels(Query, Returns[list[SessionOption]]):
    """The agent's options for its model and its effort, as they are with `model` chosen. It may start the agent."""

    method = "agent.models"
    name: str
    model: str | None = None
    afresh: bool = False  # ask the agent again


class AddAgent(Command, Returns[Agent]):
    """Adds an agent, or changes the one of that name, and probes it."""

    method = "agent.add"
    after_crash = "repeat"
    name: str
    command: list[str]
    env: dict[str, str] = {}


class ProbeAgent(Command, Returns[Agent]):
    """Starts the agent and records what it advertises. A failure is in the result's `problem`."""

    method = "agent.probe"
    after_crash = "repeat"
    name: str


class DetectAgents(Command, Returns[None]):
    """Probes, in the background, every installed agent whose record is missing or stale."""

    method = "agent.detect"
    after_crash = "repeat"


class InstallAgent(Command, Returns[Agent]):
    """Runs the agent's `install_command`."""

    method = "agent.install"
    after_crash = "repeat"
    name: str


class SignIn(Command, Returns[Agent]):
    """Signs in by one of the agent's own methods."""

    method = "agent.sign_in"
    after_crash = "repeat"
    name: str
    sign_in_method: str


class RemoveAgent(Command, Returns[None]):
    """Forgets an agent that the person added."""

    method = "agent.remove"
    name: str
