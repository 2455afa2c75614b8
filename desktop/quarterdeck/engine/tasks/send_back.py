"""Sends a task back to its worker, a bounded number of times."""

from quarterdeck.domain.base import Phrase
from quarterdeck.engine.core.turns.messages import queue_message
from quarterdeck.engine.tasks import transitions
from quarterdeck.engine.tasks.context import TaskContext
from quarterdeck.store.transaction import Tx


def send_back(
    tx: Tx, context: TaskContext, why: Phrase, message: str, *, regardless: bool = False, subject: Phrase | None = None
) -> bool:
    """False, with nothing sent, once `check_retries` are used up or while the person has the worker stopped."""
    task = context.task
    if not regardless and (task.returns >= context.project.rules.check_retries or context.worker.held):
        return False
    transitions.sent_back(task, why)
    queue_message(tx, context.worker, message, subject=subject or why)
    return True
