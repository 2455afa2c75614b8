"""The transcript: what was said and done in a conversation."""

from typing import Literal

from quarterdeck.domain.base import Model, Phrase
from quarterdeck.domain.diffs import ReviewDraft
from quarterdeck.domain.requests import Request

Role = Literal[
    "user",  # the person's words
    "agent",
    "thought",
    "tool",
    "plan",
    "request",  # a permission request, form or question
    "brief",  # what the coordinator or the engine told this agent
    "wake",  # results and triggers delivered to a coordinator
    "notice",  # the engine's remark to the person
    "error",
]
ToolStatus = Literal["pending", "in_progress", "completed", "failed", "cancelled"]


class FileEdit(Model):
    path: str
    old: str | None = None
    new: str = ""
    patch: str | None = None  # set instead of `old` and `new` by agents that send a unified diff


class ToolCall(Model):
    """A tool entry's `text` is the call's output."""

    title: str = ""
    kind: str = "other"  # ACP's: read, edit, delete, move, search, execute, think, fetch, other
    status: ToolStatus = "pending"
    input: str = ""  # the command line, or the arguments as JSON
    paths: list[str] = []
    edits: list[FileEdit] = []
    permission: str = ""  # where the person was asked: "open", "allowed", "refused" or "expired"


class PlanStep(Model):
    text: str
    status: str = "pending"  # pending, in_progress, completed


class Attachment(Model):
    """The bytes travel through the API by `id`, never as a path."""

    id: str
    name: str
    media_type: str
    size: int


class WakeItem(Model):
    """One line of a wake card."""

    kind: str  # "result", "question", "trigger" and so on
    summary: Phrase
    task: str | None = None
    conversation: str | None = None
    repeated: bool = False


class Entry(Model):
    position: int  # dense from 0 within its conversation
    role: Role
    text: str = ""
    at: float = 0
    size: int = 0  # characters in the whole body; more than `len(text)` when the rest is kept in a file
    tool: ToolCall | None = None
    plan: list[PlanStep] = []
    request: Request | None = None
    phrase: Phrase | None = None  # for a notice or an error; `text` then holds its English
    details: str = ""  # such as the end of a crashed agent's stderr
    attachments: list[Attachment] = []
    wake: list[WakeItem] = []
    subject: Phrase | None = None  # what a brief is about, unless it is a task's first
    review: ReviewDraft | None = None  # the parts of a review that the person sent; `text` is how the agent got it
