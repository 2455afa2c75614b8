"""Where features plug into turns, so that the core needs to know none of them."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Protocol

from quarterdeck.domain.conversations import Kind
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
    # Before a project is forgotten. A KnownError refuses the removal.
    removing_project: list[Callable[[ProjectRow], Awaitable[None]]] = field(default_factory=list)
