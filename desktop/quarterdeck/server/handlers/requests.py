"""The inbox and permission rules."""

from quarterdeck.api.methods import requests as api
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.requests import PermissionRule, Request
from quarterdeck.engine.core.turns.inbox import Reply
from quarterdeck.engine.engine import Engine
from quarterdeck.server.registry import handles


@handles(api.Inbox)
async def inbox(engine: Engine, caller: Caller, call: api.Inbox) -> list[Request]:
    return await engine.requests.inbox()


@handles(api.Answer)
async def answer(engine: Engine, caller: Caller, call: api.Answer) -> Request:
    reply = Reply(call.option, call.values, call.text, call.always, call.reason or "")
    return await engine.requests.answer(caller, call.request, reply)


@handles(api.ListPermissionRules)
async def list_rules(engine: Engine, caller: Caller, call: api.ListPermissionRules) -> list[PermissionRule]:
    return await engine.usage.rules(call.project)


@handles(api.AddPermissionRule)
async def add_rule(engine: Engine, caller: Caller, call: api.AddPermissionRule) -> PermissionRule:
    return await engine.requests.allow(caller, call.project, call.kind, call.pattern)


@handles(api.RevokePermissionRule)
async def revoke_rule(engine: Engine, caller: Caller, call: api.RevokePermissionRule) -> PermissionRule:
    return await engine.usage.revoke_rule(call.rule)
