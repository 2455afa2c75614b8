"""Which tasks may be approved without being named: by `auto_merge`, and by `approve --ready`."""

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.readiness import doubt_about
from quarterdeck.domain.task_states import refusal
from quarterdeck.engine.tasks.context import TaskContext
from quarterdeck.store.transaction import Tx


def why_not_ready(tx: Tx, context: TaskContext) -> Phrase | None:
    """The one gate for both. An approval by rule is held to it again until the task lands."""
    task = context.task
    if error := refusal("approve", context.facts(tx)):
        return Phrase.from_error(error)
    if task.check and task.check.commit != task.head:
        return Phrase.of("approvals.not_checked", task=context.id)
    return doubt_about(context.view(tx), context.project.rules)
