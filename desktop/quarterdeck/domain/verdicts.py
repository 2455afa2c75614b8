"""What a model thinks of a task's work. Unlike a finding it is an opinion, and it is about one commit."""

from quarterdeck.domain.base import Model
from quarterdeck.domain.diffs import LineComment


class Verdict(Model):
    """Whether the commit is ready to land, and why."""

    ready: bool
    text: str
    commit: str


class Review(Verdict):
    """A second reader's verdict."""

    agent: str
    task: str  # the reviewer's own
    comments: list[LineComment] = []


class ReviewRequest(Model):
    """The latest review that the project's `review` setting asked for."""

    commit: str
    task: str  # the reviewer's own
    is_open: bool = True
