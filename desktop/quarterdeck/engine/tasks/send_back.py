"""Sends a task back to its worker, a bounded number of times."""

from quarterdeck.domain.base import Phrase
from quarterdeck.engine.core.turns.messages import queue_message
from quarterdeck.engine.tasks.context import TaskContext
from quarterdeck.store.transaction import Tx


def send_back(tx: Tx, case: TaskContext, why: Phrase, message: str, *, regardless: bool = False) -> bool:
    """False, with nothing sent, once `check_retries` are used up or while the person has the worker stopped."""
    task = case.task
    if not regardless and (task.returns >= case.project.rules.check_retries or case.worker.held):
        return False
    task.phase, task.returns = "working", task.returns + 1
    task.warn("returned", why)
    queue_message(tx, case.worker, message)
    return True
