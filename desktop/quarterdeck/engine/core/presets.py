"""What the person sets up once for many conversations: roles and MCP servers."""

from quarterdeck.domain.roles import Role
from quarterdeck.engine.core import roles, user_mcp_servers
from quarterdeck.store.store import Store
from quarterdeck.store.tables.presets import ToolServerRow


class Presets:
    """Lists, saves and removes them."""

    def __init__(self, store: Store) -> None:
        self._store = store

    async def roles(self) -> list[Role]:
        return list((await self._store.read(roles.all_roles)).values())

    async def save_role(self, role: Role) -> Role:
        return await self._store.write(lambda tx: roles.save_role(tx, role))

    async def remove_role(self, name: str) -> None:
        await self._store.write(lambda tx: roles.remove_role(tx, name))

    async def servers(self) -> list[ToolServerRow]:
        return await self._store.read(lambda tx: tx.all(ToolServerRow, order=ToolServerRow.name))

    async def save_server(self, row: ToolServerRow) -> ToolServerRow:
        return await self._store.write(lambda tx: user_mcp_servers.save_server(tx, row))

    async def remove_server(self, name: str) -> None:
        await self._store.write(lambda tx: user_mcp_servers.remove_server(tx, name))
