"""Try it: the repository's `run` command, on the task's ports."""

import asyncio
import re
from contextlib import suppress

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.task_states import require
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.tasks.commands import TaskCommands
from quarterdeck.engine.tasks.context import TaskContext, change_task
from quarterdeck.engine.tasks.worktrees import TaskWorktrees
from quarterdeck.repos.commands import read_log
from quarterdeck.store.transaction import Tx

_START_SECONDS = 20  # after this we show the port that it was given, and let it take its time
_LOCAL_ADDRESS = re.compile(r"(https?)://(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):(\d{2,5})(/[\w./?=&%~-]*)?")


class Previews:
    """Starts and stops each task's preview, and finds its address."""

    def __init__(self, core: Core, worktrees: TaskWorktrees, commands: TaskCommands) -> None:
        self._core = core
        self._store = core.store
        self._worktrees = worktrees
        self._commands = commands
        self._running: dict[str, asyncio.Task[None]] = {}

    @property
    def any_running(self) -> bool:
        return bool(self._running)

    async def start(self, context: TaskContext) -> None:
        """Returns once its address is known. Raises if the command fails before that."""
        if not (command := context.repository.run):
            raise KnownError("tasks.NO_RUN_COMMAND", project=context.project.name)
        require("try", await self._store.read(context.facts))
        context = await self._worktrees.prepare(context.conversation)
        if context.conversation in self._running:
            return
        failure: list[KnownError] = []
        job = self._running[context.conversation] = self._core.jobs.spawn(self._serve(context, command, failure))
        job.add_done_callback(lambda _: self._running.pop(context.conversation))
        address = await self._address(context, job)

        def show(_: Tx, context: TaskContext) -> None:
            context.task.preview_url = None if job.done() or failure else address

        await change_task(self._store, context.conversation, show)
        if failure:
            raise failure[0]

    async def stop(self, conversation: str) -> None:
        if job := self._running.get(conversation):
            if not job.cancelling():
                job.cancel()
            await asyncio.wait([job])

    async def _serve(self, context: TaskContext, command: str, failure: list[KnownError]) -> None:
        try:
            await asyncio.to_thread(self._commands.log(context, "run").unlink, missing_ok=True)
            # Not `run`: files are edited while it serves, so what appears meanwhile cannot be put down to it.
            outcome = await self._commands.launch(context, command, context.folder, "run", None)
            ended = KnownError("tasks.RUN_ENDED", command=command, status=outcome.status)
            details = await self._commands.excerpt(context, "run")
            failure.append(ended)
            await change_task(
                self._store, context.conversation, lambda tx, _: context.note(tx, Phrase.from_error(ended), details)
            )
        except KnownError as error:
            failure.append(error)
        finally:
            await change_task(self._store, context.conversation, _forget_address)

    async def _address(self, context: TaskContext, job: asyncio.Task[None]) -> str:
        """Many servers ignore PORT, and say where they listen instead."""
        address = f"http://localhost:{context.task.port}"
        with suppress(TimeoutError):
            async with asyncio.timeout(_START_SECONDS):
                while not (await asyncio.wait([job], timeout=0.2))[0] and not await _listens(context.task.port):
                    if said := _LOCAL_ADDRESS.search(await read_log(self._commands.log(context, "run"))):
                        return f"{said[1]}://localhost:{said[2]}{said[3] or ''}"
        return address


def _forget_address(_: Tx, context: TaskContext) -> None:
    context.task.preview_url = None


async def _listens(port: int | None) -> bool:
    with suppress(OSError):
        _, writer = await asyncio.open_connection("localhost", port)
        writer.close()
        return True
    return False
