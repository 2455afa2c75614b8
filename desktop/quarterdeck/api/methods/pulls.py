"""A task's pull request on the forge."""

from quarterdeck.api.contract import Command, Query, Returns
from quarterdeck.domain.pulls import PullDetails, PullText
from quarterdeck.domain.tasks import Task


class _PullCommand(Command):
    project: str
    task: str


class OpenPullRequest(_PullCommand, Returns[Task]):
    """Pushes the task's change and opens a pull request, or adopts the one that the branch has."""

    method = "pull.open"
    after_crash = "repeat"
    title: str | None = None  # by default, these two are as `pull.text` gives them
    body: str | None = None
    draft: bool = False


class GetPullText(Query, Returns[PullText]):
    """A title and a description for a new pull request, from the commit message, the template and the findings."""

    method = "pull.text"
    project: str
    task: str


class PushTask(_PullCommand, Returns[Task]):
    """Pushes the task's new commits to its pull request."""

    method = "pull.push"
    after_crash = "repeat"


class RefreshPullRequest(_PullCommand, Returns[Task]):
    """Asks the forge now."""

    method = "pull.refresh"
    after_crash = "repeat"


class SendPullFeedback(_PullCommand, Returns[Task]):
    """Sends the worker the failed CI runs and the comments that it has not been given."""

    method = "pull.send"


class GetPullDetails(Query, Returns[PullDetails]):
    """CI runs and comments, as the forge last gave them."""

    method = "pull.details"
    project: str
    task: str
