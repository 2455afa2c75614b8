"""A task's worktree, the commands that run in it, and the one job that may be going on there."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager, suppress
from pathlib import Path
from typing import Any, TypeVar

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.conversations import Trouble
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.tasks import Landing
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.core.faults import known
from quarterdeck.engine.tasks.context import TaskContext, case_of, cases_numbered
from quarterdeck.engine.tasks.ports import claim_ports, command_environment
from quarterdeck.repos.by_products import expect_by_products, note_by_products
from quarterdeck.repos.commands import Outcome, read_log, run_command, useful_part
from quarterdeck.repos.diffs import touched_paths
from quarterdeck.repos.git import git
from quarterdeck.repos.inspection import branch_exists
from quarterdeck.repos.locks import exclusively
from quarterdeck.repos.merges import begin_merge, combine
from quarterdeck.repos.refs import branch_tip
from quarterdeck.repos.snapshots import commit_work, working_tree
from quarterdeck.repos.wording import name_some
from quarterdeck.repos.worktrees import create_worktree, is_ready, unused_branch
from quarterdeck.store.entries import files_folder
from quarterdeck.store.transaction import Tx
from quarterdeck.system.processes import ProcessId

T = TypeVar("T")


class Workshop:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._store = core.store
        self._jobs: dict[str, asyncio.Task[None]] = {}

    async def case(self, conversation: str) -> TaskContext:
        return await self._store.read(lambda tx: case_of(tx, conversation))

    async def change(self, conversation: str, change: Callable[[Tx, TaskContext], T]) -> T:
        return await self._store.write_eventually(lambda tx: change(tx, case_of(tx, conversation)))

    async def conclude(self, conversation: str, record: Callable[[Tx, TaskContext], None]) -> KnownError | None:
        """Records the end of a check or a merge. If that fails, the card says so, and the fault is returned."""

        def give_up(_: Tx, case: TaskContext) -> None:
            if (task := case.task).phase in ("checking", "merging"):
                task.phase, task.landing = "working" if task.phase == "checking" else "finished", None
                case.worker.trouble = Trouble(kind="failed", reason=Phrase.from_error(fault))

        try:
            await self.change(conversation, record)
        except Exception as error:
            fault = known(error)
            await self.change(conversation, give_up)
            return fault
        return None

    async def save(self, case: TaskContext, **fields: object) -> TaskContext:
        def save(_: Tx, current: TaskContext) -> TaskContext:
            for name, value in fields.items():
                setattr(current.task, name, value)
            return current

        return await self.change(case.conversation, save)

    def alone(self, conversation: str) -> AbstractAsyncContextManager[None]:
        """Keeps making, committing and removing one worktree from overtaking each other."""
        return exclusively(self._core.home / conversation)

    def begin(self, case: TaskContext, work: Callable[[], Coroutine[Any, Any, None]]) -> asyncio.Task[None]:
        """Starts a check or a merge, in place of whichever was going on."""
        earlier = self._jobs.get(case.conversation)

        async def take_over() -> None:
            if earlier:
                await _ended(earlier)
            await work()

        def forget(job: asyncio.Task[None]) -> None:
            if self._jobs.get(case.conversation) is job:
                del self._jobs[case.conversation]

        if earlier and not earlier.cancelling():
            earlier.cancel()
        job = self._jobs[case.conversation] = self._core.jobs.spawn(take_over(), project=case.project.id)
        job.add_done_callback(forget)
        return job

    async def wait_for_job(self, conversation: str) -> None:
        while job := self._jobs.get(conversation):
            await asyncio.wait([job])

    async def interrupt(self, conversation: str) -> None:
        if job := self._jobs.get(conversation):
            await _ended(job)

    async def base_tip(self, case: TaskContext) -> tuple[str, str]:
        """The base and its commit. A task keeps the base that it began on, for as long as that exists."""
        if (
            case.task.start
            and case.task.base != case.repository.base
            and await branch_exists(case.root, case.task.base)
        ):
            return case.task.base, await branch_tip(case.root, case.task.base)
        return case.repository.base, await branch_tip(case.root, case.repository.base)

    async def make_worktree(self, conversation: str) -> TaskContext:
        """Does whatever is still to be done, so it serves a first turn, a restart and an undone archive alike."""
        async with self.alone(conversation):
            case = await self.case(conversation)
            if case.task.start is None or case.task.head is None:
                case = await self._choose_start(case)
            if case.task.worktree and await is_ready(case.root, case.folder):
                return case
            if case.task.port is None or case.task.set_up:
                case = await self.change(conversation, claim_ports)
            task = case.task
            assert task.head is not None
            missing = await create_worktree(case.root, case.folder, task.head, branch=task.branch, saved=task.saved)

            def made(_: Tx, case: TaskContext) -> TaskContext:
                case.task.worktree, case.task.saved = str(case.folder), None
                case.task.set_up = not case.repository.setup
                lacks = Phrase.of("tasks.submodules_missing", names=name_some(missing))
                case.task.warn("submodules", lacks if missing else None)
                case.task.warn("kept", None)
                return case

            return await self.change(conversation, made)

    async def prepare(self, conversation: str) -> TaskContext:
        """The worktree, set up."""
        case = await self.make_worktree(conversation)
        if case.task.set_up:
            return case
        async with self.alone(case.conversation):
            await self.set_up(case, case.folder, "setup")
            return await self.save(case, set_up=True)

    async def take_in_base(self, case: TaskContext, landed: list[str]) -> None:
        if case.task.take_in:
            async with self.alone(case.conversation):
                with suppress(KnownError):  # an earlier merge may still be unresolved
                    await commit_work(case.folder, case.task.branch, case.label)
                await begin_merge(case.folder, case.task.take_in, landed)
            await self.save(case, take_in=None)

    async def commit(self, case: TaskContext, message: str | None = None) -> str:
        async with self.alone(case.conversation):
            if not await is_ready(case.root, case.folder):
                return await branch_tip(case.root, case.task.branch)
            return await commit_work(case.folder, case.task.branch, message or case.label)

    async def commit_edits(self, case: TaskContext) -> str:
        return await self.commit(case, f"{case.id}: Edits made in the worktree")

    async def is_edited(self, case: TaskContext) -> bool:
        """Whether the worktree holds something that the evidence has not seen."""
        with suppress(KnownError):
            return case.task.worktree is not None and await working_tree(case.folder) != case.task.settled
        return False

    async def has_uncommitted_edits(self, case: TaskContext) -> bool:
        return await self.is_edited(case) and bool(await touched_paths(case.folder))

    async def set_up(self, case: TaskContext, folder: Path, log: str) -> None:
        if command := case.repository.setup:
            outcome = await self.run(case, command, folder, log)
            if outcome.status is None:
                raise KnownError(
                    "tasks.SETUP_TIMED_OUT", command=command, minutes=f"{case.project.rules.check_minutes:g}"
                )
            if not outcome.passed:
                raise KnownError("tasks.SETUP_FAILED", command=command, status=outcome.status)

    async def run(self, case: TaskContext, command: str, folder: Path, log: str) -> Outcome:
        """With the project's time limit, and a note of what the command leaves behind."""
        await expect_by_products(folder)
        try:
            return await self.launch(case, command, folder, log, case.project.rules.check_minutes * 60)
        finally:
            with suppress(KnownError, OSError):
                await note_by_products(folder)

    async def launch(self, case: TaskContext, command: str, folder: Path, log: str, seconds: float | None) -> Outcome:
        started: list[ProcessId] = []

        async def adopt(process: ProcessId) -> None:
            started.append(process)
            await self._core.children.adopt(process)

        try:
            env = command_environment(case, serving=seconds is None)
            return await run_command(command, folder, self.log(case, log), seconds=seconds, env=env, on_start=adopt)
        finally:
            for process in started:
                await self._core.children.forget(process)

    def log(self, case: TaskContext, name: str) -> Path:
        return files_folder(self._core.home, case.conversation) / f"{name}.log"

    async def excerpt(self, case: TaskContext, log: str) -> str:
        return await asyncio.to_thread(useful_part, await read_log(self.log(case, log)))

    async def _choose_start(self, case: TaskContext) -> TaskContext:
        """On top of the base and of its predecessors' unmerged work."""
        base, start = await self.base_tip(case)
        after = case.task.after
        earlier = await self._store.read(lambda tx: cases_numbered(tx, case.project.id, after)) if after else []
        local = [each.task for each in earlier if each.task.repository == case.task.repository]
        pending = [task for task in local if task.has_changes and task.phase in ("finished", "merging")]
        built_on = sorted({number for task in pending for number in (task.number, *task.built_on)})
        pending += [task for task in local if task.landed and await _is_only_on_forge(case, task.landed, start)]
        if case.task.start:  # a review, which begins at the commit that it is about
            start, built_on = case.task.start, case.task.built_on
        elif heads := [task.head for task in pending if task.head]:
            start = await _on_top_of(case, start, heads, needs_base=any(task.landed for task in local))
        branch = await unused_branch(case.root, case.task.branch)

        def begin(tx: Tx, case: TaskContext) -> TaskContext:
            task = case.task
            task.base, task.branch, task.built_on = base, branch, built_on
            task.start = task.head = task.origin = start
            return claim_ports(tx, case)

        return await self.change(case.conversation, begin)


async def _is_only_on_forge(case: TaskContext, landing: Landing, base: str) -> bool:
    return (
        landing.before is None
        and not (await git(case.root, "merge-base", "--is-ancestor", landing.after, base, ok=None)).ok
    )


async def _on_top_of(case: TaskContext, base: str, heads: list[str], *, needs_base: bool) -> str:
    message = f"Bring together what {case.id} builds on"
    try:
        start = await combine(case.root, [*heads, *([base] if needs_base else [])], message)
    except KnownError as error:
        if error.code != "MERGE_CONFLICT":
            raise
        raise KnownError("tasks.PREDECESSORS_CONFLICT", files=error.params["files"]) from error
    with suppress(KnownError):  # a predecessor's conflict with the base is for its own worker
        return await combine(case.root, [start, base], message)
    return start


async def _ended(job: asyncio.Task[None]) -> None:
    if not job.cancelling():  # a second cancel would cut its tidying short
        job.cancel()
    await asyncio.wait([job])
