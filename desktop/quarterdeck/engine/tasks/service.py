"""The task service: its parts, and its recovery after a restart."""

from contextlib import suppress

from sqlmodel import col

from quarterdeck.domain.callers import Caller
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.task_states import ACTIVE
from quarterdeck.domain.tasks import Landing, Task
from quarterdeck.engine.core.core import Core, Service
from quarterdeck.engine.tasks.actions import TaskActions
from quarterdeck.engine.tasks.archive import Archive
from quarterdeck.engine.tasks.checks import Checks
from quarterdeck.engine.tasks.context import TaskContext, case_of, find_case
from quarterdeck.engine.tasks.merging import MergeQueue, landing_lock, require_person
from quarterdeck.engine.tasks.overlaps import Overlaps
from quarterdeck.engine.tasks.previews import Previews
from quarterdeck.engine.tasks.queue import Queue
from quarterdeck.engine.tasks.reviewing import Reviewing
from quarterdeck.engine.tasks.turn_policy import WorkerPolicy
from quarterdeck.engine.tasks.workshop import Workshop
from quarterdeck.repos.by_products import note_by_products
from quarterdeck.repos.landing import land
from quarterdeck.repos.locks import exclusively
from quarterdeck.repos.refs import branch_tip, is_ancestor, resolve
from quarterdeck.repos.remotes import fetch_branch
from quarterdeck.repos.worktrees import is_ready, remove_worktree
from quarterdeck.store.tables.projects import ProjectRow
from quarterdeck.store.tables.tasks import TaskRow
from quarterdeck.store.transaction import Tx


class Tasks(Service):
    def __init__(self, core: Core) -> None:
        super().__init__(core)
        self.workshop = Workshop(core)
        self.previews = Previews(core, self.workshop)
        self._archive = Archive(core, self.workshop, self.previews)
        self.merges = MergeQueue(core, self.workshop, self._archive)
        self._checks = Checks(core, self.workshop, self.merges, self._archive)
        self.steering = TaskActions(core, self.workshop, self._checks, self.merges, self._archive, self.previews)
        self.reviewing = Reviewing(core, self.workshop, self._checks)
        self._queue = Queue(core)
        self._overlaps = Overlaps(core)
        core.hooks.policies["worker"] = WorkerPolicy(core, self.workshop, self._checks)
        core.hooks.removing_project.append(self._clear_project)

    async def find(self, project: str, named: str) -> TaskContext:
        return await self.store.read(lambda tx: find_case(tx, project, named))

    async def archive(
        self, caller: Caller, project: str, named: str, *, archived: bool = True, discard_ignored: bool = False
    ) -> Task:
        return await self.steering.set_archived(caller, project, named, archived, discard_ignored=discard_ignored)

    async def merge(self, caller: Caller, project: str, named: str, commit: str | None = None) -> Task:
        """The person's own edits in the worktree are committed and checked first."""
        require_person(caller)
        case = await self.find(project, named)
        if case.task.phase == "finished":
            unseen = commit is not None and await self.workshop.has_uncommitted_edits(case)
            await self._checks.recheck_if_edited(case)
            if unseen:
                raise KnownError("tasks.MOVED_ON", task=case.id)
            case = await self.workshop.case(case.conversation)
        if case.task.phase == "checking" and not case.task.unreported:
            await self.workshop.wait_for_job(case.conversation)
        return await self.merges.merge(caller, case, commit)

    async def merged_on_forge(self, conversation: str, head: str, merge_commit: str) -> None:
        """`head` is the last commit that the forge had. Later work on the task stays to be merged."""
        case = await self.workshop.case(conversation)
        with suppress(KnownError):  # offline, or with edits in the way: the person pulls when they choose
            theirs, ours = await fetch_branch(case.root, case.task.base), await branch_tip(case.root, case.task.base)
            if ours != theirs and await is_ancestor(case.root, ours, theirs):
                async with exclusively(landing_lock(case)):
                    await land(case.root, case.task.base, ours, theirs)
        tip = await resolve(case.root, f"refs/heads/{case.task.branch}") or case.task.head or head
        is_ahead = await resolve(case.root, f"{head}^{{commit}}") and not await is_ancestor(case.root, tip, head)
        landing = Landing(before=None, after=merge_commit, head=head if is_ahead else tip)

        def record(tx: Tx, case: TaskContext) -> None:
            task = case.task
            if task.phase in ("merged", "merging") or (task.landed and task.landed.after == merge_commit):
                return
            if is_ahead or task.phase in ACTIVE:
                task.landed, task.start = landing, landing.head
                if task.phase == "finished":
                    self._checks.ask_for(tx, case)
            else:
                self.merges.record_landing(tx, case, landing)

        await self.workshop.change(conversation, record)

    async def start(self) -> None:
        def unfinished(tx: Tx) -> list[TaskContext]:
            for task in tx.all(TaskRow, col(TaskRow.preview_url).is_not(None)):
                task.preview_url = None
            phase, present = col(TaskRow.phase), col(TaskRow.worktree).is_not(None)
            owed = phase.in_(["checking", "merging"]) | (phase.in_(["merged", "accepted"]) & present)
            in_flux = col(TaskRow.port).is_not(None) & (~col(TaskRow.set_up) | col(TaskRow.saved).is_not(None))
            return [case_of(tx, task.conversation) for task in tx.all(TaskRow, owed | in_flux)]

        for case in await self.store.write(unfinished):
            with suppress(KnownError, OSError):
                await note_by_products(case.folder)
            match case.task.phase:
                case "checking":
                    self._checks.begin(case)
                case "merging":
                    self.merges.go_on(case)
                case "merged" | "accepted" if case.task.worktree:
                    self._archive.tidy(case)
                case _:
                    self.core.jobs.spawn(self._clear_half_made(case), project=case.project.id)
        self._overlaps.start()
        await self._queue.start()

    async def has_work(self) -> bool:
        return self.previews.any_running

    async def _clear_project(self, project: ProjectRow) -> None:
        """Branches stay in the repository. The last tasks go first, so that none starts in a slot that was freed."""
        live = col(TaskRow.worktree).is_not(None) | col(TaskRow.phase).in_(["queued", "working"])
        newest = col(TaskRow.number).desc()
        for task in await self.store.read(
            lambda tx: tx.all(TaskRow, TaskRow.project == project.id, live, order=newest)
        ):
            await self.steering.discard(task.conversation)

    async def _clear_half_made(self, case: TaskContext) -> None:
        async with self.workshop.alone(case.conversation):
            with suppress(KnownError):  # resuming the task says why
                if not await is_ready(case.root, case.folder):  # half made, or half removed after it was saved
                    await remove_worktree(case.root, case.folder)
                    await self.workshop.save(case, worktree=None, set_up=False, port=None)
