"""The task service: all that handlers and tools can do with tasks."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlmodel import col, select

from quarterdeck.domain.approvals import Decisions, SeenTask
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.diffs import Diff, DiffScope, LineComment, TaskFile
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.tasks import Task, TaskSpec, TryOutput
from quarterdeck.engine.core.core import Core, Service
from quarterdeck.engine.core.lookup import find_project, find_repository
from quarterdeck.engine.evidence.sending import send_findings
from quarterdeck.engine.evidence.staleness import follow_landings
from quarterdeck.engine.lifecycle.parts import TaskParts
from quarterdeck.engine.lifecycle.recovery import recover
from quarterdeck.engine.lifecycle.taking_in import take_in_base
from quarterdeck.engine.merging.reverting import revert
from quarterdeck.engine.tasks.answers import reports_in_full, whole_report
from quarterdeck.engine.tasks.context import (
    TaskContext,
    all_tasks,
    change_task,
    context_of,
    find_context,
    load_context,
    load_named,
    load_view,
)
from quarterdeck.engine.tasks.ports import PORTS_A_TASK
from quarterdeck.engine.tasks.questions import ask_coordinator
from quarterdeck.engine.tasks.queue_order import first_in_queue, move_in_queue
from quarterdeck.engine.tasks.reports import facts, task_lines
from quarterdeck.engine.tasks.staffing import agent_for
from quarterdeck.engine.tasks.starting import start_tasks
from quarterdeck.repos.commands import read_log
from quarterdeck.repos.folders import folder_size
from quarterdeck.repos.reading import recent_history, text_at
from quarterdeck.repos.refs import branch_tip
from quarterdeck.repos.suggestions import suggest_commands
from quarterdeck.store.tables.projects import ProjectRow
from quarterdeck.store.tables.tasks import TaskRow
from quarterdeck.store.transaction import Tx


@dataclass(frozen=True)
class StartedTask:
    """The answer to one of the tasks that a caller asked for."""

    task: Task
    existing: bool  # its key had been used before
    like: str | None  # an open task with much the same title


@dataclass(frozen=True)
class Details:
    """What is too long or too slow to keep on a task's card."""

    brief: str
    base: str
    commits: list[str]
    ports: list[int]
    disk_bytes: int | None


class Tasks(Service):
    """A task is named by its project, and by its id or key."""

    def __init__(self, core: Core, parts: TaskParts) -> None:
        super().__init__(core)
        self._parts = parts
        core.hooks.policies["worker"] = parts.worker_policy
        core.hooks.removing_project.append(self._clear_project)

    async def start(self) -> None:
        await self._parts.approvals.start()
        await recover(self.core, self._parts)
        self._parts.overlaps.start()
        follow_landings(self.core)
        await self._parts.together.start()
        await self._parts.queue.start()
        await self._parts.following.start()

    async def close(self) -> None:
        await self._parts.following.close()

    async def has_work(self) -> bool:
        return self._parts.previews.any_running

    # Reading

    async def notice_moves(self, project: str) -> None:
        """Takes in whatever was done to the project's repositories outside the app."""
        await self._parts.following.look(project)

    async def working_folder(self, conversation: str) -> Path:
        return (await load_context(self.store, conversation)).working_folder

    async def all_in(self, project: str) -> list[Task]:
        await self.notice_moves(project)
        return await self.store.read(lambda tx: all_tasks(tx, find_project(tx, project).id))

    async def get(self, project: str, named: str) -> Task:
        await self.notice_moves(project)
        return await self.store.read(lambda tx: find_context(tx, project, named).view(tx))

    async def details(self, project: str, named: str) -> Details:
        context = await self._find(project, named)
        task = context.task
        return Details(
            brief=task.brief,
            base=task.base,
            commits=await self._parts.reviewing.commits(context),
            ports=list(range(task.port, task.port + PORTS_A_TASK)) if task.port else [],
            disk_bytes=await folder_size(context.folder) if task.worktree else None,
        )

    async def diff(self, caller: Caller, project: str, named: str, scope: DiffScope | None = None) -> Diff:
        scope = scope or DiffScope()
        await self.notice_moves(project)
        context = await self._find(project, named)
        if caller.is_person:
            return await self._parts.reviewing.diff_for_person(context, scope)
        return await self._parts.reviewing.diff(context, scope)

    async def files(self, project: str, named: str) -> list[str]:
        return await self._parts.reviewing.files(await self._find(project, named))

    async def file(self, project: str, named: str, path: str) -> TaskFile:
        return await self._parts.reviewing.file(await self._find(project, named), path)

    async def file_text(self, project: str, named: str, path: str) -> str:
        """As the task's candidate has it."""
        context = await self._find(project, named)
        if context.task.head is None:
            raise KnownError("tasks.NO_WORKTREE", task=context.id)
        return await text_at(context.root, context.task.head, path)

    async def history(self, project: str, repository: str | None, path: str | None) -> list[str]:
        """The base's latest commits."""
        found = await self.store.read(lambda tx: find_repository(find_project(tx, project), repository))
        root = Path(found.path)
        return await recent_history(root, await branch_tip(root, found.base), path)

    async def log(self, project: str, named: str, name: str) -> str:
        return await read_log(self._parts.commands.log(await self._find(project, named), name))

    async def brief(self, project: str, named: str) -> str:
        return (await self._find(project, named)).task.brief

    async def answers(self, project: str, named: str) -> str:
        return await self.store.read(lambda tx: reports_in_full(tx, find_context(tx, project, named)))

    async def summary(self, project: str, named: str) -> list[str]:
        """The task's state, evidence and report, in words for an agent."""

        def read(tx: Tx) -> list[str]:
            context = find_context(tx, project, named)
            return [*task_lines(tx, [context.task]), *facts(tx, context), *whole_report(tx, context)]

        return await self.store.read(read)

    async def lines(self, project: str, *, offset: int, limit: int) -> list[str]:
        """A line for each task, the newest first, in words for an agent."""
        await self.notice_moves(project)
        newest = select(TaskRow).where(col(TaskRow.project) == project).order_by(col(TaskRow.number).desc())
        return await self.store.read(lambda tx: task_lines(tx, list(tx.exec(newest.offset(offset).limit(limit)))))

    async def suggest_commands(self, project: str, repository: str | None) -> tuple[str | None, str | None, str | None]:
        """Guesses at `setup`, `check` and `run`."""
        found = await self.store.read(lambda tx: find_repository(find_project(tx, project), repository))
        return await asyncio.to_thread(suggest_commands, found.working_folder())

    # Starting and directing

    async def add(self, caller: Caller, project: str, specs: Sequence[TaskSpec]) -> list[StartedTask]:
        def add(tx: Tx) -> list[StartedTask]:
            started = start_tasks(tx, caller, find_project(tx, project), specs)
            return [
                StartedTask(each.context.view(tx), each.existing, each.like.id if each.like else None)
                for each in started
            ]

        await self._check_models(project, specs)
        return await self.store.write(add)

    async def _check_models(self, project: str, specs: Sequence[TaskSpec]) -> None:
        def choices(tx: Tx) -> list[tuple[str, str, str | None, str | None]]:
            row = find_project(tx, project)
            choosing = [spec for spec in specs if spec.model or spec.effort]
            return [(agent_for(tx, row, spec), row.id, spec.model, spec.effort) for spec in choosing]

        for choice in dict.fromkeys(await self.store.read(choices)):
            await self.core.models.check(*choice)

    async def move(self, project: str, named: str, before: str | None, *, last: bool) -> Task:
        def move(tx: Tx) -> Task:
            context = find_context(tx, project, named)
            if before:
                move_in_queue(tx, context, find_context(tx, project, before))
            else:
                move_in_queue(tx, context, None if last else first_in_queue(tx, context.project.id))
            return context.view(tx)

        return await self.store.write(move)

    async def message(self, caller: Caller, project: str, named: str, text: str, *, now: bool = False) -> Task:
        return await self._parts.actions.message(caller, project, named, text, now=now)

    async def take_in_base(self, caller: Caller, project: str, named: str) -> Task:
        await self.notice_moves(project)
        return await take_in_base(self.store, self._parts.worktrees, self._parts.checks, caller, project, named)

    async def ask_coordinator(self, conversation: str, text: str) -> None:
        await self.store.write(lambda tx: ask_coordinator(tx, context_of(tx, conversation), text))

    async def cancel(self, caller: Caller, project: str, named: str) -> Task:
        return await self._parts.actions.cancel(caller, project, named)

    async def resume(self, caller: Caller, project: str, named: str, agent: str | None = None) -> Task:
        return await self._parts.actions.resume(caller, project, named, agent)

    async def recheck(self, caller: Caller, project: str, named: str) -> Task:
        return await self._parts.actions.recheck(caller, project, named)

    # Reviewing

    async def mark_viewed(self, project: str, named: str, path: str, *, viewed: bool) -> None:
        await self._parts.reviewing.mark_viewed(await self._find(project, named), path, viewed)

    async def send_review(
        self, caller: Caller, project: str, named: str, comments: Sequence[LineComment], text: str
    ) -> Task:
        return await self._parts.reviewing.send_comments(caller, await self._find(project, named), comments, text)

    async def send_findings(self, caller: Caller, project: str, named: str, names: Sequence[str]) -> Task:
        await self.notice_moves(project)
        return await self.store.write(lambda tx: send_findings(tx, caller, find_context(tx, project, named), names))

    async def preview(self, project: str, named: str, *, running: bool) -> Task:
        context = await self._find(project, named)
        if running:
            await self._parts.previews.start(context)
        else:
            await self._parts.previews.stop(context.conversation)
        return await load_view(self.store, context.conversation)

    async def preview_output(self, project: str, named: str, seen: int | None) -> TryOutput:
        return await self._parts.previews.output(await self._find(project, named), seen)

    async def preview_input(self, project: str, named: str, text: str) -> None:
        self._parts.previews.type_line(await self._find(project, named), text)

    # Closing

    async def merge(
        self,
        caller: Caller,
        project: str,
        named: str,
        commit: str | None = None,
        message: str | None = None,
        *,
        anyway: bool = False,
    ) -> Task:
        return await self._parts.actions.merge(caller, project, named, commit, message, anyway=anyway)

    async def approve(
        self, caller: Caller, project: str, named: Sequence[SeenTask], *, ready: bool = False
    ) -> Decisions:
        return await self._parts.approvals.approve(caller, project, named, ready=ready)

    async def unapprove(self, caller: Caller, project: str, named: Sequence[str]) -> Decisions:
        return await self._parts.approvals.withdraw(caller, project, named)

    async def revert(self, caller: Caller, project: str, named: str) -> Task:
        task = await revert(self.store, self._parts.worktrees, caller, project, named)
        await change_task(self.store, task.conversation, self._parts.checks.update_successors)
        await self.notice_moves(project)
        return task

    async def accept(self, caller: Caller, project: str, named: str) -> Task:
        return await self._parts.actions.accept(caller, project, named)

    async def archive(
        self, caller: Caller, project: str, named: str, *, archived: bool = True, discard_ignored: bool = False
    ) -> Task:
        return await self._parts.actions.set_archived(caller, project, named, archived, discard_ignored=discard_ignored)

    async def discard(self, conversation: str) -> None:
        """Stops a task and takes its worktree away, before its conversation is deleted."""
        await self._parts.actions.discard(conversation)

    async def _find(self, project: str, named: str) -> TaskContext:
        return await load_named(self.store, project, named)

    async def _clear_project(self, project: ProjectRow) -> None:
        """Branches stay in the repository. The last tasks go first, so that none starts in a slot that was freed."""
        live = col(TaskRow.worktree).is_not(None) | col(TaskRow.phase).in_(["queued", "working"])
        newest = col(TaskRow.number).desc()
        tasks = await self.store.read(lambda tx: tx.all(TaskRow, TaskRow.project == project.id, live, order=newest))
        for task in tasks:
            await self.discard(task.conversation)
