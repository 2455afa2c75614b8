"""The public ACP registry."""

from quarterdeck.api.methods import registry as api
from quarterdeck.domain.agents import Agent
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.registry import RegistryAgent
from quarterdeck.engine.engine import Engine
from quarterdeck.server.registry import handles


@handles(api.ListRegistry)
async def list_all(engine: Engine, caller: Caller, call: api.ListRegistry) -> list[RegistryAgent]:
    return await engine.registry.all()


@handles(api.InstallFromRegistry)
async def install(engine: Engine, caller: Caller, call: api.InstallFromRegistry) -> Agent:
    return await engine.registry.install(call.entry, call.plan)
