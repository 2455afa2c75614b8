"""The project's `setup`, `check` and `run` commands, as a task runs them."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.tasks.blocked import note_blocked
from quarterdeck.engine.tasks.context import TaskContext
from quarterdeck.engine.tasks.ports import command_environment
from quarterdeck.repos.by_products import expect_by_products, note_by_products
from quarterdeck.repos.commands import Outcome, read_log, run_command, useful_part
from quarterdeck.store.entries import files_folder
from quarterdeck.system.processes import ProcessId
from quarterdeck.system.terminal import Terminal


class TaskCommands:
    """Runs a command in a given folder with the task's ports, and keeps its log."""

    def __init__(self, core: Core) -> None:
        self._core = core

    async def set_up(self, context: TaskContext, folder: Path, log: str) -> None:
        if command := context.repository.setup:
            require_set_up(context, await self.run(context, command, folder, log))

    async def run(self, context: TaskContext, command: str, folder: Path, log: str) -> Outcome:
        """With the project's time limit, and a note of what the command leaves behind."""
        await expect_by_products(folder)
        try:
            return await self.launch(context, command, folder, log, context.project.rules.check_minutes * 60)
        finally:
            with suppress(KnownError, OSError):
                await note_by_products(folder)

    async def launch(
        self,
        context: TaskContext,
        command: str,
        folder: Path,
        log: str,
        seconds: float | None,
        env: Mapping[str, str] | None = None,
        *,
        read: Sequence[Path] = (),
        write: Sequence[Path] = (),
        terminal: Terminal | None = None,
    ) -> Outcome:
        """`env` takes the place of the task's own variables. A sandbox also shows it `read` and `write`."""
        started: list[ProcessId] = []

        async def adopt(process: ProcessId) -> None:
            started.append(process)
            await self._core.children.adopt(process)

        try:
            env = env or command_environment(context, context.task.port, serving=seconds is None)
            start = context.repository.working_folder(folder)
            await asyncio.to_thread(start.mkdir, parents=True, exist_ok=True)  # git checks out no empty folder
            scope = await self._core.children.scope(context.project.id, start)
            scope = scope.reaching(read=read, write=write)
            outcome = await run_command(
                command,
                folder,
                self.log(context, log),
                seconds=seconds,
                env=env,
                on_start=adopt,
                scope=scope,
                terminal=terminal,
            )
            if scope.sandbox and not outcome.passed:
                await note_blocked(self._core, context, start, await read_log(self.log(context, log)))
            return outcome
        finally:
            for process in started:
                await self._core.children.forget(process)

    def log(self, context: TaskContext, name: str) -> Path:
        return files_folder(self._core.home, context.conversation) / f"{name}.log"

    async def excerpt(self, context: TaskContext, log: str) -> str:
        return await asyncio.to_thread(useful_part, await read_log(self.log(context, log)))


def require_set_up(context: TaskContext, outcome: Outcome) -> None:
    command = context.repository.setup
    if outcome.status is None:
        raise KnownError("tasks.SETUP_TIMED_OUT", command=command, minutes=f"{context.project.rules.check_minutes:g}")
    if not outcome.passed:
        raise KnownError("tasks.SETUP_FAILED", command=command, status=outcome.status)
