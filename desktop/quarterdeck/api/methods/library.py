"""What conversations draw on: roles, the person's MCP servers, and sessions to import."""

from quarterdeck.api.contract import Command, Query, Returns
from quarterdeck.domain.base import Model
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.roles import Role


class ToolServer(Model):
    name: str
    command: list[str] | None = None
    url: str | None = None
    secret_names: list[str] = []  # of its environment variables or headers


class AgentSession(Model):
    id: str
    title: str = ""
    updated: str | None = None
    conversation: str | None = None  # set when it is here already


class ListRoles(Query, Returns[list[Role]]):
    """The built-in roles and the person's own."""

    method = "role.list"


class SaveRole(Command, Returns[Role]):
    """Adds a role, or replaces the one of that name."""

    method = "role.save"
    after_crash = "repeat"
    role: Role


class RemoveRole(Command, Returns[None]):
    """Removes one of the person's roles."""

    method = "role.remove"
    name: str


class ListToolServers(Query, Returns[list[ToolServer]]):
    """The person's MCP servers, which workers and ordinary conversations are given."""

    method = "tool_server.list"


class SaveToolServer(Command, Returns[ToolServer]):
    """Adds an MCP server. `secrets` are a command's environment or a URL's headers."""

    method = "tool_server.save"
    after_crash = "repeat"
    name: str
    command: list[str] | None = None
    url: str | None = None
    secrets: dict[str, str] = {}


class RemoveToolServer(Command, Returns[None]):
    """Removes an MCP server."""

    method = "tool_server.remove"
    name: str


class ListAgentSessions(Query, Returns[list[AgentSession]]):
    """The sessions that an agent lists for a project's folder."""

    method = "session.list"
    project: str
    agent: str


class ImportSession(Command, Returns[Conversation]):
    """Makes one of them a conversation, with its history."""

    method = "session.import"
    project: str
    agent: str
    session: str
