"""One attempt to merge a task: prepare the result, check it, and move the base to it."""

from collections.abc import Callable
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.tasks import Landing
from quarterdeck.engine.check_folders.service import CheckFolders
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.merging.hooks import CommitHooks
from quarterdeck.engine.merging.messages import messages_for
from quarterdeck.engine.merging.refusals import WorkerCanFix
from quarterdeck.engine.tasks.context import (
    TaskContext,
    change_task,
)
from quarterdeck.engine.tasks.predecessors import unmerged_predecessors
from quarterdeck.engine.tasks.worktrees import TaskWorktrees
from quarterdeck.repos.landing import land, require_clear_way
from quarterdeck.repos.landing_commits import prepare_landing
from quarterdeck.repos.merges import Change, clean_tree, trial_landing
from quarterdeck.repos.refs import is_ancestor, resolve, tree_of
from quarterdeck.store.transaction import Tx

_TRIES = 5  # the person may commit to the base while the check runs


def landing_lock(context: TaskContext) -> Path:
    """Projects may share a repository, so the queue's turn-taking is not enough."""
    return context.root / "landing"


class Merger:
    """Does a merge's work in git. The caller holds `landing_lock` and records the result."""

    def __init__(self, core: Core, worktrees: TaskWorktrees, folders: CheckFolders, hooks: CommitHooks) -> None:
        self._store = core.store
        self._worktrees = worktrees
        self._folders = folders
        self._hooks = hooks

    async def merge(self, context: TaskContext) -> Landing:
        root = context.root
        head = context.task.head
        rules = context.project.rules
        assert head is not None and context.task.origin is not None
        change = Change(context.task.origin, head)
        if earlier := context.task.landing:  # the engine died about here
            tip = (await self._worktrees.base_tip(context))[1]
            if await resolve(root, f"{earlier.after}^{{commit}}") and await is_ancestor(root, earlier.after, tip):
                return earlier
        for predecessor in await self._store.read(lambda tx: unmerged_predecessors(tx, context)):
            raise KnownError("tasks.MERGE_PREDECESSOR_FIRST", task=context.id, earlier=predecessor.id)
        for _ in range(_TRIES):
            base, tip = await self._worktrees.base_tip(context)
            try:
                tree = clean_tree(await trial_landing(root, tip, [change]))
            except KnownError as error:
                raise WorkerCanFix(error, tip) if error.code == "MERGE_CONFLICT" else error from None
            messages = await messages_for(context, change)
            if rules.hooks and tree != await tree_of(root, tip):
                messages = await self._hooks.judge(context, change, tip, tree, messages)
            result = await prepare_landing(root, tip, change, rules.merge_method, messages)
            await self._check_result(context, base, tip, result)
            landing = Landing(before=tip, after=result, head=head)
            await change_task(self._store, context.conversation, _intend(landing, base))
            if result == tip or await land(root, base, tip, result):
                return landing
            await change_task(self._store, context.conversation, _drop_intent)
        raise KnownError("tasks.BASE_KEEPS_MOVING", base=context.task.base)

    async def _check_result(self, context: TaskContext, base: str, tip: str, result: str) -> None:
        command = context.repository.check
        if not command or result == tip:
            return
        await require_clear_way(context.root, base, tip, result)  # rather than find out after a long check
        outcome = await self._folders.check(context, result, priority="merge", log="merge")
        if not outcome.passed:
            error = KnownError("tasks.MERGED_CHECK_FAILED", task=context.id, base=base, command=command)
            raise WorkerCanFix(error, tip, outcome.excerpt)


def _intend(landing: Landing, base: str) -> Callable[[Tx, TaskContext], None]:
    def intend(_: Tx, context: TaskContext) -> None:
        if context.task.phase != "merging":
            raise KnownError("tasks.MERGE_WITHDRAWN", task=context.id)
        context.task.landing = landing
        context.task.base = base

    return intend


def _drop_intent(_: Tx, context: TaskContext) -> None:
    context.task.landing = None
