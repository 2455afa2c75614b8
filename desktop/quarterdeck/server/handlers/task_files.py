"""A task's files, going back in its work, and Try it's terminal."""

from quarterdeck.api.methods import task_files as api
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.diffs import TaskFile
from quarterdeck.domain.tasks import Task, TryOutput
from quarterdeck.engine.conversations.named_files import read_named_file
from quarterdeck.engine.engine import Engine
from quarterdeck.server.registry import handles


@handles(api.ListTaskFiles)
async def list_files(engine: Engine, caller: Caller, call: api.ListTaskFiles) -> list[str]:
    return await engine.tasks.files(call.project, call.task)


@handles(api.ReadTaskFile)
async def read_file(engine: Engine, caller: Caller, call: api.ReadTaskFile) -> TaskFile:
    return await engine.tasks.file(call.project, call.task, call.path)


@handles(api.ReadConversationFile)
async def read_conversation_file(engine: Engine, caller: Caller, call: api.ReadConversationFile) -> TaskFile:
    return await read_named_file(engine.store, caller, call.conversation, call.path)


@handles(api.RewindTask)
async def rewind(engine: Engine, caller: Caller, call: api.RewindTask) -> Task:
    return await engine.going_back.rewind(caller, call.project, call.task, call.turn)


@handles(api.DiscardFile)
async def discard(engine: Engine, caller: Caller, call: api.DiscardFile) -> Task:
    return await engine.going_back.discard(caller, call.project, call.task, call.path)


@handles(api.UndoGoingBack)
async def undo(engine: Engine, caller: Caller, call: api.UndoGoingBack) -> Task:
    return await engine.going_back.undo(caller, call.project, call.task)


@handles(api.MakeTask)
async def make_task(engine: Engine, caller: Caller, call: api.MakeTask) -> Task:
    return await engine.adopting.make_task(caller, call.conversation)


@handles(api.ReadTryOutput)
async def read_try_output(engine: Engine, caller: Caller, call: api.ReadTryOutput) -> TryOutput:
    return await engine.tasks.preview_output(call.project, call.task, call.seen)


@handles(api.SendTryInput)
async def send_try_input(engine: Engine, caller: Caller, call: api.SendTryInput) -> None:
    await engine.tasks.preview_input(call.project, call.task, call.text)
