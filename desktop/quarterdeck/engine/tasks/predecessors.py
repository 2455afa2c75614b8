"""The unlanded work that a task builds on."""

from quarterdeck.engine.tasks.context import TaskContext, contexts_numbered
from quarterdeck.repos.merges import Change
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
