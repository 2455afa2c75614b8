"""Undoes a merge with a new commit, and puts the change back on the task's branch."""

from contextlib import suppress

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.commit_messages import subject_of
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.task_states import require
from quarterdeck.domain.tasks import Task
from quarterdeck.engine.core.budget import person_acted
from quarterdeck.engine.merging.attempt import landing_lock
from quarterdeck.engine.tasks import transitions
from quarterdeck.engine.tasks.context import (
    TaskContext,
    change_task,
    load_context,
    load_named,
    require_person,
)
from quarterdeck.engine.tasks.worktrees import TaskWorktrees
from quarterdeck.repos.landing import land
from quarterdeck.repos.locks import exclusively
from quarterdeck.repos.merges import prepare_revert
from quarterdeck.repos.refs import commit_tree, resolve, set_ref
from quarterdeck.store.store import Store
from quarterdeck.store.transaction import Tx


async def revert(store: Store, worktrees: TaskWorktrees, caller: Caller, project: str, named: str) -> Task:
    require_person(caller)
    context = await load_named(store, project, named)
    async with exclusively(landing_lock(context)), worktrees.alone(context.conversation):
        context = await load_context(store, context.conversation)
        require("revert", await store.read(context.facts))
        landed = context.task.landed
        origin = context.task.origin
        if landed is None or origin is None:
            raise KnownError("tasks.NOT_MERGED", task=context.id)
        before, after = (landed.before, landed.after) if landed.before else (origin, landed.head)
        base, tip = await worktrees.base_tip(context)
        message = context.task.landed_message or context.worker.title
        undone = await prepare_revert(context.root, tip, before, after, subject_of(message))
        if undone == tip:
            raise KnownError("tasks.NOTHING_TO_REVERT", task=context.id, base=base)
        if not await land(context.root, base, tip, undone):
            raise KnownError("tasks.BASE_KEEPS_MOVING", base=base)
        head = await _offer_again(context, landed.head, tip, undone, message)

        def record(tx: Tx, context: TaskContext) -> Task:
            task = context.task
            note = Phrase.of("tasks.reverted", base=base, commit=undone[:10])
            transitions.reverted(task, start=undone, head=head)
            task.drafted_message = message
            task.warn("returned", note)
            context.note(tx, note)
            context.worker.held = True
            person_acted(tx, task.project, caller)
            return context.view(tx)

        return await change_task(store, context.conversation, record)


async def _offer_again(context: TaskContext, merged: str, with_change: str, without: str, message: str) -> str:
    """To git, reverted commits are still merged. A new commit lets the change be mended and merged again."""
    branch = context.task.branch
    head = await commit_tree(context.root, f"{with_change}^{{tree}}", [without, merged], message)
    await set_ref(context.root, context.ref("reverted"), head)
    if await resolve(context.root, f"refs/heads/{branch}") is None:
        await set_ref(context.root, f"refs/heads/{branch}", head)
    else:
        with suppress(KnownError):  # edits are in the way in a worktree that was kept; the ref has it
            await land(context.root, branch, merged, head)
    return head
