"""Puts on a task's card what its sandbox kept a command from reaching."""

import asyncio
from pathlib import Path

from quarterdeck.domain.tasks import BLOCKED, Blocked
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.tasks.context import TaskContext, change_task
from quarterdeck.repos.wording import printable
from quarterdeck.store.entries import Transcript
from quarterdeck.store.transaction import Tx
from quarterdeck.system.login_shell import login_environment

_CALLS_READ = 200
_CHARACTERS_A_CALL = 8000


async def note_blocked(core: Core, context: TaskContext, folder: Path, output: str) -> None:
    """`output` is of something that ran in `folder`. The note stays until a new turn, or a change to the sandbox."""
    from quarterdeck.system.sandbox.blocked import find_blocked

    sandbox = (await core.children.scope(context.project.id, folder)).sandbox
    if sandbox and (found := await asyncio.to_thread(find_blocked, output, sandbox, await login_environment())):
        blocked = Blocked(path=printable(str(found.path)), write=found.write, can_allow=found.can_allow)
        await change_task(core.store, context.conversation, lambda _, now: now.task.warn(BLOCKED, blocked.phrase()))


async def note_blocked_calls(core: Core, context: TaskContext) -> None:
    """For the tool calls of the worker's last turn. Not every agent marks a command that failed."""

    def outputs(tx: Tx) -> str:
        transcript = Transcript(tx, context.conversation)
        entries = transcript.of_roles("tool", start=context.worker.turn_start, last=_CALLS_READ)
        return "\n".join(transcript.body(entry, max(0, entry.size - _CHARACTERS_A_CALL)) for entry in entries)

    await core.recorder.flush()
    await note_blocked(core, context, context.folder, await core.store.read(outputs))
