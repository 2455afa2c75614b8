"""Takes up what the last engine left unfinished: checks, merges, and worktrees half made or half removed."""

from contextlib import suppress

from sqlmodel import col

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.task_states import CLOSED
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.lifecycle.parts import TaskParts
from quarterdeck.engine.merging.reverting import finish_revert
from quarterdeck.engine.tasks.context import TaskContext, change_task, context_of
from quarterdeck.engine.tasks.worktrees import TaskWorktrees
from quarterdeck.repos.by_products import note_by_products
from quarterdeck.repos.worktrees import is_ready, remove_worktree
from quarterdeck.store.store import Store
from quarterdeck.store.tables.tasks import TaskRow
from quarterdeck.store.transaction import Tx


async def recover(core: Core, parts: TaskParts) -> None:
    for context in await core.store.write(_unfinished):
        with suppress(KnownError, OSError):
            await note_by_products(context.folder)
        match context.task.phase:
            case "checking":
                parts.checks.begin(context)
            case "merging":
                parts.merges.go_on(context)
            case "merged" if context.task.landing:
                core.jobs.spawn(finish_revert(core.store, parts.worktrees, context), project=context.project.id)
            case "merged" | "accepted" if context.task.worktree:
                parts.archive.tidy(context)
            case _:
                core.jobs.spawn(_clear_half_made(core.store, parts.worktrees, context), project=context.project.id)


def _unfinished(tx: Tx) -> list[TaskContext]:
    for task in tx.all(TaskRow, col(TaskRow.preview_url).is_not(None)):
        task.preview_url = None
    phase = col(TaskRow.phase)
    has_worktree = col(TaskRow.worktree).is_not(None)
    owed = phase.in_(["checking", "merging"]) | (phase.in_(CLOSED) & has_worktree) | col(TaskRow.landing).is_not(None)
    in_flux = col(TaskRow.port).is_not(None) & (~col(TaskRow.set_up) | col(TaskRow.saved).is_not(None))
    return [context_of(tx, task.conversation) for task in tx.all(TaskRow, owed | in_flux)]


async def _clear_half_made(store: Store, worktrees: TaskWorktrees, context: TaskContext) -> None:
    async with worktrees.alone(context.conversation):
        with suppress(KnownError):  # resuming the task says why
            if not await is_ready(context.root, context.folder):  # half made, or half removed after it was saved
                await remove_worktree(context.root, context.folder)
                await change_task(store, context.conversation, lambda _, current: current.task.forget_worktree())
