"""Conversations and their transcripts."""

from quarterdeck.api.contract import Command, Query, Returns
from quarterdeck.domain.agents import SlashCommand
from quarterdeck.domain.base import Model
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.entries import Entry


class Upload(Model):
    name: str
    media_type: str
    data: str  # base64


class Sent(Model):
    conversation: str
    message: str
    # With `now`: "steered" into the running turn; "starting", so it goes in once that turn has begun; or queued, as
    # "unsupported" by the agent or for the "next_turn" because none was running any more.
    delivery: str | None = None


class TurnResult(Model):
    stop_reason: str
    answer: str


class Page(Model):
    total: int
    entries: list[Entry]


class Body(Model):
    text: str
    size: int


class NewConversation(Command, Returns[Conversation]):
    """An ordinary conversation in the person's checkout. The agent starts with the first message."""

    method = "conversation.new"
    after_crash = "answer"
    project: str
    agent: str | None = None
    role: str | None = None
    model: str | None = None  # its id, or the name that the agent shows
    effort: str | None = None


class ListConversations(Query, Returns[list[Conversation]]):
    """The latest first."""

    method = "conversation.list"
    project: str | None = None
    archived: bool | None = False  # None for both
    offset: int = 0
    limit: int | None = None


class GetConversation(Query, Returns[Conversation]):
    """One conversation, by its id or a unique start of it."""

    method = "conversation.get"
    conversation: str


class ReadEntries(Query, Returns[Page]):
    """Up to `limit` entries from position `start`, or the last ones. A page of large entries may hold fewer."""

    method = "conversation.entries"
    conversation: str
    start: int | None = None
    limit: int = 100


class ReadBody(Query, Returns[Body]):
    """Part of an entry's whole body, counted in characters."""

    method = "conversation.body"
    conversation: str
    position: int
    offset: int = 0
    limit: int = 1_000_000


class ReadAttachment(Query, Returns[str]):
    """An attachment's bytes, as base64."""

    method = "conversation.attachment"
    conversation: str
    attachment: str


class Send(Command, Returns[Sent]):
    """Queues a message. It is on disk when this returns, and is sent when the agent is free."""

    method = "conversation.send"
    after_crash = "repeat"
    conversation: str
    text: str
    files: list[Upload] = []
    now: bool = False  # into the running turn; the result's `delivery` says whether it went there


class WaitForTurn(Query, Returns[TurnResult]):
    """Returns when the turn that carries `message` has ended, and fails if that turn did."""

    method = "conversation.wait"
    message: str


class Unqueue(Command, Returns[str]):
    """Takes back a message that has not been sent yet, and returns its text."""

    method = "conversation.unqueue"
    after_crash = "answer"
    message: str


class Stop(Command, Returns[Conversation]):
    """Cancels the turn, and ends the agent's process if it does not stop. Queued messages and wakes are held."""

    method = "conversation.stop"
    after_crash = "answer"
    conversation: str


class Resume(Command, Returns[Conversation]):
    """Goes on after a failure, an interruption, a limit or Stop."""

    method = "conversation.resume"
    after_crash = "answer"
    conversation: str


class ResumeInterrupted(Command, Returns[list[Conversation]]):
    """Resumes every interrupted conversation of one project, or of all."""

    method = "conversation.resume_all"
    project: str | None = None


class MarkSeen(Command, Returns[None]):
    """The person has seen the output."""

    method = "conversation.seen"
    after_crash = "repeat"
    conversation: str


class Rename(Command, Returns[Conversation]):
    """Sets the person's title, which no generated one replaces."""

    method = "conversation.rename"
    after_crash = "repeat"
    conversation: str
    title: str


class Assign(Command, Returns[Conversation]):
    """Changes whose "Mine" it is in."""

    method = "conversation.assign"
    after_crash = "repeat"
    conversation: str
    assignee: str


class Fork(Command, Returns[Conversation]):
    """A side chat in the same folder, or in a new worktree. With `summary`, the agent need not be able to fork."""

    method = "conversation.fork"
    conversation: str
    worktree: bool = False
    summary: bool = False


class EditNeedsSummary(Query, Returns[bool]):
    """Whether the agent cannot go back to this message, so that an edit of it must set `summary`."""

    method = "conversation.edit_needs_summary"
    conversation: str
    position: int


class EditMessage(Command, Returns[Sent]):
    """Resends from an earlier message in a new conversation. The old branch stays, with `replaced_by` set."""

    method = "conversation.edit"
    after_crash = "repeat"
    conversation: str
    position: int
    text: str
    summary: bool = False


class Archive(Command, Returns[Conversation]):
    """Archives a conversation, or brings it back."""

    method = "conversation.archive"
    after_crash = "repeat"
    conversation: str
    archived: bool = True


class Delete(Command, Returns[None]):
    """Deletes a conversation and its transcript."""

    method = "conversation.delete"
    after_crash = "repeat"
    conversation: str


class Export(Query, Returns[str]):
    """The whole transcript as Markdown."""

    method = "conversation.export"
    conversation: str


class SetOption(Command, Returns[Conversation]):
    """Chooses a mode, a model or another of the session's options."""

    method = "conversation.set_option"
    after_crash = "repeat"
    conversation: str
    option: str
    value: str | bool


class ListCommands(Query, Returns[list[SlashCommand]]):
    """The agent's slash commands, as last reported."""

    method = "conversation.commands"
    conversation: str


class FindFiles(Query, Returns[list[str]]):
    """Relative paths for an `@` mention, from the conversation's folder or else the project's."""

    method = "conversation.files"
    project: str
    conversation: str | None = None
    text: str = ""


class GetDraft(Query, Returns[str]):
    """The caller's unsent text. `place` is a conversation's id, or a project's for its start page.

    At `ID/review` is the unsent review of that conversation's task, as the JSON `{comments, summary}`.
    """

    method = "draft.get"
    place: str


class SaveDraft(Command, Returns[None]):
    """Keeps unsent text across restarts."""

    method = "draft.save"
    after_crash = "repeat"
    place: str
    text: str
