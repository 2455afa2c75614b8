"""The person's roles and MCP servers."""

from sqlmodel import Field

from quarterdeck.domain.roles import Role
from quarterdeck.store.columns import Row, record


class RoleRow(Row, table=True):
    """A role that the person defined."""

    __tablename__ = "roles"

    name: str = Field(primary_key=True)  # case-folded
    role: Role = record(Role)


class ToolServerRow(Row, table=True):
    """An MCP server that the person added."""

    __tablename__ = "tool_servers"

    name: str = Field(primary_key=True)
    command: list[str] | None = record(list[str])
    url: str | None = None
    secrets: dict[str, str] = record(dict[str, str], dict)
