"""Sends findings to the worker whose work they are about."""

from collections.abc import Sequence

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.fences import from_engine
from quarterdeck.domain.findings import Finding
from quarterdeck.domain.task_states import require
from quarterdeck.domain.tasks import Task
from quarterdeck.engine.core.turns.messages import earlier_try, queue_message
from quarterdeck.engine.tasks.context import TaskContext
from quarterdeck.engine.tasks.reports import finding_text
from quarterdeck.store.transaction import Tx

_ASK = (
    "The person has read what the engine found in your work, and asks you to put it right. Fix the cause, and never "
    "weaken a test or the check to make a finding go. If one is intended, leave it and say why."
)


def send_findings(tx: Tx, caller: Caller, context: TaskContext, names: Sequence[str]) -> Task:
    """`names` are ids or kinds. With none, every finding is sent."""
    if earlier_try(tx, caller):
        return context.view(tx)
    require("send-findings", context.facts(tx, caller))
    task = context.task
    chosen = _named(context, names)
    paragraphs = [_ASK, *map(finding_text, chosen)]
    if task.evidence and any(finding.is_from_trial_merge for finding in chosen):
        task.take_in = task.evidence.tried_on or task.evidence.base_commit
        paragraphs.append(
            f"`{task.base}` has been merged into your worktree. Resolve the markers by editing the files."
        )
    subject = Phrase.of("chat.about_findings", count=len(chosen))
    queue_message(tx, context.worker, from_engine(*paragraphs), caller=caller, subject=subject)
    task.findings = [each.model_copy(update={"sent": each.sent or each in chosen}) for each in task.findings or []]
    context.worker.unread = False
    return context.view(tx)


def _named(context: TaskContext, names: Sequence[str]) -> list[Finding]:
    findings = context.task.all_findings
    for name in names:
        if not any(name in (each.id, each.kind) for each in findings):
            known = ", ".join(each.id for each in findings)
            raise KnownError("findings.FINDING_NOT_FOUND", task=context.id, name=name, known=known)
    return [each for each in findings if not names or each.id in names or each.kind in names]
