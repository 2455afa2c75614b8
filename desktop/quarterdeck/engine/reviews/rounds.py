"""The rounds between worker and reviewer that the `review` setting asks for."""

from collections.abc import Callable

from sqlalchemy import ColumnElement, func
from sqlmodel import col, select

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.fences import from_engine
from quarterdeck.domain.task_states import OPEN
from quarterdeck.engine.core.turns.messages import queue_message
from quarterdeck.engine.reviews.reviewers import (
    is_at_rest,
    message_for_worker,
    needs_review,
    note_answer,
    request_review,
    reviewed_by,
)
from quarterdeck.engine.tasks import transitions
from quarterdeck.engine.tasks.context import TaskContext, context_of, contexts_in, task_named
from quarterdeck.engine.tasks.reports import report
from quarterdeck.engine.tasks.send_back import send_back
from quarterdeck.store.tables.conversations import ConversationRow
from quarterdeck.store.tables.tasks import TaskRow
from quarterdeck.store.transaction import Tx

_NO_VERDICT_YET = from_engine("Your review does not count until you call `submit_review`. Call it now.")


class Rounds:
    """Holds a finished task's result back until its review is in, so that the coordinator is woken once for both."""

    def __init__(self, merge_by_rule: Callable[[Tx, TaskContext], bool]) -> None:
        self._merge_by_rule = merge_by_rule

    def after_check(self, tx: Tx, context: TaskContext) -> bool:
        """True if the coordinator is not to hear of the task now."""
        if context.task.reviews:
            return self._reviewer_finished(tx, context)
        if self._merge_by_rule(tx, context):
            return True
        self._begin_if_needed(tx, context)
        return context.task.reviewer is not None

    def advance(self, tx: Tx, project: str) -> list[str]:
        """Ends the requests that will get no answer, and makes new ones. Returns the reviewers nobody needs now."""
        asked = col(TaskRow.review_request).is_not(None) & _is_open()
        for row in tx.all(TaskRow, TaskRow.project == project, asked):
            self._end_if_hopeless(tx, context_of(tx, row.conversation))
        if tx.project(project).rules.review:
            for context in contexts_in(tx, project, ["finished"]):
                self._begin_if_needed(tx, context)
        on_board = col(TaskRow.conversation).in_(select(ConversationRow.id).where(~col(ConversationRow.archived)))
        reviewers = tx.all(TaskRow, TaskRow.project == project, TaskRow.reviews_by_rule, on_board)
        return [row.conversation for row in reviewers if _is_spent(tx, context_of(tx, row.conversation))]

    def _begin_if_needed(self, tx: Tx, context: TaskContext) -> None:
        if not needs_review(tx, context):
            return
        try:
            request_review(tx, context)
        except KnownError as error:  # such as an agent that has been removed
            context.task.warn("review", Phrase.from_error(error))

    def _reviewer_finished(self, tx: Tx, reviewer: TaskContext) -> bool:
        task = reviewer.task
        reviewed = reviewed_by(tx, reviewer)
        if reviewed is None:
            return task.reviews_by_rule
        has_verdict = reviewed.task.review is not None and reviewed.task.review.task == reviewer.id
        if task.reviews_by_rule and not has_verdict and task.turns == 1:
            queue_message(tx, reviewer.worker, _NO_VERDICT_YET, subject=Phrase.of("chat.about_verdict"))
            return True
        note_answer(tx, reviewer, reviewed)
        if task.reviews_by_rule:
            transitions.accepted(task)
            task.unreported = False
            reviewer.worker.unread = False
        if task.start == reviewed.task.head and (has_verdict or reviewed.task.reviewer == reviewer.id):
            self._conclude(tx, reviewed, reviewer.id, by_rule=task.reviews_by_rule)
        return task.reviews_by_rule

    def _end_if_hopeless(self, tx: Tx, context: TaskContext) -> None:
        request = context.task.review_request
        assert request is not None
        if _is_outdated(context, request.commit) or not context.project.rules.review:
            context.task.review_request = None
            self._pass_on(tx, context)
            return
        row = task_named(tx, context.project.id, request.task)
        trouble = row and tx.conversation(row.conversation).trouble
        if row is None or row.phase not in OPEN or (trouble and trouble.kind == "failed"):
            self._conclude(tx, context, request.task, by_rule=True)

    def _conclude(self, tx: Tx, context: TaskContext, reviewer: str, *, by_rule: bool) -> None:
        """A no goes back to the worker as often as a failed check would, unless the person asked for the review."""
        task = context.task
        if task.review_request and task.reviewer == reviewer:
            task.review_request = task.review_request.model_copy(update={"is_open": False})
        review = task.current_review
        task.warn("review", None if review else Phrase.of("reviews.no_verdict", task=reviewer))
        if review and not review.ready and by_rule and is_at_rest(tx, context) and task.approval is None:
            why = Phrase.of("reviews.returned", agent=review.agent)
            if send_back(tx, context, why, message_for_worker(review)):
                return
        self._pass_on(tx, context)

    def _pass_on(self, tx: Tx, context: TaskContext) -> None:
        if context.task.phase != "finished" or context.task.reviewer or needs_review(tx, context):
            return
        is_landing = is_at_rest(tx, context) and self._merge_by_rule(tx, context)
        if context.task.unreported and not is_landing:
            report(tx, context)


def _is_open() -> ColumnElement[bool]:
    return func.json_extract(TaskRow.review_request, "$.is_open") == 1


def _is_outdated(reviewed: TaskContext, commit: str | None) -> bool:
    task = reviewed.task
    return task.head != commit or task.phase not in OPEN or reviewed.worker.archived


def _is_spent(tx: Tx, reviewer: TaskContext) -> bool:
    reviewed = reviewed_by(tx, reviewer)
    if reviewed is None or reviewer.task.phase == "accepted" or not reviewer.project.rules.review:
        return True
    return _is_outdated(reviewed, reviewer.task.start)
