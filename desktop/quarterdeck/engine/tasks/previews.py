"""Try it: the repository's `run` command, on the task's ports."""

import asyncio
import re
from contextlib import suppress

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.errors import KnownError
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.tasks.context import TaskContext
from quarterdeck.engine.tasks.workshop import Workshop
from quarterdeck.repos.commands import read_log
from quarterdeck.store.transaction import Tx

_START_SECONDS = 20  # after this we show the port that it was given, and let it take its time
_LOCAL_ADDRESS = re.compile(r"(https?)://(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):(\d{2,5})(/[\w./?=&%~-]*)?")


class Previews:
    def __init__(self, core: Core, workshop: Workshop) -> None:
        self._core = core
        self._workshop = workshop
        self._running: dict[str, asyncio.Task[None]] = {}

    @property
    def any_running(self) -> bool:
        return bool(self._running)

    async def start(self, case: TaskContext) -> None:
        """Returns once its address is known. Raises if the command fails before that."""
        if not (command := case.repository.run):
            raise KnownError("tasks.NO_RUN_COMMAND", project=case.project.name)
        if case.task.worktree is None:
            raise KnownError("tasks.NO_WORKTREE", task=case.id)
        case = await self._workshop.prepare(case.conversation)
        if case.conversation in self._running:
            return
        failure: list[KnownError] = []
        job = self._running[case.conversation] = self._core.jobs.spawn(self._serve(case, command, failure))
        job.add_done_callback(lambda _: self._running.pop(case.conversation))
        address = await self._address(case, job)

        def show(_: Tx, case: TaskContext) -> None:
            case.task.preview_url = None if job.done() or failure else address

        await self._workshop.change(case.conversation, show)
        if failure:
            raise failure[0]

    async def stop(self, conversation: str) -> None:
        if job := self._running.get(conversation):
            if not job.cancelling():
                job.cancel()
            await asyncio.wait([job])

    async def _serve(self, case: TaskContext, command: str, failure: list[KnownError]) -> None:
        try:
            await asyncio.to_thread(self._workshop.log(case, "run").unlink, missing_ok=True)
            # Not `run`: files are edited while it serves, so what appears meanwhile cannot be put down to it.
            outcome = await self._workshop.launch(case, command, case.folder, "run", None)
            ended = KnownError("tasks.RUN_ENDED", command=command, status=outcome.status)
            details = await self._workshop.excerpt(case, "run")
            failure.append(ended)
            await self._workshop.change(
                case.conversation, lambda tx, _: case.note(tx, Phrase.from_error(ended), details)
            )
        except KnownError as error:
            failure.append(error)
        finally:
            await self._workshop.save(case, preview_url=None)

    async def _address(self, case: TaskContext, job: asyncio.Task[None]) -> str:
        """Many servers ignore PORT, and say where they listen instead."""
        address = f"http://localhost:{case.task.port}"
        with suppress(TimeoutError):
            async with asyncio.timeout(_START_SECONDS):
                while not (await asyncio.wait([job], timeout=0.2))[0] and not await _listens(case.task.port):
                    if said := _LOCAL_ADDRESS.search(await read_log(self._workshop.log(case, "run"))):
                        return f"{said[1]}://localhost:{said[2]}{said[3] or ''}"
        return address


async def _listens(port: int | None) -> bool:
    with suppress(OSError):
        _, writer = await asyncio.open_connection("localhost", port)
        writer.close()
        return True
    return False
