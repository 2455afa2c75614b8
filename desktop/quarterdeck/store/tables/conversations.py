"""Conversations, the messages sent to them, their transcripts and their requests."""

from typing import Literal

from sqlalchemy import Index, String, text
from sqlmodel import Field

from quarterdeck.domain.agents import SessionOption, SlashCommand
from quarterdeck.domain.base import Phrase
from quarterdeck.domain.conversations import Context, Guards, Kind, Marker, Trouble, Turn
from quarterdeck.domain.diffs import ReviewDraft
from quarterdeck.domain.entries import Attachment, WakeItem
from quarterdeck.domain.requests import Request
from quarterdeck.store.columns import Row, belongs_to, new_id, record, word


class ConversationRow(Row, table=True):
    """A conversation, its session and the state of its turn."""

    __tablename__ = "conversations"

    id: str = Field(default_factory=new_id, primary_key=True)
    project: str = belongs_to("projects")
    kind: Kind = word("chat")
    title: str = ""
    title_fixed: bool = False  # by the person or a task; no generated title replaces it
    title_unsent: bool = False  # the agent has yet to be told
    agent: str
    role: str | None = None
    prefix: str = ""  # its role's, for the first message
    assignee: str
    folder: str | None = None
    branch: str | None = None  # of the worktree that it was forked into
    fork_start: str | None = None  # the commit of all that the worktree was given, until it becomes a task
    marker: Marker | None = record(Marker)
    forked_from: str | None = None
    replaced_by: str | None = None
    follows: str | None = None
    archived: bool = False

    session: str | None = None
    introduced: bool = False  # the session has taken a prompt; before that it cannot be reopened
    recap: str | None = None  # what a new session is told of what came before it
    briefed: str = ""  # digest of the standing instructions that the session has been given
    reminder: str | None = None  # goes with its next message
    options: list[SessionOption] = record(list[SessionOption], list)
    chosen: dict[str, str | bool] = record(dict[str, str | bool], dict)
    commands: list[SlashCommand] = record(list[SlashCommand], list)
    context: Context | None = record(Context)
    guards: Guards | None = record(Guards)
    sandboxed: bool = Field(default=False, sa_column_kwargs={"server_default": "0"})
    cost: float | None = None  # the running total that the agent last reported
    # The process that reported it ended in good order, so the next one goes on from that total.
    cost_saved: bool = Field(default=False, sa_column_kwargs={"server_default": "0"})

    turn: Turn = word("idle")
    turn_start: int = 0  # the first position after the latest turn's message
    activity: Phrase | None = record(Phrase)  # the latest in this turn
    trouble: Trouble | None = record(Trouble)
    unread: bool = False
    held: bool = False
    created_at: float = 0
    changed_at: float = 0
    active_at: float = 0


# "unsent": its turn ended before the agent took it, so it goes along with the next one.
# "steering": it is offered to, or has gone into, a turn that another message began.
MessageState = Literal["queued", "sending", "steering", "unsent", "done"]
# What became of a message that was meant for the running turn.
SteeringState = Literal["wanted", "steered", "unsupported", "missed", "unconfirmed"]


class MessageRow(Row, table=True):
    """A message to an agent, from queued to done."""

    __tablename__ = "messages"
    __table_args__ = (Index("messages_by_state", "state", "conversation"),)

    seq: int | None = Field(default=None, primary_key=True)
    id: str = Field(default_factory=new_id, unique=True)
    request_id: str | None = Field(default=None, unique=True)
    conversation: str = belongs_to("conversations")
    role: Literal["user", "brief", "wake"] = word("user")
    text: str
    question: str | None = None  # the one that it answers
    attachments: list[Attachment] = record(list[Attachment], list)
    wake: list[WakeItem] = record(list[WakeItem], list)
    subject: Phrase | None = record(Phrase)
    review: ReviewDraft | None = record(ReviewDraft)
    state: MessageState = word("queued")
    steering: SteeringState | None = Field(default=None, sa_type=String)
    position: int | None = None  # in the transcript, once its turn has begun
    fork_point: str | None = None  # where the agent can fork the session as it was before this message
    stop_reason: str | None = None
    problem: Phrase | None = record(Phrase)


class EntryRow(Row, table=True):
    """Read and written in plain SQL by `store.entries`, since streaming is the hot path."""

    __tablename__ = "entries"
    __table_args__ = (
        Index("entries_by_position", "conversation", "position", unique=True),
        Index("entries_by_key", "conversation", "key", "position", sqlite_where=text("key IS NOT NULL")),
        Index("entries_unindexed", "id", sqlite_where=text("indexed = 0")),
        {"sqlite_autoincrement": True},
    )

    id: int | None = Field(default=None, primary_key=True)
    conversation: str = belongs_to("conversations", index=False)
    position: int
    role: str
    key: str | None = None  # the agent's id for the message or call
    at: float
    size: int
    spilled: int = 0  # bytes of the body that are in its file
    indexed: bool = False  # for search
    data: str  # the rest of the `Entry`, as JSON
    text: str


class RequestRow(Row, table=True):
    """Something that the person is or was asked."""

    __tablename__ = "requests"

    id: str = Field(primary_key=True)
    conversation: str = belongs_to("conversations")
    is_open: bool = Field(default=True, index=True)
    request: Request = record(Request)
    position: int


class DraftRow(Row, table=True):
    """Text that a person has typed and not sent."""

    __tablename__ = "drafts"

    account: str = Field(primary_key=True)
    place: str = Field(primary_key=True)
    text: str


class CardRow(Row, table=True):
    """A cache of `cards.conversation_view`, written with the facts that it is derived from."""

    __tablename__ = "cards"
    __table_args__ = (Index("cards_by_lane", "project", "lane", "changed_at"),)

    conversation: str = belongs_to("conversations", primary_key=True, index=False)
    project: str
    lane: str
    archived: bool
    changed_at: float
    view: str
