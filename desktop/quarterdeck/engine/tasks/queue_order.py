"""The person's order for the tasks that have not begun."""

from quarterdeck.domain.errors import KnownError
from quarterdeck.engine.tasks.context import TaskContext, contexts_in
from quarterdeck.store.transaction import Tx


def move_in_queue(tx: Tx, moved: TaskContext, before: TaskContext | None) -> None:
    """Without `before`, to the end. The tasks trade their ranks, so that a new task still comes last."""
    for each in filter(None, (moved, before)):
        if each.task.queue_rank is None:
            raise KnownError("queue.NOT_QUEUED", task=each.id)
    if before and before.id == moved.id:
        return
    waiting = [each.task for each in contexts_in(tx, moved.project.id, ["queued"]) if each.task.queue_rank]
    waiting.sort(key=lambda task: task.queue_rank or 0)
    ranks = [task.queue_rank for task in waiting]
    order = [task for task in waiting if task.id != moved.id]
    place = [task.id for task in order].index(before.id) if before else len(order)
    order.insert(place, moved.task)
    for task, rank in zip(order, ranks, strict=True):
        if task.queue_rank != rank:
            task.rank = rank


def first_in_queue(tx: Tx, project: str) -> TaskContext | None:
    waiting = [each for each in contexts_in(tx, project, ["queued"]) if each.task.queue_rank]
    return min(waiting, key=lambda each: each.task.queue_rank or 0, default=None)
