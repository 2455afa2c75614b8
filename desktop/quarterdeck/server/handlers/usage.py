"""Spending, usage limits and the summary on return."""

from quarterdeck.api.methods import usage as api
from quarterdeck.domain.agents import Agent
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.usage import Summary, Usage
from quarterdeck.engine.engine import Engine
from quarterdeck.server.registry import handles


@handles(api.GetUsage)
async def usage(engine: Engine, caller: Caller, call: api.GetUsage) -> Usage:
    return await engine.usage.usage(call.project, call.days)


@handles(api.GetSummary)
async def summary(engine: Engine, caller: Caller, call: api.GetSummary) -> Summary:
    return await engine.usage.summary(call.since, call.project, None if call.everyone else caller.account)


@handles(api.LiftLimit)
async def lift_limit(engine: Engine, caller: Caller, call: api.LiftLimit) -> Agent:
    return await engine.usage.limits.lift(call.name)
