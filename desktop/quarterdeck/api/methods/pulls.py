"""A task's pull request on the forge."""

from quarterdeck.api.contract import Command, Query, Returns
from quarterdeck.domain.pulls import PullDetails
from quarterdeck.domain.tasks import Task


class _PullCommand(Command):
    project: str
    task: str


class OpenPullRequest(_PullCommand, Returns[Task]):
    """Pushes the task's branch and opens a pull request, or adopts the one that the branch has."""

    method = "pull.open"
    after_crash = "repeat"
    title: str | None = None  # by default the task's
    body: str = ""
    draft: bool = False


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
