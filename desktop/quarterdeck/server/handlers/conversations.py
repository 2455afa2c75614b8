"""Starting and steering conversations."""

from quarterdeck.api.methods import conversations as api
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.conversations import Conversation
from quarterdeck.engine.engine import Engine
from quarterdeck.server.registry import handles
from quarterdeck.server.uploads import decoded


@handles(api.NewConversation)
async def new(engine: Engine, caller: Caller, call: api.NewConversation) -> Conversation:
    return await engine.conversations.new(caller, call.project, call.agent, call.role, call.model, call.effort)


@handles(api.GetConversation)
async def get(engine: Engine, caller: Caller, call: api.GetConversation) -> Conversation:
    return await engine.conversations.get(call.conversation)


@handles(api.Send)
async def send(engine: Engine, caller: Caller, call: api.Send) -> api.Sent:
    message = await engine.conversations.send(
        caller, call.conversation, call.text, await decoded(call.files), now=call.now
    )
    delivery = await engine.conversations.wait_for_delivery(message.id) if call.now else None
    return api.Sent(conversation=message.conversation, message=message.id, delivery=delivery)


@handles(api.WaitForTurn)
async def wait(engine: Engine, caller: Caller, call: api.WaitForTurn) -> api.TurnResult:
    stop_reason, answer = await engine.conversations.wait_for_turn(call.message)
    return api.TurnResult(stop_reason=stop_reason, answer=answer)


@handles(api.Unqueue)
async def unqueue(engine: Engine, caller: Caller, call: api.Unqueue) -> str:
    return await engine.conversations.unqueue(call.message)


@handles(api.Stop)
async def stop(engine: Engine, caller: Caller, call: api.Stop) -> Conversation:
    return await engine.conversations.stop(call.conversation)


@handles(api.Resume)
async def resume(engine: Engine, caller: Caller, call: api.Resume) -> Conversation:
    return await engine.conversations.resume(caller, call.conversation)


@handles(api.ResumeInterrupted)
async def resume_interrupted(engine: Engine, caller: Caller, call: api.ResumeInterrupted) -> list[Conversation]:
    return await engine.conversations.resume_interrupted(caller, call.project)


@handles(api.MarkSeen)
async def mark_seen(engine: Engine, caller: Caller, call: api.MarkSeen) -> None:
    await engine.conversations.mark_seen(call.conversation)


@handles(api.Assign)
async def assign(engine: Engine, caller: Caller, call: api.Assign) -> Conversation:
    return await engine.conversations.assign(call.conversation, call.assignee)


@handles(api.SetOption)
async def set_option(engine: Engine, caller: Caller, call: api.SetOption) -> Conversation:
    return await engine.conversations.set_option(call.conversation, call.option, call.value)


@handles(api.Archive)
async def archive(engine: Engine, caller: Caller, call: api.Archive) -> Conversation:
    conversation = await engine.conversations.get(call.conversation)
    if task := conversation.task:
        await engine.tasks.archive(caller, task.project, task.id, archived=call.archived, discard_ignored=False)
        return await engine.conversations.get(conversation.id)
    return await engine.conversations.archive(conversation.id, call.archived)


@handles(api.Delete)
async def delete(engine: Engine, caller: Caller, call: api.Delete) -> None:
    row = await engine.conversations.row(call.conversation)
    if row.kind == "worker":
        await engine.tasks.discard(row.id)
    await engine.conversations.delete(row.id)


@handles(api.Rename)
async def rename(engine: Engine, caller: Caller, call: api.Rename) -> Conversation:
    return await engine.titles.rename(call.conversation, call.title)


@handles(api.Fork)
async def fork(engine: Engine, caller: Caller, call: api.Fork) -> Conversation:
    return await engine.forks.fork(caller, call.conversation, worktree=call.worktree, by_summary=call.summary)


@handles(api.EditNeedsSummary)
async def edit_needs_summary(engine: Engine, caller: Caller, call: api.EditNeedsSummary) -> bool:
    return await engine.forks.edit_needs_summary(call.conversation, call.position)


@handles(api.EditMessage)
async def edit(engine: Engine, caller: Caller, call: api.EditMessage) -> api.Sent:
    message = await engine.forks.edit(caller, call.conversation, call.position, call.text, by_summary=call.summary)
    return api.Sent(conversation=message.conversation, message=message.id)
