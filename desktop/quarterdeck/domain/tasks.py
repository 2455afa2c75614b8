"""Tasks and the evidence that the engine gathers about them."""

from typing import Literal

from quarterdeck.domain.base import Model, Phrase
from quarterdeck.domain.checked_tests import CheckedTests
from quarterdeck.domain.findings import Finding
from quarterdeck.domain.verdicts import Review, Verdict

TaskState = Literal[
    "queued", "working", "blocked", "finished", "failed", "interrupted", "cancelled", "merged", "accepted"
]
# What the engine is doing about a task outside the worker's turns.
TaskStep = Literal["queued", "preparing", "checking", "merging", "awaiting_coordinator"]


class TaskSpec(Model):
    title: str
    brief: str
    key: str | None = None
    agent: str | None = None
    role: str | None = None
    after: list[str] = []
    repository: str | None = None
    model: str | None = None  # its id, or the name that the agent shows
    effort: str | None = None


class Check(Model):
    passed: bool
    commit: str
    command: str = ""
    seconds: float = 0
    timed_out: bool = False
    tests: CheckedTests | None = None  # None when only the exit code is known
    fails_as_base: bool = False  # nothing fails that did not fail without the task


class Evidence(Model):
    commit: str
    base_commit: str
    files: int = 0
    added: int = 0
    removed: int = 0
    conflicts: list[str] = []  # of the trial merge
    stale: bool = False
    tried_on: str | None = None  # the base's newer tip, once the trial merge has been made again on it
    tests_edited: int = 0  # existing tests; the diff says which


def shows_changes(evidence: Evidence | None) -> bool:
    return evidence is not None and evidence.files > 0


class Landing(Model):
    """The step of the base branch that took in the task's commit `head`."""

    before: str | None  # None for a merge made on the forge
    after: str
    head: str
    anyway: bool = False  # although a check or a hook refused it


class PullRequest(Model):
    number: int
    url: str
    state: Literal["open", "draft", "merged", "closed"] = "open"
    checks: Literal["none", "pending", "passed", "failed"] = "none"
    review: Literal["none", "approved", "changes_requested"] = "none"
    comments: int = 0

    @property
    def is_open(self) -> bool:
        return self.state in ("open", "draft")


BLOCKED = "sandbox"  # the subject of its warning


class Blocked(Model):
    """What the sandbox kept the worker, or one of the task's commands, from reaching."""

    path: str
    write: bool
    can_allow: bool  # `project.allow` may be offered for it

    def phrase(self) -> Phrase:
        key = f"sandbox.{'blocked' if self.can_allow else 'protected'}_{'write' if self.write else 'read'}"
        return Phrase.of(key, path=self.path)

    @classmethod
    def from_phrase(cls, phrase: Phrase) -> "Blocked":
        kind, _, access = phrase.code.partition("_")
        return cls(path=str(phrase.params["path"]), write=access == "write", can_allow=kind == "blocked")


class Task(Model):
    id: str  # "T1", within its project
    project: str
    conversation: str
    title: str
    state: TaskState
    step: TaskStep | None = None
    repository: str
    branch: str
    worktree: str | None = None
    after: list[str] = []
    waiting: Phrase | None = None  # why a queued task has not started, or an approved one not landed
    warnings: list[Phrase] = []  # every finding, and such things as files that another task touches too
    findings: list[Finding] = []  # those that hold come first
    sandboxed: bool = False  # its worker runs, or last ran, in the sandbox
    verdict: Verdict | None = None  # the coordinator's, of the present commit
    review: Review | None = None  # a second reader's, of the present commit
    reviewer: str | None = None  # the task that is reviewing it for the `review` setting
    reviews: str | None = None  # the task that this one is a review of
    blocked: Blocked | None = None  # also among the warnings
    evidence: Evidence | None = None
    check: Check | None = None
    pull_request: PullRequest | None = None
    merge_commit: str | None = None
    commit_message: str | None = None  # what a merge would say, while there is something to merge
    approved: bool = False  # it lands as soon as it can
    place_in_line: int | None = None  # among the approved tasks of its base, from 1
    approval_ended: Phrase | None = None  # why, until it is approved again or merged
    reviewed_commit: str | None = None  # the last that the person reviewed or approved
    queue_rank: int | None = None  # until it begins; the lowest starts first
    model: str | None = None  # this and the next three are its conversation's
    effort: str | None = None
    cost: float | None = None
    cost_is_partial: bool = False
    preview_url: str | None = None  # while "Try it" runs
    turns: list[int] = []  # those whose changes are recorded, to be read or rewound to
    undoes: Phrase | None = None  # the rewind or discard that `undo` would take back
    actions: list[str] = []  # what its state allows the person, named as the `task` and `pr` subcommands
    next_action: str | None = None  # the one of them that would move it on

    @property
    def has_changes(self) -> bool:
        return shows_changes(self.evidence)

    @property
    def is_judged_not_ready(self) -> bool:
        return any(each and not each.ready for each in (self.verdict, self.review))

    @property
    def has_holding_finding(self) -> bool:
        return any(finding.holds for finding in self.findings)


def standing(task: Task) -> list[str]:
    """Where the decision on a task stands, in a few words each, for a model."""
    opinions = {"coordinator": task.verdict, "reviewer": task.review}
    parts = [f"{who}: {'ready' if each.ready else 'not ready'}" for who, each in opinions.items() if each]
    if task.reviewer:
        parts.append("being reviewed")
    if task.approved:
        parts.append("approved")
    return parts


class TryOutput(Model):
    text: str  # with the terminal's escapes
    version: int
    running: bool
