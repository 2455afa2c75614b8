"""A reviewer is a task that reads another's commit. These start one, and act on its end. Each runs in a transaction."""

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.fences import from_engine
from quarterdeck.domain.tasks import TaskSpec
from quarterdeck.domain.verdicts import Review, ReviewRequest
from quarterdeck.engine.core.turns.messages import last_answer
from quarterdeck.engine.tasks.context import TaskContext, contexts_numbered, has_queued_message
from quarterdeck.engine.tasks.reports import review_text
from quarterdeck.engine.tasks.starting import start_tasks
from quarterdeck.store.tables.agents import AgentRow
from quarterdeck.store.transaction import Tx

_RULE = Caller("quarterdeck", "engine")


def start_reviewer(tx: Tx, caller: Caller, context: TaskContext, agent: str | None) -> TaskContext:
    """Its worktree is the task's present candidate. What it is to read goes with its first prompt."""
    spec = TaskSpec(
        title=f"Review {context.label}",
        brief=f"Review the work of task {context.id}, and give your verdict with `submit_review`.",
        agent=agent or context.project.rules.review or _another_agent(tx, context),
        repository=context.task.repository,
    )
    started = start_tasks(tx, caller, context.project, [spec])[0]
    task = started.context.task
    if not started.existing:
        task.reviews = context.task.number
        task.start = context.task.head
        task.reviews_from = context.task.origin
        task.base = context.task.base
        task.built_on = [*context.task.built_on, context.task.number]
        task.warnings = {}
    return started.context


def _another_agent(tx: Tx, context: TaskContext) -> str:
    others = tx.all(AgentRow, AgentRow.status == "ready", AgentRow.name != context.worker.agent, order=AgentRow.name)
    return next((row.name for row in others if row.limited_until is None), context.worker.agent)


def reviewed_by(tx: Tx, reviewer: TaskContext) -> TaskContext | None:
    """None once that task has been deleted."""
    numbers = [reviewer.task.reviews] if reviewer.task.reviews else []
    return next(iter(contexts_numbered(tx, reviewer.project.id, numbers)), None)


def is_at_rest(tx: Tx, context: TaskContext) -> bool:
    worker = context.worker
    is_idle = worker.turn == "idle" and worker.trouble is None and not has_queued_message(tx, worker.id)
    return context.task.phase == "finished" and is_idle and not worker.archived


def needs_review(tx: Tx, context: TaskContext) -> bool:
    """The setting asks once for each commit, unless the check has failed it or the person has decided already."""
    task = context.task
    if not context.project.rules.review or task.reviews or task.approval or not task.has_changes:
        return False
    was_asked = task.review_request is not None and task.review_request.commit == task.head
    has_failed = task.check is not None and not task.check.passed
    return not (was_asked or has_failed or task.current_review) and is_at_rest(tx, context)


def request_review(tx: Tx, context: TaskContext) -> None:
    assert context.task.head is not None
    reviewer = start_reviewer(tx, _RULE, context, context.project.rules.review)
    reviewer.worker.assignee = context.worker.assignee
    reviewer.task.reviews_by_rule = True
    context.task.review_request = ReviewRequest(commit=context.task.head, task=reviewer.id)
    context.task.warn("review", None)


def note_answer(tx: Tx, reviewer: TaskContext, reviewed: TaskContext) -> None:
    """What the reviewer said is kept in the conversation of the work, where it outlasts the commit."""
    review = reviewed.task.review
    details = last_answer(tx, reviewer.worker)
    if review and review.task == reviewer.id:
        details = "\n\n".join([review.text, *(f"{each.path}:{each.line}: {each.text}" for each in review.comments)])
    reviewed.note(tx, Phrase.of("tasks.reviewed_by", agent=reviewer.worker.agent, task=reviewer.id), details[:20_000])


def message_for_worker(review: Review) -> str:
    return from_engine(
        review_text(review),
        "Put right what it is right about, within your brief. Where it is wrong, change nothing and say why.",
    )
