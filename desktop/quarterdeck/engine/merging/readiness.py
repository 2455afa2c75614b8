"""Which tasks may be approved without being named: by `auto_merge`, and by `approve --ready`."""

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.task_states import refusal
from quarterdeck.engine.tasks.context import TaskContext
from quarterdeck.store.transaction import Tx


def why_not_ready(tx: Tx, context: TaskContext) -> Phrase | None:
    """The one gate for both. An approval by rule is held to it again until the task lands."""
    task = context.task
    if error := refusal("approve", context.facts(tx)):
        return Phrase.from_error(error)
    if task.reviews:
        return Phrase.of("approvals.is_a_review", task=context.id)
    if task.check is None or task.check.commit != task.head:
        return Phrase.of("approvals.not_checked", task=context.id)
    if not task.check.passed:
        return Phrase.of("approvals.check_failed", task=context.id)
    if task.has_holding_finding:
        return Phrase.of("approvals.has_findings", task=context.id)
    if task.has_open_pull:
        return Phrase.of("approvals.has_pull_request", task=context.id)
    if (verdict := task.current_verdict) and not verdict.ready:
        return Phrase.of("reviews.coordinator_is_against", task=context.id)
    if (review := task.current_review) and not review.ready:
        return Phrase.of("reviews.reviewer_is_against", task=context.id, agent=review.agent)
    if context.project.rules.review and review is None:
        return Phrase.of("reviews.not_reviewed", task=context.id)
    return None
