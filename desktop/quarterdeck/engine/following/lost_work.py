"""Tasks whose repository, commits or worktree were taken away."""

import asyncio

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.conversations import Trouble
from quarterdeck.engine.evidence.checks import Checks
from quarterdeck.engine.tasks.context import TaskContext, change_task, load_context
from quarterdeck.engine.tasks.worktrees import TaskWorktrees
from quarterdeck.repos.outside import Branches
from quarterdeck.repos.refs import resolve
from quarterdeck.repos.worktrees import is_forgotten, reattach_worktree
from quarterdeck.store.store import Store
from quarterdeck.store.transaction import Tx

_MISSING = "repositories.REPOSITORY_MISSING"
_COMMITS_GONE = "repositories.COMMITS_GONE"


def trouble_after(context: TaskContext, loss: Phrase | None) -> Trouble | None:
    """A loss takes the place of "Ready for review" on the card. Any other trouble stays."""
    trouble = context.worker.trouble
    if trouble and trouble.reason.key not in (_MISSING, _COMMITS_GONE):
        return trouble
    return Trouble(kind="failed", reason=loss) if loss else None


def show_loss(context: TaskContext, loss: Phrase | None) -> None:
    context.worker.trouble = trouble_after(context, loss)


class LostWork:
    """Recovers a task from its worktree, or says on its card what is gone."""

    def __init__(self, store: Store, worktrees: TaskWorktrees, checks: Checks) -> None:
        self._store = store
        self._worktrees = worktrees
        self._checks = checks

    async def loss_of(self, context: TaskContext, branches: Branches) -> Phrase | None:
        """What could not be recovered."""
        task = context.task
        if task.head is None:
            return None
        if task.worktree and await is_forgotten(context.root, context.folder):
            await self._reattach(context, branches)
            return None
        if task.phase != "finished" or not task.has_changes or branches.tip(task.branch) == task.head:
            return None
        if task.worktree and not await asyncio.to_thread(context.folder.exists):
            await self._forget_removed_worktree(context)
        if await resolve(context.root, f"{task.head}^{{commit}}"):
            return None
        return Phrase.of(_COMMITS_GONE, branch=task.branch, path=context.root)

    async def _forget_removed_worktree(self, context: TaskContext) -> None:
        async with self._worktrees.alone(context.conversation):
            if not await asyncio.to_thread(context.folder.exists):
                await change_task(self._store, context.conversation, lambda _, now: now.task.forget_worktree())

    async def _reattach(self, context: TaskContext, branches: Branches) -> None:
        """The repository was cloned again. The task's commits may be gone, but its files are all in the worktree."""
        async with self._worktrees.alone(context.conversation):
            context = await load_context(self._store, context.conversation)
            task = context.task
            if not await is_forgotten(context.root, context.folder):
                return
            start = await _known(context, task.origin) or branches.tip(task.base)
            if start is None:
                return
            head = await _known(context, task.head) or start
            await reattach_worktree(context.root, context.folder, task.branch, head)

            def reattached(tx: Tx, context: TaskContext) -> None:
                task = context.task
                if head != task.head:
                    task.checkpoints = []
                    task.reviewed = None
                    key = "repositories.recovered" if start == task.origin else "repositories.recovered_on_other_base"
                    context.note(tx, Phrase.of(key, base=task.base))
                task.start = task.origin = start
                task.head = head
                task.settled = None
                show_loss(context, None)
                if task.phase == "finished":
                    self._checks.ask_for(tx, context)

            await change_task(self._store, context.conversation, reattached)


async def _known(context: TaskContext, commit: str | None) -> str | None:
    return await resolve(context.root, f"{commit}^{{commit}}") if commit else None
