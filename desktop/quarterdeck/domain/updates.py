"""What an agent reports, after the wire has been translated. Plain dataclasses: these are on the hot path."""

from dataclasses import dataclass, field
from typing import Literal

from quarterdeck.domain.agents import SessionOption, SlashCommand
from quarterdeck.domain.base import Json, Phrase
from quarterdeck.domain.entries import FileEdit, PlanStep, ToolStatus
from quarterdeck.domain.requests import Option, RequestedEdit


@dataclass(slots=True)
class Text:
    role: Literal["agent", "thought", "user"]  # "user" only in the history of an imported session
    text: str
    message_id: str | None = None
    replace: bool = False  # the whole message, not a further chunk


@dataclass(slots=True)
class ToolUpdate:
    """Starts or changes a call. `None` leaves a field as it was."""

    id: str
    title: str | None = None
    kind: str | None = None
    status: ToolStatus | None = None
    input: str | None = None
    paths: list[str] | None = None
    edits: list[FileEdit] | None = None
    output: str | None = None
    more_output: str | None = None


@dataclass(slots=True)
class PlanUpdate:
    steps: list[PlanStep]


@dataclass(slots=True)
class TitleUpdate:
    title: str


@dataclass(slots=True)
class OptionsUpdate:
    options: list[SessionOption]  # all of them


@dataclass(slots=True)
class CommandsUpdate:
    commands: list[SlashCommand]


@dataclass(slots=True)
class UsageUpdate:
    context_used: int
    context_size: int
    cost: float | None = None  # the session's running total, as the agent reports it
    currency: str | None = None
    inherited: bool = False  # the first total of a process that took the session over, so it holds earlier turns


@dataclass(slots=True)
class BackgroundUpdate:
    """Work that goes on outside a turn began or ended."""

    busy: bool


@dataclass(slots=True)
class ForkPoint:
    """Forking at `id` gives the session as it was before the running turn, or the one just replayed. Few agents say."""

    id: str


@dataclass(slots=True)
class Notice:
    """A remark for the person that is no part of the agent's answer."""

    phrase: Phrase


Update = (
    Text
    | ToolUpdate
    | PlanUpdate
    | TitleUpdate
    | OptionsUpdate
    | CommandsUpdate
    | UsageUpdate
    | BackgroundUpdate
    | ForkPoint
    | Notice
)


@dataclass(slots=True)
class PermissionAsk:
    """A permission request, joined with what earlier updates said of the same call."""

    call_id: str
    title: str
    kind: str
    options: list[Option]
    details: str = ""
    command: str | None = None  # the shell command line, when the call is one
    paths: list[str] = field(default_factory=list)
    protected: bool = False  # it changes a file that decides what an agent runs unasked
    edits: list[RequestedEdit] = field(default_factory=list)
    own_tool: bool = False  # a call to our MCP server, told by fields that the model cannot choose


@dataclass(slots=True)
class FormAsk:
    message: str
    schema: Json | None = None
    url: str | None = None


@dataclass(slots=True)
class TurnEnd:
    stop_reason: str  # ACP's: end_turn, max_tokens, max_turn_requests, refusal, cancelled
    tokens: int | None = None  # spent in this turn; None when the agent does not say
