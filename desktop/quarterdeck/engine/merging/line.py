"""The line of approved tasks: joining it, leaving it, its order, and whose turn it is. Each runs in a transaction."""

from sqlmodel import col

from quarterdeck.domain.approvals import Approval
from quarterdeck.domain.base import Phrase
from quarterdeck.domain.task_states import ACTIVE, OPEN
from quarterdeck.engine.evidence.together import may_yet_clash
from quarterdeck.engine.merging.readiness import why_not_ready
from quarterdeck.engine.tasks.context import TaskContext, context_of, has_queued_message
from quarterdeck.engine.tasks.predecessors import unmerged_predecessors
from quarterdeck.engine.tasks.reports import report
from quarterdeck.store.tables.tasks import TaskRow
from quarterdeck.store.transaction import Tx

Base = tuple[str, str]  # a repository's name and a branch


def base_of(context: TaskContext) -> Base:
    return context.task.repository, context.task.base


def approval_of(context: TaskContext) -> Approval:
    assert context.task.approval is not None
    return context.task.approval


def join(tx: Tx, context: TaskContext, *, by_rule: bool) -> None:
    """Approves the present candidate. A task that is in line already keeps its place. Call `renumber` afterwards."""
    task = context.task
    assert task.origin is not None and task.head is not None
    earlier = task.approval or Approval(start=task.origin, commit=task.head, at=tx.now)
    task.approval = earlier
    task.update_approval(
        start=task.origin, commit=task.head, message=task.drafted_message, findings=_holding(task), by_rule=by_rule
    )
    task.warn("approval", None)


def leave(tx: Tx, context: TaskContext, why: Phrase | None) -> None:
    """Ends the task's approval, if it has one. Nobody gave one that came by rule, so nobody is told of its end."""
    task = context.task
    approval = task.approval
    task.approval = None
    if approval and why and not approval.by_rule:
        task.warn("approval", why)
        context.note(tx, why)


def leave_and_report(tx: Tx, context: TaskContext, why: Phrase | None) -> None:
    """A result that was held back until the landing goes to the coordinator now."""
    leave(tx, context, why)
    if context.task.phase == "finished" and context.task.unreported:
        report(tx, context)


def approved_in(tx: Tx, project: str) -> list[TaskContext]:
    """In landing order: a resolved conflict first, so that it cannot arise again, and predecessors before the rest."""
    rows = tx.all(TaskRow, TaskRow.project == project, col(TaskRow.approval).is_not(None))
    approved = {row.number: context_of(tx, row.conversation) for row in rows}

    def urgency(context: TaskContext) -> tuple[bool, float, int]:
        approval = approval_of(context)
        return approval.sent_back_at is None, approval.at, context.task.number

    ordered: dict[int, TaskContext] = {}
    for context in sorted(approved.values(), key=urgency):
        earlier = [approved[number] for number in context.task.built_on if number in approved]
        for each in (*sorted(earlier, key=lambda each: len(each.task.built_on)), context):
            ordered.setdefault(each.task.number, each)
    return list(ordered.values())


def renumber(tx: Tx, project: str) -> None:
    places: dict[Base, int] = {}
    for context in approved_in(tx, project):
        place = places[base_of(context)] = places.get(base_of(context), 0) + 1
        context.task.update_approval(place=place, behind=unapproved_predecessor(tx, context))


def unapproved_predecessor(tx: Tx, context: TaskContext) -> str | None:
    earlier = (each.task for each in unmerged_predecessors(tx, context))
    return next((task.id for task in earlier if task.approval is None and task.phase != "merging"), None)


def why_it_ends(tx: Tx, context: TaskContext) -> Phrase | None:
    """Every reason but a changed candidate, which takes git to judge."""
    task = context.task
    approval = approval_of(context)
    if task.phase not in OPEN or context.worker.archived:
        return Phrase.of("approvals.ended_closed")
    for earlier in unmerged_predecessors(tx, context):
        if earlier.task.phase not in OPEN or earlier.worker.archived:
            return Phrase.of("approvals.ended_predecessor", task=earlier.id)
    is_taken_up = task.phase in ACTIVE and approval.sent_back_at is None  # the rule looks again after its check
    if approval.by_rule and (is_taken_up or not context.project.rules.auto_merge):
        return Phrase.of("approvals.ended_by_person")
    if task.phase != "finished":
        return None
    if approval.by_rule:
        return why_not_ready(tx, context)
    if not task.has_changes:
        return Phrase.of("approvals.ended_empty")
    if task.check and not task.check.passed and context.worker.trouble:  # approving clears an earlier failure's
        return Phrase.of("approvals.ended_check")
    if not set(_holding(task)) <= set(approval.findings):
        return Phrase.of("approvals.ended_finding")
    if task.drafted_message != approval.message and not has_moved_on(context):
        return Phrase.of("approvals.ended_message")
    return None


def can_land(tx: Tx, context: TaskContext) -> bool:
    """Whether the task is at rest, with the very candidate that was approved."""
    task = context.task
    worker = context.worker
    if task.approval is None or task.phase != "finished" or has_moved_on(context):
        return False
    is_at_rest = worker.turn == "idle" and worker.trouble is None and not has_queued_message(tx, worker.id)
    return is_at_rest and why_it_ends(tx, context) is None and not may_yet_clash(tx, context, task.approval.at)


def has_moved_on(context: TaskContext) -> bool:
    approval = approval_of(context)
    return (context.task.origin, context.task.head) != (approval.start, approval.commit)


def is_resolving(context: TaskContext) -> bool:
    """A worker that failed or was stopped does not hold up the line."""
    trouble = context.worker.trouble
    if context.worker.held or (trouble and trouble.kind in ("failed", "interrupted")):
        return False
    is_under_way = context.task.phase in ACTIVE or has_moved_on(context) or context.task.unpaired_since is not None
    return approval_of(context).sent_back_at is not None and is_under_way


def next_batch(tx: Tx, line: list[TaskContext]) -> list[TaskContext]:
    """While a conflict is being resolved, the tasks that touch the same files wait: they would bring it back."""
    contested = {path for context in line if is_resolving(context) for path in context.task.paths}
    waits = {context.conversation for context in line if approval_of(context).behind}
    return [
        context
        for context in line
        if context.conversation not in waits and contested.isdisjoint(context.task.paths) and can_land(tx, context)
    ]


def _holding(task: TaskRow) -> list[str]:
    return [finding.id for finding in task.findings or [] if finding.holds]
