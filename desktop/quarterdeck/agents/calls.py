"""Requests to an agent, with a refusal or an unreadable answer raised as a KnownError."""

from collections.abc import Iterator
from contextlib import contextmanager

from quarterdeck.agents.failures import Refusal
from quarterdeck.agents.link import MALFORMED, Link
from quarterdeck.domain.base import Json
from quarterdeck.domain.errors import KnownError

_REQUEST_SECONDS = 120


async def call(link: Link, method: str, params: Json, *, seconds: float = _REQUEST_SECONDS) -> Json:
    with explaining(link):
        return await link.request(method, params, seconds=seconds)


@contextmanager
def explaining(link: Link) -> Iterator[None]:
    agent = link.launch.name
    try:
        yield
    except Refusal as refusal:
        cause = link.secrets.mask_text(refusal.cause)
        until = link.translator.limit_ends
        raise refusal.explain(link.translator.quirks, agent=agent, cause=cause, until=until) from None
    except MALFORMED as error:
        raise KnownError("agents.ANSWER_UNREADABLE", agent=agent, cause=repr(error)[:300]) from error
