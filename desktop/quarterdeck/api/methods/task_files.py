"""A task's files, going back in its work, and Try it's terminal."""

from quarterdeck.api.contract import Command, Query, Returns
from quarterdeck.domain.diffs import TaskFile
from quarterdeck.domain.tasks import Task, TryOutput


class ListTaskFiles(Query, Returns[list[str]]):
    """The path of every file that the task has, changed or not."""

    method = "task.files"
    project: str
    task: str


class ReadTaskFile(Query, Returns[TaskFile]):
    """A text file as the task has it, with the worktree's uncommitted edits. Ignored files are not among them."""

    method = "task.file"
    project: str
    task: str
    path: str  # from the repository's root


class ReadConversationFile(Query, Returns[TaskFile]):
    """For the person alone: a text file in the folder where a conversation's agent works."""

    method = "conversation.file"
    conversation: str
    path: str  # absolute, or its last parts


class RewindTask(Command, Returns[Task]):
    """Puts the task's files back to the end of a turn, and checks them again. The conversation stays."""

    method = "task.rewind"
    project: str
    task: str
    turn: int  # counted from 1


class DiscardFile(Command, Returns[Task]):
    """Drops one file's changes, and checks the rest again."""

    method = "task.discard"
    project: str
    task: str
    path: str


class UndoGoingBack(Command, Returns[Task]):
    """Takes back the latest rewind or discard since the task's last turn."""

    method = "task.undo"
    project: str
    task: str


class MakeTask(Command, Returns[Task]):
    """Makes a task of a fork that has its own worktree."""

    method = "conversation.make_task"
    after_crash = "repeat"
    conversation: str


class ReadTryOutput(Query, Returns[TryOutput]):
    """The end of what Try it printed. If `seen` is its `version`, the answer waits up to 20 seconds for more."""

    method = "task.try_output"
    project: str
    task: str
    seen: int | None = None


class SendTryInput(Command, Returns[None]):
    """Types a line into the running `run` command."""

    method = "task.try_input"
    project: str
    task: str
    text: str
