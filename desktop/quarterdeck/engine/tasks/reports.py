"""What the coordinator is told about tasks: the engine's facts first, and a worker's words only as fenced data."""

from sqlmodel import col

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.entries import WakeItem
from quarterdeck.domain.fences import defused, fenced, shortened
from quarterdeck.domain.findings import Finding
from quarterdeck.domain.tasks import Task, standing
from quarterdeck.domain.verdicts import Review
from quarterdeck.engine.core.results import add_result
from quarterdeck.engine.tasks.answers import latest_report
from quarterdeck.engine.tasks.context import TaskContext
from quarterdeck.repos.wording import name_some
from quarterdeck.store.cards import views
from quarterdeck.store.tables.conversations import CardRow
from quarterdeck.store.tables.tasks import TaskRow
from quarterdeck.store.transaction import Tx


def _line(text: str, limit: int = 300) -> str:
    """For a name or a sentence that holds outside text and goes outside a fence."""
    return defused(" ".join(shortened(text, limit).split()))


def _changes(task: Task) -> str:
    evidence = task.evidence
    if evidence is None:
        return ""
    return f"{evidence.files} files +{evidence.added} -{evidence.removed}" if evidence.files else "no changes"


def _check(task: Task) -> str:
    if task.check is None:
        return ""
    if task.check.timed_out:
        return "check timed out"
    outcome = "check passed" if task.check.passed else "check failed"
    if tests := task.check.tests:
        return f"{outcome} ({tests.passed} passed, {tests.failed} failed, {tests.skipped} skipped, {tests.new} new)"
    return outcome


def _is_stale(task: Task) -> bool:
    return task.evidence is not None and task.evidence.stale and task.evidence.tried_on is None


def _other_warnings(task: Task) -> list[Phrase]:
    said = [finding.text for finding in task.findings]
    return [each for each in task.warnings if each not in said]


def finding_text(finding: Finding) -> str:
    """The sentence that the person reads, then its evidence as data."""
    sentence = finding.text.in_english()
    places = [f"{place.path}:{place.line}" if place.line else place.path for place in finding.places]
    evidence = [each for each in (*finding.tests, *places) if each not in sentence]
    if finding.more:
        evidence.append(f"and {finding.more} more")
    line = f"Finding ({finding.kind}{', holds' if finding.holds else ''}): {_line(sentence, 600)}"
    return f"{line}\n" + fenced("evidence", "\n".join(evidence), 1500) if evidence else line


def review_text(review: Review) -> str:
    """A reviewer is a model too, so its words are data."""
    comments = [f"{each.path}:{each.line}: {each.text}" for each in review.comments]
    outcome = "ready" if review.ready else "not ready"
    words = fenced(f"review by {review.agent}", "\n".join([review.text, *comments]), 12_000)
    return f"A second reader finds {review.commit[:10]} {outcome}:\n{words}"


def task_line(card: Conversation, key: str | None) -> str:
    task = card.task
    assert task is not None
    why = card.reason if card.trouble or card.asking is not None or task.step else None
    kinds = list(dict.fromkeys(finding.kind for finding in task.findings if not finding.is_from_trial_merge))
    parts = [
        f"{task.id} [{task.state}] {_line(task.title)}",
        f"key {_line(key, 80)}" if key else "",
        f"agent {card.agent}",
        f"after {' '.join(task.after)}" if task.after else "",
        _changes(task),
        _check(task),
        "conflicts with the base" if task.evidence and task.evidence.conflicts else "",
        f"findings: {' '.join(kinds)}" if kinds else "",
        *standing(task),
        "evidence stale" if _is_stale(task) else "",
        _line(why.in_english(), 160) if why else "",
        *(_line(each.in_english(), 160) for each in _other_warnings(task)[:2]),
    ]
    return " | ".join(filter(None, parts))


def task_lines(tx: Tx, rows: list[TaskRow]) -> list[str]:
    tx.flush()
    cards = {card.id: card for card in views(tx, col(CardRow.conversation).in_([row.conversation for row in rows]))}
    return [task_line(cards[row.conversation], row.key) for row in rows if row.conversation in cards]


def facts(tx: Tx, context: TaskContext) -> list[str]:
    """The evidence in full sentences."""
    task = context.view(tx)
    row = context.task
    state = "cancelled" if row.phase == "cancelled" and task.state == "working" else task.state  # it is still stopping
    lines = [f"State: {state}. Repository {row.repository}, branch {row.branch}, base {row.base}."]
    if evidence := task.evidence:
        stale = " This is stale: the branch or its base has moved since." if _is_stale(task) else ""
        names = f": {_line(name_some(row.paths), 1500)}" if evidence.files else ""
        lines.append(f"Changes at {evidence.commit[:10]}: {_changes(task)}{names}.{stale}")
    if evidence and task.has_changes:
        if check := task.check:
            lines.append(f"The engine ran `{check.command}` at {check.commit[:10]}: {_check(task)}.")
            if check.tests and check.tests.failed_names:
                lines.append(fenced(f"{task.id} failed tests", "\n".join(check.tests.failed_names), 1500))
        else:
            lines.append("No check was run, so nothing shows that the change works.")
        conflicts = _line(name_some(evidence.conflicts), 1000)
        lines.append(f"Trial merge: {f'conflicts in {conflicts}' if conflicts else 'clean'}.")
    if task.review:
        lines.append(review_text(task.review))
    lines += [finding_text(finding) for finding in task.findings if not finding.is_from_trial_merge]
    if task.has_holding_finding:
        lines.append("A finding that holds stops any merge by rule. Have the worker put it right, or tell the person.")
    return lines + [f"Warning: {_line(each.in_english(), 600)}" for each in _other_warnings(task)]


def report(tx: Tx, context: TaskContext, problem: Phrase | None = None, details: str = "") -> None:
    """Saves a result for the coordinator, in the transaction that caused it."""
    context.task.unreported = False
    if context.project.coordinator is None:
        return
    lines = [f"{context.id} ({_line(context.worker.title)})", *facts(tx, context)]
    if problem:
        lines.append(f"Problem: {_line(problem.in_english(), 800)}")
    if details:
        lines.append(fenced(f"{context.id} log", details, 2000))
    lines += latest_report(tx, context)
    summary = Phrase.of(_summary_key(context, problem), task=context.id, title=context.worker.title)
    item = WakeItem(kind="result", summary=summary, task=context.id, conversation=context.conversation)
    add_result(tx, context.project.id, item, "\n".join(lines))


def _summary_key(context: TaskContext, problem: Phrase | None) -> str:
    task = context.task
    if task.phase == "cancelled":
        return "tasks.result_cancelled"
    if task.phase == "merged":
        return "tasks.result_merged"
    if task.phase != "finished":
        return "tasks.result_failed"
    if problem:
        return "tasks.result_not_mergeable"
    if task.has_holding_finding:
        return "findings.result"
    return "tasks.result_finished" if task.has_changes else "tasks.result_unchanged"
