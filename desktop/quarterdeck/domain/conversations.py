"""Conversations: a coordinator's, a worker's or an ordinary one."""

from typing import Literal

from quarterdeck.domain.agents import SessionOption
from quarterdeck.domain.base import Model, Phrase
from quarterdeck.domain.tasks import Task

COORDINATOR_VERSION = 1

Kind = Literal["coordinator", "worker", "chat"]
Turn = Literal["idle", "starting", "running", "stopping"]
Lane = Literal["needs_you", "in_progress", "unread", "done"]
Mark = Literal["asking", "failed", "working", "queued", "unread", "review", "done"]
TroubleKind = Literal["failed", "interrupted", "stalled", "limit"]


class Marker(Model):
    version: int


class Trouble(Model):
    """Why a conversation cannot go on without the person."""

    kind: TroubleKind
    reason: Phrase


class QueuedMessage(Model):
    id: str
    preview: str
    steering: str | None = None  # if it was meant for a running turn: "wanted", "unsupported", "missed", "unconfirmed"


class Context(Model):
    used: int
    size: int


class Guards(Model):
    """Which of the layers that keep a coordinator from coding are in force."""

    adapter_limits: bool
    requests_refused: bool = True
    checkout_inspected: bool = True


class Conversation(Model):
    id: str
    project: str
    kind: Kind
    title: str
    agent: str
    role: str | None = None
    assignee: str
    folder: str | None = None
    branch: str | None = None  # of a fork's own worktree
    fork_start: str | None = None  # where that fork's work begins; set while it can become a task
    coordinator: Marker | None = None
    leads: bool = False  # it is its project's coordinator, not a fork or an earlier one
    forked_from: str | None = None
    replaced_by: str | None = None  # by an edited message's branch, or by the next coordinator
    follows: str | None = None  # the coordinator that this one took over from
    task: Task | None = None
    archived: bool = False

    turn: Turn = "idle"
    asking: str | None = None  # the title of its oldest open request
    trouble: Trouble | None = None
    unread: bool = False
    held: bool = False  # after Stop, until the person goes on
    queued: list[QueuedMessage] = []
    options: list[SessionOption] = []
    context: Context | None = None
    guards: Guards | None = None
    sandboxed: bool = False  # its agent runs, or last ran, in the sandbox
    model: str | None = None  # as the agent shows it
    effort: str | None = None
    cost: float | None = None  # of all its turns, in US dollars; None if the agent reported none
    cost_is_partial: bool = False  # some turn's is unknown, so it is the least that it can be
    activity: Phrase | None = None  # what its agent is doing, while a turn runs
    created_at: float = 0
    changed_at: float = 0  # of its last turn's start or end; lists are ordered by it
    active_at: float = 0  # of the agent's last sign of life, to within half a minute

    # Derived by `lanes.place`.
    lane: Lane = "done"
    mark: Mark = "done"
    reason: Phrase | None = None
    on_board: bool = True
    awaits_decision: bool = False  # its task is finished, and only the person can move it on

    @property
    def waits_for_person(self) -> bool:
        """Whatever counts what waits, counts these. Finished work waits whether or not it has been read."""
        return self.on_board and (self.lane == "needs_you" or self.awaits_decision)

    @property
    def manual(self) -> bool:
        return self.kind != "worker" and not self.leads
