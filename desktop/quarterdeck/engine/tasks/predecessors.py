"""The unlanded work that a task builds on."""

from quarterdeck.domain.task_states import ACTIVE
from quarterdeck.engine.tasks.context import TaskContext, contexts_in, contexts_numbered
from quarterdeck.repos.merges import Change, apply_change, combine
from quarterdeck.repos.refs import commit_tree
from quarterdeck.store.transaction import Tx


def unmerged_predecessors(tx: Tx, context: TaskContext) -> list[TaskContext]:
    """In an order in which they can land: each builds on more tasks than any task that it builds on."""
    earlier = contexts_numbered(tx, context.project.id, context.task.built_on)
    unmerged = [each for each in earlier if each.task.landed is None and each.task.has_changes]
    return sorted(unmerged, key=lambda each: len(each.task.built_on))


def changes_before(tx: Tx, context: TaskContext) -> list[Change]:
    """What a trial merge applies before the task's own change."""
    tasks = [each.task for each in unmerged_predecessors(tx, context)]
    return [Change(task.origin, task.head) for task in tasks if task.origin and task.head]


def revised_heads(tx: Tx, context: TaskContext) -> dict[str, str] | None:
    """The predecessors' heads, if the task's start holds others. None while one of them is still being worked on."""
    held = context.task.built_from or {}
    earlier = [each.task for each in contexts_numbered(tx, context.project.id, context.task.built_on)]
    heads = {task.id: task.landed.head if task.landed else task.head or "" for task in earlier if task.id in held}
    if heads.items() <= held.items() or any(task.phase in ACTIVE and not task.landed for task in earlier):
        return None
    return heads


def outdated_successors(tx: Tx, context: TaskContext) -> list[TaskContext]:
    """Finished tasks that build on work which this task has since changed."""
    finished = contexts_in(tx, context.project.id, ["finished"])
    return [each for each in finished if context.task.number in each.task.built_on and revised_heads(tx, each)]


async def start_after(context: TaskContext, tip: str, earlier: list[Change]) -> str:
    """The base with the predecessors' changes. A conflict between those two is for the predecessor's worker."""
    start = tip
    for change in earlier:
        trial = await apply_change(context.root, start, change.start, change.head)
        if trial.conflicts:
            return await combine(context.root, [each.head for each in earlier], _message(context))
        if start == change.start:
            start = change.head
        else:
            start = await commit_tree(context.root, trial.tree, [start, change.head], _message(context))
    return start


def _message(context: TaskContext) -> str:
    return f"Bring together what {context.id} builds on"
