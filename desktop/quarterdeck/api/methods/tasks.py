"""Tasks, their review and their merge."""

from typing import Literal

from pydantic import NonNegativeInt

from quarterdeck.api.contract import Command, Query, Returns
from quarterdeck.domain.approvals import Decisions, SeenTask
from quarterdeck.domain.base import Model
from quarterdeck.domain.diffs import Diff, LineComment
from quarterdeck.domain.tasks import Task, TaskSpec


class _TaskQuery(Query):
    project: str
    task: str


class _TaskCommand(Command):
    project: str
    task: str


class TaskDetails(Model):
    brief: str
    base: str
    commits: list[str] = []  # "<short hash> <subject>"
    ports: list[int] = []
    disk_bytes: int | None = None


class Suggestions(Model):
    setup: str | None = None
    check: str | None = None
    run: str | None = None


class StartTask(Command, Returns[Task]):
    """Queues a task."""

    method = "task.start"
    after_crash = "repeat"
    open_to_programs = True
    project: str
    spec: TaskSpec


class ListTasks(Query, Returns[list[Task]]):
    """A project's tasks, by number."""

    method = "task.list"
    project: str


class GetTask(_TaskQuery, Returns[Task]):
    """One task."""

    method = "task.get"


class GetTaskDetails(_TaskQuery, Returns[TaskDetails]):
    """What is too long or too costly for a card."""

    method = "task.details"


class GetDiff(_TaskCommand, Returns[Diff]):
    """The task's changes against its base, since the person's last review, or in one turn.

    It commits nothing. Anyone may call it, and a repeat reads afresh.
    """

    method = "task.diff"
    open_to_agents = True
    keeps_receipt = False
    after_crash = "repeat"
    since_review: bool = False
    turn: int | None = None  # one of `Task.turns`
    context: NonNegativeInt = 3  # unchanged lines around each change
    paths: list[str] = []  # only these; a renamed file needs both its names


class ReadLog(_TaskQuery, Returns[str]):
    """The end of a command's output."""

    method = "task.log"
    log: Literal["setup", "check", "merge", "run"] = "check"


class MergeTask(_TaskCommand, Returns[Task]):
    """Returns once the task has landed, or fails."""

    method = "task.merge"
    after_crash = "repeat"
    commit: str | None = None  # the one that the person reviewed; refused if the task has moved on
    message: str | None = None  # the commit message, in place of `Task.commit_message`
    anyway: bool = False  # land although the check or a hook fails; the task's warnings then say so


class ApproveTasks(Command, Returns[Decisions]):
    """Puts tasks in line to land, and returns at once. With `ready`, also every finished task that nothing holds.

    A task that is refused does not keep the others from being approved.
    """

    method = "task.approve"
    after_crash = "answer"
    project: str
    tasks: list[SeenTask] = []
    ready: bool = False


class UnapproveTasks(Command, Returns[Decisions]):
    """Takes tasks out of the line."""

    method = "task.unapprove"
    after_crash = "answer"
    project: str
    tasks: list[str]


class RevertTask(_TaskCommand, Returns[Task]):
    """Undoes a merge with a new commit."""

    method = "task.revert"
    after_crash = "repeat"


class AcceptTask(_TaskCommand, Returns[Task]):
    """Closes a finished task without merging it."""

    method = "task.accept"
    after_crash = "answer"


class MoveTask(_TaskCommand, Returns[Task]):
    """Moves a task that has not begun to the front of the queue, before another, or to its end."""

    method = "task.move"
    after_crash = "repeat"
    before: str | None = None
    last: bool = False


class CancelTask(_TaskCommand, Returns[Task]):
    """Stops a task. Its work stays on its branch."""

    method = "task.cancel"
    after_crash = "answer"


class ResumeTask(_TaskCommand, Returns[Task]):
    """Goes on in the same worktree, with another agent if one is named."""

    method = "task.resume"
    after_crash = "answer"
    agent: str | None = None


class ArchiveTask(_TaskCommand, Returns[Task]):
    """Saves everything to a ref and removes the worktree, or undoes that."""

    method = "task.archive"
    after_crash = "repeat"
    archived: bool = True
    discard_ignored: bool = False  # go on although ignored files would be lost


class RecheckTask(_TaskCommand, Returns[Task]):
    """Commits the person's own edits in the worktree and gathers the evidence again."""

    method = "task.recheck"
    after_crash = "answer"


class MarkViewed(_TaskCommand, Returns[None]):
    """Marks a file as viewed until it changes again."""

    method = "task.viewed"
    after_crash = "repeat"
    path: str
    viewed: bool = True


class SendReview(_TaskCommand, Returns[Task]):
    """Sends line comments to the worker as one message, and notes the commit as reviewed."""

    method = "task.review"
    after_crash = "repeat"
    comments: list[LineComment] = []
    text: str = ""


class SendFindings(_TaskCommand, Returns[Task]):
    """Sends findings to the worker, with their evidence. For a conflict, the base is merged into its worktree first."""

    method = "task.send_findings"
    after_crash = "repeat"
    findings: list[str] = []  # ids or kinds; with none, all of them


class AskForReview(_TaskCommand, Returns[Task]):
    """Starts a task in which another agent reviews this one, read-only, and returns it."""

    method = "task.ask_review"
    after_crash = "repeat"
    agent: str | None = None


class PassOnReview(_TaskCommand, Returns[Task]):
    """Sends the second reader's verdict and comments to the worker."""

    method = "task.send_review"
    after_crash = "repeat"


class TryTask(_TaskCommand, Returns[Task]):
    """Starts or stops the repository's `run` command on the task's ports."""

    method = "task.try"
    after_crash = "repeat"
    running: bool = True


class SuggestCommands(Query, Returns[Suggestions]):
    """Commands guessed from a repository's files. None runs until the person sets it."""

    method = "project.suggest"
    project: str
    repository: str | None = None
