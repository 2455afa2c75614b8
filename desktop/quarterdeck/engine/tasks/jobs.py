"""The one check that may be going on for each task."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.conversations import Trouble
from quarterdeck.domain.errors import KnownError
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.core.faults import known
from quarterdeck.engine.tasks import transitions
from quarterdeck.engine.tasks.context import TaskContext, change_task
from quarterdeck.store.transaction import Tx


class TaskJobs:
    """Runs at most one job for a task, and records its end."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._store = core.store
        self._jobs: dict[str, asyncio.Task[None]] = {}

    def begin(self, context: TaskContext, work: Callable[[], Coroutine[Any, Any, None]]) -> asyncio.Task[None]:
        """Starts a check, in place of whichever was going on."""
        earlier = self._jobs.get(context.conversation)

        async def take_over() -> None:
            if earlier:
                await _ended(earlier)
            await work()

        def forget(job: asyncio.Task[None]) -> None:
            if self._jobs.get(context.conversation) is job:
                del self._jobs[context.conversation]

        if earlier and not earlier.cancelling():
            earlier.cancel()
        job = self._jobs[context.conversation] = self._core.jobs.spawn(take_over(), project=context.project.id)
        job.add_done_callback(forget)
        return job

    async def wait(self, conversation: str) -> None:
        while job := self._jobs.get(conversation):
            await asyncio.wait([job])

    async def interrupt(self, conversation: str) -> None:
        if job := self._jobs.get(conversation):
            await _ended(job)

    async def conclude(self, conversation: str, record: Callable[[Tx, TaskContext], None]) -> KnownError | None:
        """Records the end of a check or a merge. If that fails, the card says so, and the fault is returned."""
        try:
            await change_task(self._store, conversation, record)
        except Exception as error:
            fault = known(error)
            await change_task(self._store, conversation, lambda _, context: _give_up(context, fault))
            return fault
        return None


def _give_up(context: TaskContext, fault: KnownError) -> None:
    if context.task.phase == "checking":
        transitions.check_abandoned(context.task)
    elif context.task.phase == "merging" or (context.task.phase == "finished" and context.task.approval):
        transitions.merge_failed(context.task)
    else:
        return
    context.worker.trouble = Trouble(kind="failed", reason=Phrase.from_error(fault))


async def _ended(job: asyncio.Task[None]) -> None:
    if not job.cancelling():  # a second cancel would cut its tidying short
        job.cancel()
    await asyncio.wait([job])
