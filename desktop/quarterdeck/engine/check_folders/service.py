"""Lends check folders, and runs the project's check on a commit in one."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from quarterdeck.domain.errors import KnownError
from quarterdeck.engine.check_folders.flakes import Flakes
from quarterdeck.engine.check_folders.folder import CheckFolder
from quarterdeck.engine.check_folders.results import CheckResult, Results, result_key
from quarterdeck.engine.check_folders.slots import Priority, Slots
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.tasks.checkouts import Checkouts
from quarterdeck.engine.tasks.commands import TaskCommands
from quarterdeck.engine.tasks.context import TaskContext
from quarterdeck.engine.tasks.ports import FolderPorts
from quarterdeck.repos.commands import read_log
from quarterdeck.repos.included import included_digest
from quarterdeck.repos.leftovers import note_outputs
from quarterdeck.repos.locks import exclusively
from quarterdeck.repos.refs import tree_of
from quarterdeck.repos.wording import printable
from quarterdeck.runners.recording import Recording
from quarterdeck.system.launcher import Policy, environment


class CheckFolders:
    """At most `max_checks` of a project's folders are lent at once, so a borrower must not ask for a second."""

    def __init__(self, core: Core, commands: TaskCommands, checkouts: Checkouts) -> None:
        self._core = core
        self._commands = commands
        self._checkouts = checkouts
        self._ports = FolderPorts()
        self._slots: defaultdict[str, Slots] = defaultdict(Slots)

    @asynccontextmanager
    async def borrow(
        self, context: TaskContext, commit: str, *, priority: Priority = "task", log: str = "check"
    ) -> AsyncIterator[CheckFolder]:
        """A folder at `commit`, set up. If `setup` fails, this raises, and its output is in the task's `log`."""
        async with self._take(context, priority) as folder:
            await folder.prepare(commit, await included_digest(context.root), log)
            yield folder

    async def check(
        self,
        context: TaskContext,
        commit: str,
        *,
        priority: Priority = "task",
        force: bool = False,
        log: str = "check",
        setup_log: str | None = None,
        confirm: bool = True,
    ) -> CheckResult:
        """Runs the repository's `check` on any commit, unless its result is known and not `force`.

        With `confirm`, a failure is run again, so that neither a flaky test nor the folder counts against anyone.
        A merge does not take a known failure for an answer, since asking again is the person's way to retry it.
        If `setup` fails, this raises, and its output is in `setup_log`, or else in `log`.
        """
        repository = context.repository
        results = Results(self._checkouts.of(context.project.id, repository).results)
        log_file = self._commands.log(context, log)
        tree = await tree_of(context.root, commit)

        def key_for(included: str) -> str:
            commands = (repository.setup, repository.check, repository.folder, *context.project.rules.confinement)
            return result_key(tree, *commands, included, repository.test_report, None if confirm else "once")

        async def recall(key: str) -> CheckResult | None:
            if force:
                return None
            return await asyncio.to_thread(results.recall, key, log_file, failure_too=priority != "merge")

        if known := await recall(key_for(await included_digest(context.root))):
            return known
        async with self._take(context, priority) as folder:
            included = await included_digest(context.root)  # the wait may have been long
            key = key_for(included)
            async with exclusively(context.root / key):  # somebody may be checking the same tree
                if known := await recall(key):
                    return known
                await folder.prepare(commit, included, setup_log or log)
                result = await self._run(context, folder, log)
                if confirm and not result.passed and (folder.is_warm or not result.timed_out):
                    was_warm = folder.is_warm
                    await folder.prepare(commit, included, setup_log or log, anew=was_warm)
                    result = (await self._run(context, folder, log)).after(result, was_warm=was_warm)
                if log == "check":
                    with suppress(KnownError, OSError):  # at worst the worktree is kept after its merge
                        await note_outputs(context.root, context.folder, folder.path)
                await asyncio.to_thread(results.remember, key, result, await read_log(log_file))
                return result

    def flakes(self, context: TaskContext) -> Flakes:
        return Flakes(self._checkouts.of(context.project.id, context.repository).home / "flakes.jsonl")

    @asynccontextmanager
    async def _take(self, context: TaskContext, priority: Priority) -> AsyncIterator[CheckFolder]:
        project = context.project.id
        slots = self._slots[project]
        pool = self._checkouts.of(project, context.repository).checks
        slots.set_limit(await self._core.store.read(lambda tx: tx.project(project).rules.max_checks))
        async with slots.take(priority), pool.take() as checkout:
            try:
                await pool.remove_idle(keep=slots.limit)  # `max_checks` may have been lowered
                yield CheckFolder(checkout, context, self._commands, self._ports)
            except OSError as error:
                raise KnownError("repos.WORKTREE_FAILED", folder=checkout.path, cause=error) from error

    async def _run(self, context: TaskContext, folder: CheckFolder, log: str) -> CheckResult:
        repository = context.repository
        command = repository.check
        assert command
        scratch = self._checkouts.of(context.project.id, repository).reports / folder.path.name
        recording = Recording(
            command, folder.path, scratch, folder=repository.folder, test_report=repository.test_report
        )
        scope = await self._core.children.scope(context.project.id, folder.working_folder)
        hooks = await recording.prepare(await environment(Policy("command", scope, env=folder.environment)))
        outcome = await folder.run(command, log, hooks, write=[scratch] if hooks else [])
        return CheckResult(
            command=command,
            passed=outcome.passed,
            timed_out=outcome.status is None,
            seconds=round(outcome.seconds, 1),
            excerpt="" if outcome.passed else await self._commands.excerpt(context, log),
            edited=[printable(path) for path in await folder.edited_files()],
            report=await recording.collect(self._commands.log(context, log)),
        )
