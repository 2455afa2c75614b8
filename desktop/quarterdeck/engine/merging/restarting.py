"""Takes up the line after a restart. The engine began each resolution, so it also sees a cut-short one through."""

from functools import partial

from sqlmodel import col

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.fences import is_from_engine
from quarterdeck.engine.core.turns import messages
from quarterdeck.engine.merging.line import approval_of
from quarterdeck.engine.tasks import transitions
from quarterdeck.engine.tasks.context import TaskContext, context_of
from quarterdeck.engine.tasks.worktrees import TaskWorktrees
from quarterdeck.repos.merges import Change
from quarterdeck.repos.resolutions import has_markers_throughout
from quarterdeck.store.entries import Transcript
from quarterdeck.store.store import Store
from quarterdeck.store.tables.tasks import TaskRow
from quarterdeck.store.transaction import Tx


async def take_up_again(store: Store, worktrees: TaskWorktrees) -> set[str]:
    """Returns the projects that have a line. A task that it leaves to be checked is begun by `recover`."""
    resolving = await store.read(lambda tx: [each for each in _cut_short(tx) if _was_only_resolving(tx, each)])
    resolved = {each.conversation for each in resolving if await _is_resolved(worktrees, each)}
    return await store.write(partial(_go_on, resolved=resolved))


def _approved(tx: Tx) -> list[TaskRow]:
    return tx.all(TaskRow, col(TaskRow.approval).is_not(None))


def _cut_short(tx: Tx) -> list[TaskContext]:
    sent_back = [
        context_of(tx, row.conversation) for row in _approved(tx) if row.approval and row.approval.sent_back_at
    ]
    in_trouble = [(each, each.worker.trouble) for each in sent_back if not each.worker.held]
    return [each for each, trouble in in_trouble if trouble and trouble.kind == "interrupted"]


def _was_only_resolving(tx: Tx, context: TaskContext) -> bool:
    task = context.task
    prompts = Transcript(tx, context.conversation).of_roles("user", "brief", last=1)
    is_engines = all(each.role == "brief" and is_from_engine(each.text) for each in prompts)
    return is_engines and task.phase == "working" and task.take_in is None and task.question is None


async def _is_resolved(worktrees: TaskWorktrees, context: TaskContext) -> bool:
    """Whether the worker had removed every marker, so that another turn would have nothing to do."""
    approval = approval_of(context)
    tip = approval.sent_back_at
    assert tip is not None
    try:
        if not await has_markers_throughout(context.root, Change(approval.start, approval.commit), tip):
            return False
        return (await worktrees.take_candidate(context.conversation)).start == tip
    except (KnownError, OSError):  # markers are left, or its next turn says what is wrong
        return False


def _go_on(tx: Tx, resolved: set[str]) -> set[str]:
    for context in _cut_short(tx):
        if context.conversation not in resolved:
            messages.resume(tx, context.worker)
            continue
        for unsent in messages.messages_in(tx, context.conversation, "unsent"):
            unsent.state = "done"
        context.worker.trouble = None
        transitions.turn_ended(context.task)
    rows = _approved(tx)
    for row in rows:
        row.update_approval(in_batch=False)
    return {row.project for row in rows}
