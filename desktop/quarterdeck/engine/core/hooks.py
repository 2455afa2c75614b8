"""Where features plug into turns, so that the core needs to know none of them."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Protocol

from quarterdeck.domain.callers import Caller
from quarterdeck.domain.conversations import Kind
from quarterdeck.domain.requests import Request
from quarterdeck.engine.core.turn_policy import Outcome, TurnPolicy
from quarterdeck.store.tables.conversations import ConversationRow
from quarterdeck.store.tables.projects import ProjectRow
from quarterdeck.store.transaction import Tx


class ToolEndpoint(Protocol):
    """Serves our MCP tools to agents."""

    async def url(self) -> str: ...


@dataclass
class Hooks:
    """The callbacks that features register with the core."""

    policies: dict[Kind, TurnPolicy] = field(default_factory=dict)
    # Further text for a session's first message, given that message: project memory, for one.
    briefing: list[Callable[[ConversationRow, str], Awaitable[str]]] = field(default_factory=list)
    # Inside the transaction that ends a turn.
    turn_ended: list[Callable[[Tx, ConversationRow, Outcome], None]] = field(default_factory=list)
    # The person chose one of a question's options, named by its id. A hook may close the request itself.
    choosing: list[Callable[[Caller, Request, str], Awaitable[None]]] = field(default_factory=list)
    # Before a project is forgotten. A KnownError refuses the removal.
    removing_project: list[Callable[[ProjectRow], Awaitable[None]]] = field(default_factory=list)
