"""Whether a finished task is ready: it passed, and nothing speaks against it."""

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.projects import Rules
from quarterdeck.domain.tasks import Task


def doubt_about(task: Task, rules: Rules) -> Phrase | None:
    """The engine's gate asks this, and so does a client that counts what is ready."""
    if task.reviews:
        return Phrase.of("approvals.is_a_review", task=task.id)
    if task.check is None or task.evidence is None or task.check.commit != task.evidence.commit:
        return Phrase.of("approvals.not_checked", task=task.id)
    if not task.check.passed:
        return Phrase.of("approvals.check_failed", task=task.id)
    if task.has_holding_finding:
        return Phrase.of("approvals.has_findings", task=task.id)
    if task.pull_request and task.pull_request.is_open:
        return Phrase.of("approvals.has_pull_request", task=task.id)
    if task.verdict and not task.verdict.ready:
        return Phrase.of("reviews.coordinator_is_against", task=task.id)
    if task.review and not task.review.ready:
        return Phrase.of("reviews.reviewer_is_against", task=task.id, agent=task.review.agent)
    if rules.review and task.review is None:
        return Phrase.of("reviews.not_reviewed", task=task.id)
    return None
