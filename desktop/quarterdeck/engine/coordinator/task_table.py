"""The table of tasks that a coordinator goes by. It is sent whole once, and then only where it has changed."""

from dataclasses import dataclass

from sqlmodel import col, select

from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.fences import defused, shortened
from quarterdeck.domain.tasks import standing
from quarterdeck.store.cards import views
from quarterdeck.store.tables.conversations import CardRow
from quarterdeck.store.tables.tasks import TaskRow
from quarterdeck.store.transaction import Tx

_OPEN_TASKS = 60
_CLOSED_TASKS = 8
_UPDATES_BEFORE_WHOLE = 10  # an agent may have compacted the last whole table away
_GOES_WITHOUT_SAYING = {
    *(f"lanes.{name}" for name in ("starting", "running", "preparing", "checking", "queued", "ready", "conflicts")),
    *("lanes.merged", "tasks.waiting_for_slot", "approvals.in_line", "reviews.not_ready", "reviews.under_review"),
}


@dataclass(frozen=True)
class _Told:
    lines: dict[str, str]  # by the worker's conversation
    updates: int = 0


class TaskTables:
    """Remembers what each coordinator has been told. Forgetting, as in a restart, only costs one whole table."""

    def __init__(self) -> None:
        self._told: dict[str, _Told] = {}

    def news(self, tx: Tx, conversation: str, project: str) -> str:
        """Empty if nothing has changed."""
        told = self._told.get(conversation)
        lines = _lines(tx, project)
        if told and told.lines == lines:
            return ""
        if told is None or told.updates >= _UPDATES_BEFORE_WHOLE:
            self.note_whole(tx, conversation, project)
            return task_table(tx, project) if lines else ""
        tx.then(lambda: self._told.update({conversation: _Told(lines, told.updates + 1)}))
        # A task can leave the table as it closes, when many close at once.
        gone = views(tx, col(CardRow.conversation).in_(told.lines.keys() - lines.keys()))
        current = {card.id: _line(card) for card in gone} | lines
        changed = [line for worker, line in current.items() if told.lines.get(worker) != line]
        return "\n".join(["Tasks that have changed; the others are as before:", *changed]) if changed else ""

    def note_whole(self, tx: Tx, conversation: str, project: str) -> None:
        told = _Told(_lines(tx, project))
        tx.then(lambda: self._told.update({conversation: told}))

    def forget(self, conversation: str) -> None:
        self._told.pop(conversation, None)


def task_table(tx: Tx, project: str) -> str:
    lines = _lines(tx, project)
    if not lines:
        return "There are no tasks yet."
    total = tx.sql("SELECT count(*) FROM tasks WHERE project = ? AND NOT reviews_by_rule", project).fetchone()[0]
    more = [f"{total - len(lines)} more are not shown; `list_tasks` has them."] if total > len(lines) else []
    return "\n".join(["Tasks now:", *lines.values(), *more])


def _lines(tx: Tx, project: str) -> dict[str, str]:
    """Every open task and the latest closed ones, bounded however long the project has run."""
    workers = select(TaskRow.conversation).where(~col(TaskRow.reviews_by_rule))
    tasks = (CardRow.project == project, col(CardRow.conversation).in_(workers))
    closed = (col(CardRow.lane) == "done") | col(CardRow.archived)
    shown = views(tx, *tasks, ~closed, limit=_OPEN_TASKS) + views(tx, *tasks, closed, limit=_CLOSED_TASKS)
    shown.sort(key=lambda each: int(each.task.id[1:]) if each.task else 0)
    return {card.id: _line(card) for card in shown}


def _line(worker: Conversation) -> str:
    task = worker.task
    assert task
    notes = standing(task) if task.state == "finished" else []
    if task.state == "finished" and task.evidence and task.evidence.conflicts:
        notes.append("conflicts with the base")
    if (
        worker.reason
        and worker.reason.key not in _GOES_WITHOUT_SAYING
        and worker.lane != "done"
        and not worker.archived
    ):
        notes.append(" ".join(shortened(worker.reason.in_english(), 160).split()))
    note = f" ({'; '.join(notes)})" if notes else ""
    state = f"{task.state}, archived" if worker.archived else task.state
    return defused(f"- {task.id} [{state}] {worker.title[:100]}{note}")
