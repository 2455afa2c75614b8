"""Takes worktrees away: saved to a ref first, and kept in any doubt."""

import asyncio
import time

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.errors import KnownError
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.tasks.context import TaskContext
from quarterdeck.engine.tasks.previews import Previews
from quarterdeck.engine.tasks.workshop import Workshop
from quarterdeck.repos.git import git
from quarterdeck.repos.leftovers import at_risk
from quarterdeck.repos.refs import resolve, set_ref, tree_of
from quarterdeck.repos.snapshots import snapshot, working_tree
from quarterdeck.repos.wording import name_some
from quarterdeck.repos.worktrees import is_ready, remove_worktree
from quarterdeck.store.transaction import Tx


class Archive:
    def __init__(self, core: Core, workshop: Workshop, previews: Previews) -> None:
        self._core = core
        self._workshop = workshop
        self._previews = previews

    async def put_away(self, conversation: str, *, discard_ignored: bool = False) -> None:
        """Raises, leaving the folder, unless all that is in it has been saved or given up."""
        async with self._workshop.alone(conversation):
            case = await self._workshop.case(conversation)
            if case.worker.turn != "idle":
                raise KnownError("tasks.STILL_WORKING", task=case.id)
            await self._end_processes(case)
            # With the repository gone nothing can be saved, so nothing is removed.
            if case.task.head is not None and await asyncio.to_thread(case.root.exists):
                await self._remove(case, discard_ignored=discard_ignored)

    def tidy(self, case: TaskContext) -> None:
        """After a merge or an acceptance."""
        self._core.jobs.spawn(self._tidy(case), project=case.project.id)

    async def _tidy(self, case: TaskContext) -> None:
        async with self._workshop.alone(case.conversation):
            case = await self._workshop.case(case.conversation)
            if case.task.phase not in ("merged", "accepted") or case.task.worktree is None:
                return
            try:
                await self._end_processes(case)
                if await self._holds_more(case):
                    raise KnownError("tasks.kept_edits")
                await self._remove(case, discard_ignored=False)
                await self._drop_branch(case)
            except KnownError as error:
                files = error.params.get("files")
                kept = Phrase.of("tasks.kept_ignored", files=files) if files else Phrase.from_error(error)
                await self._workshop.change(case.conversation, lambda _, case: case.task.warn("kept", kept))

    async def _end_processes(self, case: TaskContext) -> None:
        await self._previews.stop(case.conversation)
        await self._core.sessions.close(case.conversation)

    async def _holds_more(self, case: TaskContext) -> bool:
        """Whether somebody edited the worktree after the commit that was merged."""
        if case.task.phase != "merged" or not case.task.head or not await is_ready(case.root, case.folder):
            return False
        return await working_tree(case.folder) not in (case.task.settled, await tree_of(case.root, case.task.head))

    async def _remove(self, case: TaskContext, *, discard_ignored: bool) -> None:
        if await is_ready(case.root, case.folder):
            ref = case.ref(f"saved-{time.time_ns() // 1_000_000}")
            saved = await snapshot(case.folder, ref, f"Saved from {case.label}")
            if not discard_ignored and (files := await at_risk(case.root, case.folder)):
                raise KnownError("tasks.IGNORED_FILES_AT_RISK", folder=case.folder, files=name_some(files), ref=ref)
            await self._workshop.save(case, saved=None if case.task.phase == "merged" else saved)
        await remove_worktree(case.root, case.folder)

        def removed(_: Tx, case: TaskContext) -> None:
            case.task.worktree, case.task.set_up, case.task.port = None, False, None
            case.task.warn("kept", None)

        await self._workshop.change(case.conversation, removed)

    async def _drop_branch(self, case: TaskContext) -> None:
        task = case.task
        if task.phase == "accepted" and task.has_changes:
            return
        if task.head and await resolve(case.root, f"refs/heads/{task.branch}") == task.head:
            await set_ref(case.root, case.ref("head"), task.head)
            await git(case.root, "branch", "--delete", "--force", task.branch, ok=None)  # refused if checked out
