"""Roles, the person's MCP servers, and sessions to import."""

from quarterdeck.api.methods import library as api
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.roles import Role
from quarterdeck.domain.secrets import masked_words
from quarterdeck.engine.engine import Engine
from quarterdeck.server.registry import handles
from quarterdeck.store.tables.presets import ToolServerRow


@handles(api.ListRoles)
async def list_roles(engine: Engine, caller: Caller, call: api.ListRoles) -> list[Role]:
    return await engine.presets.roles()


@handles(api.SaveRole)
async def save_role(engine: Engine, caller: Caller, call: api.SaveRole) -> Role:
    return await engine.presets.save_role(call.role)


@handles(api.RemoveRole)
async def remove_role(engine: Engine, caller: Caller, call: api.RemoveRole) -> None:
    await engine.presets.remove_role(call.name)


@handles(api.ListToolServers)
async def list_servers(engine: Engine, caller: Caller, call: api.ListToolServers) -> list[api.ToolServer]:
    return [_shown(row) for row in await engine.presets.servers()]


@handles(api.SaveToolServer)
async def save_server(engine: Engine, caller: Caller, call: api.SaveToolServer) -> api.ToolServer:
    row = ToolServerRow(name=call.name, command=call.command, url=call.url, secrets=call.secrets)
    return _shown(await engine.presets.save_server(row))


@handles(api.RemoveToolServer)
async def remove_server(engine: Engine, caller: Caller, call: api.RemoveToolServer) -> None:
    await engine.presets.remove_server(call.name)


@handles(api.ListAgentSessions)
async def list_sessions(engine: Engine, caller: Caller, call: api.ListAgentSessions) -> list[api.AgentSession]:
    return [
        api.AgentSession(id=each.id, title=each.title, updated=each.updated or None, conversation=conversation)
        for each, conversation in await engine.imports.sessions(call.project, call.agent)
    ]


@handles(api.ImportSession)
async def import_session(engine: Engine, caller: Caller, call: api.ImportSession) -> Conversation:
    return await engine.imports.bring_in(caller, call.project, call.agent, call.session)


def _shown(row: ToolServerRow) -> api.ToolServer:
    command = row.command and masked_words(row.command)
    url = row.url and masked_words([row.url])[0]
    return api.ToolServer(name=row.name, command=command, url=url, secret_names=list(row.secrets))
