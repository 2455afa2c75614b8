"""One request of a paired device."""

from dataclasses import dataclass, field
from typing import Any, TypeVar

from aiohttp import web

from quarterdeck.api.contract import Returns
from quarterdeck.api.methods.conversations import GetConversation
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.web import Device
from quarterdeck.web.link import Link
from quarterdeck.web.rendering import language_of, render

R = TypeVar("R")


@dataclass(frozen=True)
class Visit:
    """What a page, a part or an action works with."""

    link: Link
    request: web.Request
    device: Device
    remembered: dict[str, Any] = field(default_factory=dict)  # from one drawing of an open page to the next

    async def call(self, call: Returns[R]) -> R:
        return await self.link.call(call)

    async def conversation(self) -> Conversation:
        return await self.call(GetConversation(conversation=self.request.match_info["conversation"]))

    def number(self, name: str, default: int = 0) -> int:
        """From the query."""
        return as_number(self.request.query.get(name, str(default)))

    def render(self, template: str, /, **context: object) -> str:
        return render(template, language_of(self.request), **context)


def as_number(text: str) -> int:
    if not text.isdecimal() or len(text) > 12:
        raise KnownError("web.BAD_REQUEST")
    return int(text)
