"""A task's life cycle: its phases, the moves between them, the state that people see, and what may be done to it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, get_args

from quarterdeck.domain.conversations import Trouble, Turn
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.tasks import TaskState, TaskStep

# What the engine owes the task. The state that people see also depends on the worker's conversation.
Phase = Literal["queued", "working", "checking", "asking", "finished", "merging", "cancelled", "merged", "accepted"]
ACTIVE: tuple[Phase, ...] = ("queued", "working", "checking", "asking")
OPEN: tuple[Phase, ...] = (*ACTIVE, "finished", "merging")
CLOSED: tuple[Phase, ...] = ("merged", "accepted")

# Where each phase can lead. A message or a recheck takes up a task again, even a closed one.
TRANSITIONS: dict[Phase, tuple[Phase, ...]] = {
    "queued": ("working", "checking", "cancelled"),
    "working": ("checking", "asking", "cancelled"),
    "checking": ("working", "finished", "merged", "cancelled"),
    "asking": ("working", "checking", "cancelled"),
    "finished": ("working", "checking", "merging", "merged", "accepted", "cancelled"),
    "merging": ("finished", "merged"),
    "cancelled": ("queued", "working", "checking", "merged"),
    "merged": ("working", "checking", "cancelled"),
    "accepted": ("working", "checking", "merged"),
}

# What a task can offer the person, named as the `task` and `pr` subcommands.
Offer = Literal[
    "merge",
    "approve",
    "unapprove",
    "accept",
    "resume",
    "recheck",
    "send-findings",
    "ask-review",
    "send-review",
    "try",
    "rewind",
    "discard",
    "undo",
    "pr-open",
    "pr-push",
    "pr-send",
    "revert",
    "cancel",
    "archive",
    "unarchive",
]
# `message` is the coordinator's follow-up, and `hand-over` is a resume with another agent.
Action = Offer | Literal["message", "hand-over"]

# Failures that are not the agent's: the task waits for somebody to clear the way.
_BLOCKING = {"SETUP_FAILED", "SETUP_TIMED_OUT", "DEPENDENCY_FAILED", "DEPENDENCY_DROPPED", "PREDECESSORS_CONFLICT"}


@dataclass(frozen=True, kw_only=True)
class TaskFacts:
    """All that a task's state and actions depend on. Git, the forge and other tasks can still refuse an action."""

    id: str
    phase: Phase
    turn: Turn = "idle"
    trouble: Trouble | None = None
    asks_person: bool = False
    has_queued_message: bool = False
    held: bool = False  # the person stopped its worker
    archived: bool = False
    has_branch: bool = False
    has_checkpoints: bool = False
    has_reversals: bool = False  # a rewind or a discard since its last turn
    has_worktree: bool = False
    set_up: bool = False
    has_changes: bool = False
    check_failed: bool = False
    has_findings: bool = False
    has_holding_finding: bool = False
    has_review: bool = False
    approved: bool = False
    in_batch: bool = False  # approved, and being checked as it would land
    is_landing: bool = False  # the base is being moved, which cannot be called off
    has_open_pull: bool = False
    by_person: bool = True  # who asks for the action; otherwise it is the coordinator


def state_of(facts: TaskFacts) -> tuple[TaskState, TaskStep | None]:
    if facts.asks_person:
        return "blocked", None
    if facts.trouble:
        return _state_in_trouble(facts.phase, facts.trouble), None
    if facts.turn != "idle":
        preparing = facts.turn == "starting" and not facts.set_up
        return "working", "preparing" if preparing else None
    if facts.phase == "merging":
        return "finished", "merging"
    if facts.has_queued_message and not facts.held:
        return "queued", "queued"
    match facts.phase:
        case "finished" if facts.approved:
            return "finished", "merging" if facts.in_batch else "queued"
        case "checking":
            return "working", "checking"
        case "asking":
            return "working", "awaiting_coordinator"
        case "queued" | "working":
            return "interrupted", None
        case _:
            return facts.phase, None


def _state_in_trouble(phase: Phase, trouble: Trouble) -> TaskState:
    if phase == "finished":
        return "finished"
    if trouble.kind == "interrupted":
        return "interrupted"
    if trouble.kind == "failed" and trouble.reason.code not in _BLOCKING:
        return "failed"
    return "blocked"


def actions_of(facts: TaskFacts) -> list[str]:
    """Every action that no guard refuses, less those that are already done or under way."""
    return [action for action in get_args(Offer) if not is_repeat(action, facts) and not refusal(action, facts)]


def next_action_of(facts: TaskFacts) -> str | None:
    """The one action that would move the task on. None while it moves by itself, awaits an answer, or is closed."""
    action = _way_on(facts)
    return action if action in actions_of(facts) else None


def _way_on(facts: TaskFacts) -> Offer | None:
    state, step = state_of(facts)
    if facts.archived:
        return "unarchive"
    if facts.asks_person or step:
        return None
    if state in ("blocked", "failed", "interrupted", "cancelled"):
        return "resume"
    if state != "finished":
        return None
    if facts.check_failed:
        return "resume" if facts.trouble else "recheck"
    return "merge" if facts.has_changes else "accept"


def is_repeat(action: Action, facts: TaskFacts) -> bool:
    """Whether the action is already done or under way. Asking again is no error, so that a retry is safe."""
    match action:
        case "merge":
            return facts.phase in ("merging", "merged")
        case "approve":
            return facts.approved or facts.phase in ("merging", "merged")
        case "unapprove":
            return not facts.approved
        case "accept":
            return facts.phase == "accepted"
        case "resume":
            if facts.turn != "idle":
                return facts.trouble is None or facts.trouble.kind != "stalled"
            return facts.phase == "checking" and not facts.held
        case "cancel":
            return facts.phase == "cancelled" and not facts.has_queued_message
        case "pr-open":
            return facts.has_open_pull
        case "archive":
            return facts.archived
        case "unarchive":
            return not facts.archived
        case _:
            return False


def refusal(action: Action, facts: TaskFacts) -> KnownError | None:
    """Why the task's state does not allow the action, if it does not."""
    key = next((key for key, applies in _GUARDS[action] if applies(facts)), None)
    return KnownError(key, task=facts.id) if key else None


def require(action: Action, facts: TaskFacts) -> None:
    if error := refusal(action, facts):
        raise error


def _is_closed(facts: TaskFacts) -> bool:
    return facts.phase in CLOSED and not facts.has_queued_message


def _is_closed_or_merging(facts: TaskFacts) -> bool:
    return facts.phase in (*CLOSED, "merging")


def _is_finished(facts: TaskFacts) -> bool:
    return facts.phase == "finished" and not facts.has_queued_message


def _has_nothing_left(facts: TaskFacts) -> bool:
    return _is_finished(facts) and facts.turn == "idle" and facts.trouble is None


def _cannot_be_called_off(facts: TaskFacts) -> bool:
    """The coordinator cannot overrule a decision to land."""
    return facts.is_landing or (not facts.by_person and (facts.phase == "merging" or facts.approved))


# Error keys with the condition for each. The first that applies is the answer.
_Guards = list[tuple[str, Callable[[TaskFacts], bool]]]

_BEFORE_LANDING: _Guards = [
    ("tasks.TASK_ARCHIVED", lambda task: task.archived),
    ("tasks.ALREADY_CLOSED", _is_closed),
    ("tasks.NOT_FINISHED", lambda task: not _is_finished(task)),
    ("tasks.NOTHING_TO_MERGE", lambda task: not task.has_changes),
]
_BEFORE_GOING_BACK: _Guards = [
    ("tasks.TASK_ARCHIVED", lambda task: task.archived),
    ("going_back.STOP_FIRST", lambda task: task.turn != "idle" or (task.has_queued_message and not task.held)),
    ("tasks.ALREADY_CLOSED", lambda task: _is_closed_or_merging(task) or task.is_landing),
    ("tasks.NO_WORKTREE", lambda task: not task.has_branch),
]
_GUARDS: dict[Action, _Guards] = {
    "merge": _BEFORE_LANDING,
    "approve": _BEFORE_LANDING,
    "unapprove": [
        ("approvals.ALREADY_LANDED", lambda task: task.phase == "merged"),
        ("tasks.LANDING_NOW", lambda task: task.is_landing),
    ],
    "accept": [
        ("tasks.ALREADY_CLOSED", lambda task: task.phase == "merged"),
        ("tasks.NOT_FINISHED", lambda task: not _is_finished(task)),
        ("tasks.HAS_CHANGES", lambda task: task.has_changes and not task.by_person),
        ("findings.HAS_FINDINGS", lambda task: task.has_holding_finding and not task.by_person),
    ],
    "resume": [
        ("tasks.ALREADY_CLOSED", _is_closed_or_merging),
        ("tasks.NOTHING_TO_RESUME", _has_nothing_left),
    ],
    "hand-over": [("tasks.ALREADY_CLOSED", _is_closed_or_merging)],
    "message": [("tasks.CLOSED_BY_PERSON", lambda task: task.archived or (task.held and task.phase == "cancelled"))],
    "recheck": [
        ("tasks.TASK_ARCHIVED", lambda task: task.archived),
        ("tasks.NO_WORKTREE", lambda task: not task.has_branch),
        ("tasks.STILL_WORKING", lambda task: task.turn != "idle" or task.phase == "merging"),
    ],
    "send-findings": [
        ("findings.NO_FINDINGS", lambda task: not task.has_findings),
        ("tasks.TASK_ARCHIVED", lambda task: task.archived),
        ("tasks.ALREADY_CLOSED", lambda task: task.phase in ("accepted", "merging")),
    ],
    "ask-review": [("tasks.NOTHING_TO_REVIEW", lambda task: not (task.has_branch and task.has_changes))],
    "send-review": [
        ("reviews.NO_REVIEW", lambda task: not task.has_review),
        ("tasks.TASK_ARCHIVED", lambda task: task.archived),
        ("tasks.ALREADY_CLOSED", _is_closed_or_merging),
        ("tasks.NOT_FINISHED", lambda task: not _is_finished(task)),
    ],
    "try": [("tasks.NO_WORKTREE", lambda task: not task.has_worktree)],
    "rewind": [*_BEFORE_GOING_BACK, ("going_back.NO_TURNS", lambda task: not task.has_checkpoints)],
    "discard": _BEFORE_GOING_BACK,
    "undo": [*_BEFORE_GOING_BACK, ("going_back.NOTHING_TO_UNDO", lambda task: not task.has_reversals)],
    "pr-open": [
        ("tasks.ALREADY_CLOSED", _is_closed_or_merging),
        ("tasks.NOT_FINISHED", lambda task: task.phase != "finished"),
        ("pulls.NOTHING_TO_PUSH", lambda task: not task.has_changes),
    ],
    "pr-push": [
        ("pulls.NO_PULL_REQUEST", lambda task: not task.has_open_pull),
        ("tasks.ALREADY_CLOSED", _is_closed_or_merging),
        ("tasks.NOT_FINISHED", lambda task: task.phase != "finished"),
    ],
    "pr-send": [("pulls.NO_PULL_REQUEST", lambda task: not task.has_open_pull)],
    "revert": [("tasks.NOT_MERGED", lambda task: task.phase != "merged")],
    "cancel": [
        ("tasks.ALREADY_CLOSED", _is_closed),
        ("tasks.LANDING_NOW", _cannot_be_called_off),
    ],
    "archive": [("tasks.LANDING_NOW", lambda task: task.is_landing)],
    "unarchive": [],
}
