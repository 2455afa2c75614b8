"""A task that somebody merged on the forge, through its pull request."""

from contextlib import suppress

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.task_states import ACTIVE
from quarterdeck.domain.tasks import Landing
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.evidence.checks import Checks
from quarterdeck.engine.merging.attempt import landing_lock
from quarterdeck.engine.merging.queue import MergeQueue
from quarterdeck.engine.tasks.context import TaskContext, change_task, load_context
from quarterdeck.repos.landing import land
from quarterdeck.repos.locks import exclusively
from quarterdeck.repos.merges import Change, apply_change
from quarterdeck.repos.refs import branch_tip, commit_tree, is_ancestor, set_ref, tree_of
from quarterdeck.repos.remotes import fetch_branch
from quarterdeck.store.transaction import Tx


class ForgeMerges:
    """Brings such a merge into the person's checkout and onto the task's card."""

    def __init__(self, core: Core, merges: MergeQueue, checks: Checks) -> None:
        self._store = core.store
        self._merges = merges
        self._checks = checks

    async def record(self, conversation: str, merged: Change | None, merge_commit: str) -> None:
        """`merged` is the candidate that the forge had, if that is known. Later work stays to be merged."""
        context = await load_context(self._store, conversation)
        with suppress(KnownError):  # offline, or with edits in the way: the person pulls when they choose
            theirs, ours = (
                await fetch_branch(context.root, context.task.base),
                await branch_tip(context.root, context.task.base),
            )
            if ours != theirs and await is_ancestor(context.root, ours, theirs):
                async with exclusively(landing_lock(context)):
                    await land(context.root, context.task.base, ours, theirs)
        head = context.task.head
        assert head is not None
        start = await _start_of_later_work(context, merged) if merged else head
        is_ahead = await tree_of(context.root, start) != await tree_of(context.root, head)
        landing = Landing(before=None, after=merge_commit, head=start if is_ahead else head)

        def record_merge(tx: Tx, context: TaskContext) -> None:
            task = context.task
            if task.phase in ("merged", "merging") or (task.landed and task.landed.after == merge_commit):
                return
            if is_ahead or task.phase in ACTIVE or task.head != head:
                task.landed = landing
                task.start = landing.head
                task.origin = landing.head
                if task.phase == "finished":
                    self._checks.ask_for(tx, context)
            else:
                self._merges.record_landing(tx, context, landing)

        await change_task(self._store, conversation, record_merge)


async def _start_of_later_work(context: TaskContext, merged: Change) -> str:
    """The task's start with the merged change made. The task may have taken in the base since it was pushed."""
    origin = context.task.origin
    if origin is None or origin == merged.start:
        return merged.head
    trial = await apply_change(context.root, origin, merged.start, merged.head)
    if trial.conflicts:
        return origin
    start = await commit_tree(context.root, trial.tree, [origin], "What the pull request merged")
    await set_ref(context.root, context.ref("merged"), start)
    return start
