"""What agents reported that they spent. `None` is unknown, which is never shown as nothing."""

from quarterdeck.domain.base import Model, Phrase
from quarterdeck.domain.conversations import Conversation, Kind

CAP_CURRENCY = "USD"


class Spent(Model):
    turns: int = 0
    tokens: int | None = None
    cost: float | None = None  # in US dollars
    turns_without_tokens: int = 0  # where either is above zero, the sum beside it is only the least it can be
    turns_without_cost: int = 0


class DayUsage(Model):
    day: str  # 2025-03-31, in the engine's time zone
    spent: Spent


class AgentUsage(Model):
    agent: str
    spent: Spent


class TaskUsage(Model):
    conversation: str
    kind: Kind
    task: str | None = None
    title: str
    spent: Spent


class Cap(Model):
    rule: str  # such as "max_wakes"
    limit: float | None
    used: float | None
    granted: float = 0  # added to today's limit by Continue
    unenforced: list[str] = []  # agents that do not report what this cap counts


class Usage(Model):
    total: Spent
    days: list[DayUsage]  # every day of the period, today last
    agents: list[AgentUsage]
    tasks: list[TaskUsage]  # the costliest first, with coordinators and other conversations among them
    caps: list[Cap]
    paused: Phrase | None = None


class ProjectUsage(Model):
    project: str
    name: str
    spent: Spent


class Summary(Model):
    """What happened since a moment."""

    since: float
    finished: list[Conversation] = []  # and not merged yet
    merged: list[Conversation] = []
    waiting: list[Conversation] = []  # for the person, apart from those in `finished`
    running: int = 0
    spent: Spent = Spent()
    projects: list[ProjectUsage] = []  # every one that the summary covers, the costliest first
