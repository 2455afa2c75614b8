"""What follows a merge that did not land: the task goes back to its worker, or to the person."""

from dataclasses import dataclass

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.fences import defused, fenced, from_engine
from quarterdeck.engine.merging.line import leave
from quarterdeck.engine.tasks import transitions
from quarterdeck.engine.tasks.context import (
    TaskContext,
)
from quarterdeck.engine.tasks.reports import report
from quarterdeck.engine.tasks.send_back import send_back
from quarterdeck.store.transaction import Tx


@dataclass
class WorkerCanFix(Exception):
    """A refused merge that the worker can put right, by taking in `tip`."""

    error: KnownError
    tip: str
    excerpt: str = ""


Refusal = WorkerCanFix | KnownError

_APPROVAL_ENDS = {
    "MERGE_CONFLICT": "approvals.ended_unresolved",
    "MERGED_CHECK_FAILED": "approvals.ended_merged_check",
    "HOOK_REFUSED": "approvals.ended_hook",
    "HOOK_EDITED": "approvals.ended_hook",
    "BASE_FAILS": "approvals.ended_base_fails",
}


def error_of(refusal: Refusal) -> KnownError:
    return refusal.error if isinstance(refusal, WorkerCanFix) else refusal


def record_refusal(tx: Tx, context: TaskContext, refusal: Refusal, details: str) -> KnownError:
    """An approval outlasts only a conflict that goes to the worker."""
    task = context.task
    error = error_of(refusal)
    is_unattended = task.phase == "finished" or task.merge_by_rule or task.approval is not None
    by_rule = task.approval.by_rule if task.approval and task.phase == "finished" else task.merge_by_rule
    transitions.merge_failed(task)
    sent = None
    if isinstance(refusal, WorkerCanFix):
        details = refusal.excerpt
        sent = _return_to_worker(tx, context, refusal, by_rule)
    if sent and isinstance(refusal, WorkerCanFix):
        task.take_in = refusal.tip
        task.update_approval(sent_back_at=refusal.tip)
    if not (sent and error.code == "MERGE_CONFLICT"):
        leave(tx, context, Phrase.of(_APPROVAL_ENDS.get(error.code, "approvals.ended_not_merged"), base=task.base))
    if sent:
        context.note(tx, task.warnings["returned"] if task.approval else Phrase.from_error(sent), details)
        return sent
    if is_unattended or isinstance(refusal, WorkerCanFix):
        context.needs_person(tx, Phrase.from_error(error), details)
    else:
        context.note(tx, Phrase.from_error(error), details)
    if task.unreported:
        report(tx, context, Phrase.from_error(error), details)
    return error


def _return_to_worker(tx: Tx, context: TaskContext, refusal: WorkerCanFix, by_rule: bool) -> KnownError | None:
    base = context.task.base
    approval = context.task.approval
    taken_in = f"`{context.task.base}` has been merged into your worktree"
    if refusal.error.code == "MERGE_CONFLICT":
        if approval and approval.sent_back_at == refusal.tip:  # it has had this very conflict, and left it
            return None
        if not by_rule:
            context.task.returns = 0
        files = str(refusal.error.params["files"])
        message = from_engine(
            f"Your work conflicts with what has landed since. {taken_in}, with conflicts in: {defused(files)}. "
            "Edit those files so that both sides' intent is kept and no marker is left. Quarterdeck commits the merge.",
            "Your work is approved as it stands. Any edit outside the markers ends that approval." if approval else "",
        )
        why = Phrase.of("tasks.returned_conflict", base=base, files=files)
        sent = send_back(tx, context, why, message, regardless=not by_rule)
        return KnownError("tasks.MERGE_CONFLICT", task=context.id, base=base, files=files) if sent else None
    if refusal.error.code in ("HOOK_REFUSED", "HOOK_EDITED"):
        hook = str(refusal.error.params.get("hook", "pre-commit"))
        why = Phrase.of("merging.returned_hook", hook=hook)
        return refusal.error if send_back(tx, context, why, _about_hook(context, hook, refusal)) else None
    message = from_engine(
        f"The project's check fails when your work is merged, so it has not landed. {taken_in}, so that you can "
        "see the failure. Fix it without undoing the others' work.",
        fenced("check log", refusal.excerpt, 6500),
    )
    return (
        refusal.error if send_back(tx, context, Phrase.of("tasks.returned_merged_check", base=base), message) else None
    )


def _about_hook(context: TaskContext, hook: str, refusal: WorkerCanFix) -> str:
    output = fenced("hook output", refusal.excerpt, 6500)
    if hook == "commit-msg":
        return from_engine(
            "The repository's commit-msg hook refuses this commit message, so your work has not landed. "
            "Change no file, and end your answer with a better message in a `commit` code block.",
            f"{fenced('commit message', context.commit_message, 2000)}\n{output}",
        )
    what = "makes these edits to" if refusal.error.code == "HOOK_EDITED" else "refuses"
    return from_engine(
        f"The repository's pre-commit hook {what} your work, so it has not landed. "
        "Change your work so that the hook passes and edits nothing. Leave the hook as it is.",
        output,
    )
