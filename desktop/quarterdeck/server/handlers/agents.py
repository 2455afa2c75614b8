"""Agents."""

from quarterdeck.api.methods import agents as api
from quarterdeck.domain.agents import Agent, SessionOption
from quarterdeck.domain.callers import Caller
from quarterdeck.engine.engine import Engine
from quarterdeck.server.registry import handles


@handles(api.ListAgents)
async def list_all(engine: Engine, caller: Caller, call: api.ListAgents) -> list[Agent]:
    return await engine.agents.all()


@handles(api.ListModels)
async def list_models(engine: Engine, caller: Caller, call: api.ListModels) -> list[SessionOption]:
    return await engine.models.offered(call.name, call.model, afresh=call.afresh)


@handles(api.AddAgent)
async def add(engine: Engine, caller: Caller, call: api.AddAgent) -> Agent:
    return await engine.agents.add(call.name, call.command, call.env)


@handles(api.ProbeAgent)
async def probe(engine: Engine, caller: Caller, call: api.ProbeAgent) -> Agent:
    return await engine.agents.probe(call.name)


@handles(api.DetectAgents)
async def detect(engine: Engine, caller: Caller, call: api.DetectAgents) -> None:
    engine.agents.detect()


@handles(api.InstallAgent)
async def install(engine: Engine, caller: Caller, call: api.InstallAgent) -> Agent:
    return await engine.agents.install(call.name)


@handles(api.SignIn)
async def sign_in(engine: Engine, caller: Caller, call: api.SignIn) -> Agent:
    return await engine.agents.sign_in(call.name, call.sign_in_method, caller.request_id)


@handles(api.RemoveAgent)
async def remove(engine: Engine, caller: Caller, call: api.RemoveAgent) -> None:
    await engine.agents.remove(call.name)
