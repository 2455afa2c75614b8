"""Agents, what they advertise, and the settings of their sessions."""

from typing import Literal

from quarterdeck.domain.base import Model, Phrase


class Capabilities(Model):
    """What `initialize` advertised, in one shape for both protocol versions."""

    system_prompt: bool = False
    title: bool = False
    fork: bool = False
    fork_at_message: bool = False  # only where the agent also reported a `ForkPoint`
    load: bool = False
    resume: bool = False
    list_sessions: bool = False
    delete: bool = False
    images: bool = False
    audio: bool = False
    embedded_files: bool = False
    http_mcp: bool = False
    sign_in_status: bool = False
    steering: bool = False  # it takes a message into a running turn


class SignInMethod(Model):
    id: str
    name: str
    description: str = ""
    command: list[str] | None = None  # set when the person signs in by running this in a terminal


class Handshake(Model):
    """The record of a probe or a start."""

    protocol: int
    program: str = ""  # the name that `initialize` returned; quirks are matched by it
    version: str = ""
    capabilities: Capabilities = Capabilities()
    sign_in: list[SignInMethod] = []


class Choice(Model):
    id: str
    name: str
    description: str = ""


class SessionOption(Model):
    """A mode, a model or any other setting that the agent offers for a session."""

    id: str
    name: str
    category: str = ""  # "mode", "model", "thought_level" or the agent's own
    value: str | bool = ""
    choices: list[Choice] = []  # empty for a switch

    def choice_named(self, name: str) -> Choice | None:
        """By its id, or by the name that the agent shows, in any letter case. A name that two share is neither's."""
        wanted = name.strip().casefold()
        exact = [each for each in self.choices if each.id == name]
        by_id = [each for each in self.choices if each.id.casefold() == wanted]
        by_name = [each for each in self.choices if each.name.strip().casefold() == wanted]
        found = exact or by_id or by_name
        return found[0] if len({each.id for each in found}) == 1 else None


class SlashCommand(Model):
    name: str
    description: str = ""
    hint: str = ""


class ListedSession(Model):
    """A session that the agent keeps, which may be imported."""

    id: str
    cwd: str
    title: str = ""
    updated: str = ""  # ISO 8601


AgentStatus = Literal["ready", "unprobed", "stale", "probing", "installing", "missing", "signed_out", "failed"]


class Agent(Model):
    name: str
    label: str
    command: list[str]
    env_names: list[str] = []  # the values may be keys, so they never leave the engine
    keys_in: str | None = None  # where those values are: "keyring", or "database" where there is none
    from_catalogue: bool = False
    status: AgentStatus = "unprobed"
    problem: Phrase | None = None
    handshake: Handshake | None = None
    install_command: list[str] | None = None
    limited_until: float | None = None  # set at a usage limit; 0 when the agent did not say for how long

    @property
    def can_coordinate(self) -> bool:
        return self.status == "ready" and self.handshake is not None and self.handshake.capabilities.system_prompt
