"""What the forge says about a pull request. All of its text comes from other people, so it is only ever data."""

from collections.abc import Sequence
from typing import Literal

from quarterdeck.domain.base import Model, Phrase


class Remark(Model):
    """A review, a comment on a line, or a comment in the discussion."""

    id: str  # stable, and unique within the forge
    pull: int
    author: str
    text: str
    url: str
    at: float
    path: str | None = None
    line: int | None = None
    verdict: Literal["approved", "changes_requested", "dismissed"] | None = None


class CiRun(Model):
    id: str  # stable; a run that is repeated gets a new one
    name: str
    state: Literal["pending", "passed", "failed"]
    url: str = ""
    summary: str = ""
    at: float = 0  # when it ended
    job: int | None = None  # set when its log can be read


class PullText(Model):
    """What a new pull request says."""

    title: str
    body: str


class PullDetails(Model):
    head: str = ""  # the commit that the forge has
    unpushed: bool = False  # the task has commits that the forge lacks
    runs: list[CiRun] = []
    remarks: list[Remark] = []
    sent: list[str] = []  # ids of the runs and remarks that the worker has been given
    problem: Phrase | None = None  # why the last look at the forge failed

    def unsent(self) -> tuple[list[CiRun], list[Remark]]:
        sent = set(self.sent)
        return (
            [run for run in self.runs if run.state == "failed" and run.id not in sent],
            [remark for remark in self.remarks if remark.text and remark.id not in sent],
        )


def checks_of(runs: Sequence[CiRun]) -> Literal["none", "pending", "passed", "failed"]:
    states = {run.state for run in runs}
    if "failed" in states:
        return "failed"
    if "pending" in states:
        return "pending"
    return "passed" if states else "none"


def review_of(remarks: Sequence[Remark]) -> Literal["none", "approved", "changes_requested"]:
    """Each reviewer's latest verdict counts."""
    verdicts = {remark.author: remark.verdict for remark in remarks if remark.verdict}.values()
    if "changes_requested" in verdicts:
        return "changes_requested"
    return "approved" if "approved" in verdicts else "none"
