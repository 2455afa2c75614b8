"""The only code that changes a task's phase. Each function is named after what happened.

`domain.task_states` says which moves exist, and which actions may ask for them.
"""

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.task_states import ACTIVE, TRANSITIONS, Phase
from quarterdeck.domain.tasks import Check, Evidence, Landing
from quarterdeck.store.tables.tasks import TaskRow


def _move(task: TaskRow, phase: Phase) -> None:
    assert phase == task.phase or phase in TRANSITIONS[task.phase], f"{task.id}: no move from {task.phase} to {phase}"
    task.phase = phase


def turn_started(task: TaskRow, now: float) -> None:
    _move(task, "working")
    task.turn_began = now
    task.turns += 1
    task.reversals = None
    task.waiting = None
    task.urged = False
    task.question = None
    task.update_approval(follows=False)
    task.mark_stale()


def turn_ended(task: TaskRow) -> None:
    """A whole turn leads to a check, unless the worker has asked its coordinator something."""
    if task.question is not None:
        _move(task, "asking")
    else:
        _move(task, "checking")
        task.unreported = True


def check_requested(task: TaskRow) -> None:
    _move(task, "checking")


def check_recorded(task: TaskRow, evidence: Evidence, check: Check | None) -> None:
    _move(task, "finished")
    task.head = evidence.commit
    task.evidence = evidence
    task.check = check


def found_nothing_new(task: TaskRow) -> None:
    """A question put to a merged task leaves it merged."""
    _move(task, "merged")
    task.mark_stale(False)


def check_abandoned(task: TaskRow) -> None:
    """A check that could not run leaves the task with its worker."""
    _move(task, "working")


def sent_back(task: TaskRow, why: Phrase) -> None:
    _move(task, "working")
    task.returns += 1
    task.warn("returned", why)


def merge_requested(task: TaskRow, now: float, *, by_rule: bool) -> None:
    _move(task, "merging")
    task.merge_asked_at = now
    task.merge_by_rule = by_rule


def merge_failed(task: TaskRow) -> None:
    _move(task, "finished")
    task.landing = None
    task.merge_anyway = False


def landed(task: TaskRow, landing: Landing) -> None:
    _move(task, "merged")
    task.landed = landing
    task.approval = None
    task.merge_anyway = False
    task.landing = None
    task.head = task.start = landing.head  # any further work begins here
    task.warnings = {}
    task.findings = None
    task.reversals = None
    task.sent_comments = None
    if task.evidence:
        task.evidence = task.evidence.model_copy(update={"stale": False, "conflicts": []})


def reverted(task: TaskRow, *, start: str, head: str) -> None:
    """`start` is the base without the change, and `head` offers the change again."""
    _move(task, "cancelled")
    task.landed = None
    task.check = None
    task.start = task.origin = start
    task.head = head


def accepted(task: TaskRow) -> None:
    _move(task, "accepted")
    task.approval = None


def halted(task: TaskRow) -> None:
    """Nothing more is owed to the task. Work under way is cancelled, and a result stays a result."""
    if task.phase == "merging":
        _move(task, "finished")
    elif task.phase in ACTIVE:
        _move(task, "cancelled")
    task.merge_anyway = False
    task.unreported = False
    task.question = None
    task.urged = False
    task.waiting = None


def cancelled(task: TaskRow) -> None:
    """As `halted`, and a result is given up too."""
    halted(task)
    if task.phase == "finished":
        _move(task, "cancelled")


def resumed(task: TaskRow, *, by_person: bool) -> None:
    if task.phase == "cancelled":
        _move(task, "working" if task.start else "queued")
    task.urged = by_person
    task.returns = 0
