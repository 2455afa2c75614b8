"""Brings a finished task up to date with its base, at the coordinator's request."""

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.fences import defused, from_engine
from quarterdeck.domain.task_states import require
from quarterdeck.domain.tasks import Task
from quarterdeck.engine.core.turns.messages import release
from quarterdeck.engine.evidence.checks import Checks
from quarterdeck.engine.tasks.context import TaskContext, context_of, load_named
from quarterdeck.engine.tasks.predecessors import changes_before, start_after, unmerged_predecessors
from quarterdeck.engine.tasks.send_back import send_back
from quarterdeck.engine.tasks.worktrees import TaskWorktrees
from quarterdeck.repos.merges import Change, trial_landing
from quarterdeck.repos.refs import is_ancestor
from quarterdeck.repos.wording import name_some
from quarterdeck.store.store import Store
from quarterdeck.store.transaction import Tx


async def take_in_base(
    store: Store, worktrees: TaskWorktrees, checks: Checks, caller: Caller, project: str, named: str
) -> Task:
    """A conflict goes to the worker. Without one, the task is only checked again."""
    seen = await load_named(store, project, named)
    await store.read(lambda tx: _require_at_rest(tx, caller, context_of(tx, seen.conversation)))
    task = seen.task
    assert task.origin is not None and task.head is not None
    tip = (await worktrees.base_tip(seen))[1]
    if await is_ancestor(seen.root, tip, task.origin) and not (task.evidence and task.evidence.conflicts):
        raise KnownError("reviews.UP_TO_DATE", task=seen.id, base=task.base)
    earlier = await store.read(lambda tx: changes_before(tx, seen))
    if earlier and (await trial_landing(seen.root, tip, earlier)).conflicts:
        names = [each.id for each in await store.read(lambda tx: unmerged_predecessors(tx, seen))]
        raise KnownError("reviews.UPDATE_PREDECESSORS", task=seen.id, earlier=", ".join(names))
    conflicts = (await trial_landing(seen.root, tip, [*earlier, Change(task.origin, task.head)])).conflicts
    onto = await start_after(seen, tip, earlier)

    def begin(tx: Tx) -> Task:
        context = context_of(tx, seen.conversation)
        _require_at_rest(tx, caller, context)
        release(tx, context.worker)
        context.task.returns = 0
        context.task.take_in = onto
        if conflicts:
            _send_conflict(tx, context, name_some(conflicts))
        else:
            context.task.unreported = True
            checks.ask_for(tx, context)
        return context.view(tx)

    return await store.write(begin)


def _require_at_rest(tx: Tx, caller: Caller, context: TaskContext) -> None:
    if context.task.approval or context.task.phase == "merging":
        raise KnownError("reviews.IN_LINE", task=context.id)
    if context.worker.held:
        raise KnownError("tasks.CLOSED_BY_PERSON", task=context.id)
    require("merge", context.facts(tx, caller))


def _send_conflict(tx: Tx, context: TaskContext, files: str) -> None:
    base = context.task.base
    message = from_engine(
        f"Your work conflicts with what has landed since. `{base}` has been merged into your worktree, with conflicts "
        f"in: {defused(files)}. Edit those files so that both sides' intent is kept and no marker is left."
    )
    send_back(tx, context, Phrase.of("tasks.returned_conflict", base=base, files=files), message, regardless=True)
