"""What the engine tells the connection manager about a session, and what it is asked in return."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from quarterdeck.domain.agents import SessionOption
from quarterdeck.domain.base import Json
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.updates import FormAsk, PermissionAsk, Update
from quarterdeck.system.launcher import Scope

OWN_TOOLS = "quarterdeck"  # the name of our MCP server

# How much the agent may do unasked. The catalogue turns each into an adapter's mode and tool limits.
Access = Literal["read_only", "ask", "edit", "auto", "trust"]


@dataclass(frozen=True)
class Launch:
    """How to start an agent's process."""

    name: str
    command: list[str]
    env: dict[str, str] = field(default_factory=dict)  # on top of the person's environment
    scope: Scope | None = None  # None: it works for no project
    adapter: str | None = None  # the one of our own that runs the command


@dataclass(frozen=True)
class McpServer:
    """Either `url` or `command`. An agent that takes only stdio reaches a `url` through our relay."""

    name: str
    url: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    command: list[str] | None = None
    env: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class SessionSpec:
    """Applied in full on every new, load, resume and fork, since agents forget limits across restarts."""

    cwd: Path
    access: Access
    system_prompt: str | None = None
    mcp_servers: list[McpServer] = field(default_factory=list)
    options: dict[str, str | bool] = field(default_factory=dict)  # by option id or category
    sandboxed: bool = False


@dataclass(frozen=True)
class OpenSession:
    """A session that is ready for a prompt."""

    id: str
    options: list[SessionOption]
    limits_applied: bool  # whether the adapter itself enforces `access`


@dataclass(frozen=True)
class PromptFile:
    """A file that goes to the agent with a message."""

    name: str
    media_type: str
    data: bytes


class Host(Protocol):
    """The engine's side of one connection. History that a reopened session replays never reaches it."""

    def on_update(self, update: Update) -> None: ...

    def on_activity(self) -> None:
        """Any message from the agent, understood or not."""

    def on_exit(self, error: KnownError, stderr: str) -> None:
        """The process ended without being asked to."""

    async def ask_permission(self, ask: PermissionAsk) -> str | None:
        """The chosen option's id, or None for cancelled."""

    async def ask_form(self, ask: FormAsk) -> Json | None:
        """The person's values, or None for declined."""

    async def read_file(self, path: str) -> str: ...

    async def write_file(self, path: str, text: str) -> None:
        """Like `read_file`, raises KnownError to refuse."""


class Unattended:
    """The host of a connection that runs no turn. It refuses whatever it is asked."""

    def on_update(self, update: Update) -> None: ...

    def on_activity(self) -> None: ...

    def on_exit(self, error: KnownError, stderr: str) -> None: ...

    async def ask_permission(self, ask: PermissionAsk) -> str | None:
        return None

    async def ask_form(self, ask: FormAsk) -> Json | None:
        return None

    async def read_file(self, path: str) -> str:
        raise KnownError("conversations.OUTSIDE_FOLDER", path=path)

    async def write_file(self, path: str, text: str) -> None:
        raise KnownError("conversations.OUTSIDE_FOLDER", path=path)
