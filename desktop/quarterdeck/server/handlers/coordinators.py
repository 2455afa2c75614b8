"""Coordinators."""

from quarterdeck.api.methods import coordinators as api
from quarterdeck.api.methods.conversations import Sent
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.conversations import Conversation
from quarterdeck.engine.coordinator.turn_policy import system_prompt
from quarterdeck.engine.engine import Engine
from quarterdeck.server.registry import handles
from quarterdeck.server.uploads import decoded


@handles(api.Say)
async def say(engine: Engine, caller: Caller, call: api.Say) -> Sent:
    files = await decoded(call.files)
    message = await engine.coordinators.say(
        caller,
        call.project,
        call.text,
        agent=call.agent,
        role=call.role,
        files=files,
        now=call.now,
        separate=call.separate,
        model=call.model,
        effort=call.effort,
    )
    delivery = await engine.conversations.wait_for_delivery(message.id) if call.now else None
    return Sent(conversation=message.conversation, message=message.id, delivery=delivery)


@handles(api.GetSystemPrompt)
async def prompt(engine: Engine, caller: Caller, call: api.GetSystemPrompt) -> str:
    return system_prompt()


@handles(api.ReplaceCoordinator)
async def replace(engine: Engine, caller: Caller, call: api.ReplaceCoordinator) -> Conversation:
    return await engine.coordinators.replace(caller, call.project, call.agent, call.model, call.effort)


@handles(api.PromoteFork)
async def promote(engine: Engine, caller: Caller, call: api.PromoteFork) -> Conversation:
    return await engine.coordinators.promote(caller, call.conversation)
