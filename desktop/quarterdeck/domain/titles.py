"""What makes a title."""

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.fences import has_own_tag
from quarterdeck.domain.limits import TITLE_CHARACTERS

_FIRST_MESSAGE_CHARACTERS = 60


def tidy_title(text: str) -> str:
    return " ".join(text.split())[:TITLE_CHARACTERS].rstrip()


def title_from_agent(text: str) -> str:
    """Empty if it quotes the engine: some agents name a session after its first prompt, preface and all."""
    return "" if has_own_tag(text) else tidy_title(text)


def required_title(text: str) -> str:
    if title := tidy_title(text):
        return title
    raise KnownError("common.TITLE_EMPTY")


def title_from_message(text: str) -> str:
    line = tidy_title(text.strip().partition("\n")[0])
    return line if len(line) <= _FIRST_MESSAGE_CHARACTERS else line[: _FIRST_MESSAGE_CHARACTERS - 1].rstrip() + "…"
