"""A form as the script posts it."""

import asyncio

from aiohttp import web
from pydantic import Field

from quarterdeck.api.methods.conversations import Upload
from quarterdeck.domain.base import Model
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.limits import KB

_READ_SECONDS = 300


class Submission(Model):
    """A repeat carries the same `id`, so the engine does its work once."""

    id: str = Field(min_length=1)
    fields: dict[str, list[str]] = {}
    files: list[Upload] = []

    def __getitem__(self, name: str) -> str:
        """The field's last value, or nothing."""
        return (self.fields.get(name) or [""])[-1]


async def read_submission(request: web.Request, limit: int) -> Submission:
    """One that says it is too large is refused unread."""
    too_large = KnownError("web.TOO_LARGE", limit=limit // KB)
    if (request.content_length or 0) > limit:
        raise too_large
    if request.content_type != "application/json":  # no plain form on another site can send this type
        raise KnownError("web.BAD_REQUEST")
    try:
        body = await asyncio.wait_for(request.clone(client_max_size=limit).read(), _READ_SECONDS)
    except web.HTTPRequestEntityTooLarge:
        raise too_large from None
    except TimeoutError:
        raise web.HTTPRequestTimeout from None
    return Submission.model_validate_json(body)
