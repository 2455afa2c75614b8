"""Takes worktrees away: saved to a ref first, and kept in any doubt."""

import asyncio
import time
from collections.abc import Callable

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.task_states import CLOSED
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.tasks.context import TaskContext, change_task, context_of, load_context
from quarterdeck.engine.tasks.previews import Previews
from quarterdeck.engine.tasks.worktrees import TaskWorktrees
from quarterdeck.repos.git import git
from quarterdeck.repos.leftovers import at_risk
from quarterdeck.repos.refs import resolve, set_ref, tree_of
from quarterdeck.repos.snapshots import snapshot, working_tree
from quarterdeck.repos.wording import name_some
from quarterdeck.repos.worktrees import remove_worktree
from quarterdeck.store.transaction import Tx


class Archive:
    """Removes the worktrees of tasks that are archived, merged or accepted."""

    def __init__(self, core: Core, worktrees: TaskWorktrees, previews: Previews) -> None:
        self._core = core
        self._store = core.store
        self._worktrees = worktrees
        self._previews = previews

    async def put_away(self, conversation: str, *, discard_ignored: bool = False) -> None:
        """Raises, leaving the folder, unless all that is in it has been saved or given up."""
        async with self._worktrees.alone(conversation):
            context = await load_context(self._store, conversation)
            if context.worker.turn != "idle":
                raise KnownError("tasks.STILL_WORKING", task=context.id)
            await self._end_processes(context)
            # With the repository gone nothing can be saved, so nothing is removed.
            if context.task.head is not None and await asyncio.to_thread(context.root.exists):
                await self._remove(context, discard_ignored=discard_ignored)

    def tidy(self, context: TaskContext) -> None:
        """After a merge or an acceptance."""
        self._core.jobs.spawn(self._tidy(context), project=context.project.id)

    async def _tidy(self, context: TaskContext) -> None:
        async with self._worktrees.alone(context.conversation):
            context = await load_context(self._store, context.conversation)
            if context.task.phase not in CLOSED or context.task.worktree is None:
                return
            try:
                await self._end_processes(context)
                if await self._holds_more(context):
                    raise KnownError("tasks.kept_edits")
                await self._remove(context, discard_ignored=False)
                await self._drop_branch(context)
            except KnownError as error:
                files = error.params.get("files")
                kept = Phrase.of("tasks.kept_ignored", files=files) if files else Phrase.from_error(error)
                await change_task(self._store, context.conversation, lambda _, context: context.task.warn("kept", kept))

    async def _end_processes(self, context: TaskContext) -> None:
        await self._previews.stop(context.conversation)
        await self._core.sessions.close(context.conversation)

    async def _holds_more(self, context: TaskContext) -> bool:
        """Whether somebody edited the worktree after the commit that was merged."""
        if context.task.phase != "merged" or not context.task.head or not await self._worktrees.is_ready(context):
            return False
        return await working_tree(context.folder) not in (
            context.task.settled,
            await tree_of(context.root, context.task.head),
        )

    async def _remove(self, context: TaskContext, *, discard_ignored: bool) -> None:
        if await self._worktrees.is_ready(context):
            ref = context.ref(f"saved-{time.time_ns() // 1_000_000}")
            saved = await snapshot(context.folder, ref, f"Saved from {context.label}")
            if not discard_ignored and (files := await at_risk(context.root, context.folder)):
                raise KnownError("tasks.IGNORED_FILES_AT_RISK", folder=context.folder, files=name_some(files), ref=ref)
            to_restore = None if context.task.phase == "merged" else saved

            def note_saved(_: Tx, current: TaskContext) -> None:
                current.task.saved = to_restore

            await self._record(context, note_saved)
        await remove_worktree(context.root, context.folder)

        def removed(_: Tx, context: TaskContext) -> None:
            context.task.forget_worktree()
            context.task.warn("kept", None)

        await self._record(context, removed)

    async def _record(self, context: TaskContext, change: Callable[[Tx, TaskContext], None]) -> None:
        """Never waits for room on a full disk, since removing the worktree is what makes room."""
        try:
            await self._store.write(lambda tx: change(tx, context_of(tx, context.conversation)))
        except KnownError as error:
            if error.code != "DISK_FULL":
                raise
            self._core.jobs.spawn(change_task(self._store, context.conversation, change), project=context.project.id)

    async def _drop_branch(self, context: TaskContext) -> None:
        task = context.task
        if task.phase == "accepted" and task.has_changes:
            return
        if task.head and await resolve(context.root, f"refs/heads/{task.branch}") == task.head:
            await set_ref(context.root, context.ref("head"), task.head)
            await git(context.root, "branch", "--delete", "--force", task.branch, ok=None)  # refused if checked out
