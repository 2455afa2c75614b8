"""Approvals: the decision to land a task's change as soon as it can be landed."""

from quarterdeck.domain.base import Model, Phrase
from quarterdeck.domain.tasks import Task


class Approval(Model):
    """It names one candidate, and passes to a later one only if that holds the same change."""

    start: str
    commit: str
    message: str | None = None  # the worker's draft at the time
    findings: list[str] = []  # the ids of those that held at the time
    at: float
    by_rule: bool = False
    sent_back_at: str | None = None  # the base's tip against which its worker was last given a conflict
    follows: bool = False  # it is only taking in what a predecessor has become, which is no news
    place: int = 1  # in the line for its base
    behind: str | None = None  # a task that it builds on, and that nobody has approved
    in_batch: bool = False  # its batch is being checked

    @property
    def waiting(self) -> Phrase:
        if self.behind:
            return Phrase.of("approvals.behind", task=self.behind)
        return Phrase.of("approvals.in_line", place=self.place)


class SeenTask(Model):
    task: str
    commit: str | None = None  # the one that the person saw; refused if the task has moved on


class PassedOver(Model):
    task: str
    reason: Phrase


class Decisions(Model):
    """What became of each task that a call named."""

    tasks: list[Task] = []  # it was done for these
    refused: list[PassedOver] = []
    not_ready: list[PassedOver] = []  # finished tasks that `ready` left out
