"""Long answers, a page at a time."""

from pydantic import Field

from quarterdeck.domain.fences import fenced
from quarterdeck.server.tools.registry import Arguments


class Page(Arguments):
    page: int = Field(1, ge=1, le=1_000_000)


def paged(source: str, text: str, page: int, size: int = 16_000) -> str:
    """It says whether there is more, so that a model neither asks again nor stops short."""
    pages = max(1, -(-len(text) // size))
    part = text[(page - 1) * size : page * size]
    more = f"Page {page + 1} goes on from here." if page < pages else "There is no more."
    return f"Page {page} of {pages}.\n{fenced(source, part, size)}\n{more}"
