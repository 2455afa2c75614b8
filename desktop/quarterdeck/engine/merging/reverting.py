"""Undoes a merge with a new commit, and puts the change back on the task's branch."""

from contextlib import suppress

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.commit_messages import subject_of
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.task_states import require
from quarterdeck.domain.tasks import Landing, Task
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
from quarterdeck.repos.refs import commit_tree, is_ancestor, resolve, set_ref
from quarterdeck.store.store import Store
from quarterdeck.store.transaction import Tx


async def revert(store: Store, worktrees: TaskWorktrees, caller: Caller, project: str, named: str) -> Task:
    require_person(caller)
    context = await load_named(store, project, named)
    async with exclusively(landing_lock(context)), worktrees.alone(context.conversation):
        context = await load_context(store, context.conversation)
        require("revert", await store.read(context.facts))
        base, tip = await worktrees.base_tip(context)
        undoing = await _prepare(context, base, tip)
        await _intend(store, context, undoing)
        try:
            if not await land(context.root, base, tip, undoing.after):
                raise KnownError("tasks.BASE_KEEPS_MOVING", base=base)
        except KnownError:
            await _intend(store, context, None)
            raise
        return await _record(store, context, base, undoing, caller)


async def finish_revert(store: Store, worktrees: TaskWorktrees, context: TaskContext) -> None:
    """After an engine died during a revert. The task is reverted if the base had moved, and otherwise still merged."""
    async with exclusively(landing_lock(context)), worktrees.alone(context.conversation):
        context = await load_context(store, context.conversation)
        undoing = context.task.landing
        if undoing is None or context.task.phase != "merged":
            return
        with suppress(KnownError):
            base, tip = await worktrees.base_tip(context)
            if await is_ancestor(context.root, undoing.after, tip):
                await _record(store, context, base, undoing, None)
        await _intend(store, context, None)


def _message_of(context: TaskContext) -> str:
    return context.task.landed_message or context.worker.title


async def _prepare(context: TaskContext, base: str, tip: str) -> Landing:
    landed = context.task.landed
    origin = context.task.origin
    if landed is None or origin is None:
        raise KnownError("tasks.NOT_MERGED", task=context.id)
    before, after = (landed.before, landed.after) if landed.before else (origin, landed.head)
    undone = await prepare_revert(context.root, tip, before, after, subject_of(_message_of(context)))
    if undone == tip:
        raise KnownError("tasks.NOTHING_TO_REVERT", task=context.id, base=base)
    return Landing(before=tip, after=undone, head=landed.head)


async def _intend(store: Store, context: TaskContext, undoing: Landing | None) -> None:
    def intend(_: Tx, current: TaskContext) -> None:
        current.task.landing = undoing

    await change_task(store, context.conversation, intend)


async def _record(store: Store, context: TaskContext, base: str, undoing: Landing, caller: Caller | None) -> Task:
    assert undoing.before is not None
    message = _message_of(context)
    head = await _offer_again(context, undoing.head, undoing.before, undoing.after, message)

    def record(tx: Tx, context: TaskContext) -> Task:
        task = context.task
        note = Phrase.of("tasks.reverted", base=base, commit=undoing.after[:10])
        transitions.reverted(task, start=undoing.after, head=head)
        task.landing = None
        task.drafted_message = message
        task.warn("returned", note)
        context.note(tx, note)
        context.worker.held = True
        if caller:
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
