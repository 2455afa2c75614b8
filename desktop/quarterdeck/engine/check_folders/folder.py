"""A check folder, while somebody has borrowed it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.engine.tasks.commands import TaskCommands, require_set_up
from quarterdeck.engine.tasks.context import TaskContext
from quarterdeck.engine.tasks.ports import FolderPorts, command_environment
from quarterdeck.repos.commands import Outcome
from quarterdeck.repos.warm_checkout import Setup, WarmCheckout


class CheckFolder:
    """A detached worktree with ports of its own. Whatever the borrower writes there is gone for the next one."""

    def __init__(
        self, checkout: WarmCheckout, context: TaskContext, commands: TaskCommands, ports: FolderPorts
    ) -> None:
        self.path = checkout.path
        self.is_warm = False  # it holds something from earlier runs, which could be why a command fails
        self._checkout = checkout
        self._context = context
        self._commands = commands
        self._ports = ports
        self._port: int | None = None

    @property
    def working_folder(self) -> Path:
        return self._context.repository.working_folder(self.path)

    @property
    def environment(self) -> dict[str, str]:
        """The variables that the project's commands are given here."""
        return command_environment(self._context, self._port, serving=False)

    async def run(
        self,
        command: str,
        log: str,
        env: Mapping[str, str] | None = None,
        *,
        read: Sequence[Path] = (),
        write: Sequence[Path] = (),
    ) -> Outcome:
        """With the project's time limit. `log` names one of the task's logs. A sandbox adds `read` and `write`."""
        seconds = self._context.project.rules.check_minutes * 60
        return await self._commands.launch(
            self._context, command, self.path, log, seconds, self.environment | dict(env or {}), read=read, write=write
        )

    async def edited_files(self) -> list[str]:
        try:
            return await self._checkout.edited_files()
        except KnownError:  # a command broke the checkout, which the next borrower mends
            return []

    async def prepare(self, commit: str, included: str, log: str, *, anew: bool = False) -> None:
        repository = self._context.repository
        self._port = self._ports.claim(self.path, await self._checkout.last_port())
        setup = Setup(repository.setup or "", repository.folder, included, self._port)

        async def run_setup() -> None:
            require_set_up(self._context, await self.run(setup.command, log))

        self.is_warm = await self._checkout.move_to(commit, setup, run_setup, anew=anew)
