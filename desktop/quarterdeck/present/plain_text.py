"""Makes text from agents and programs safe to show as it is."""

import re

from quarterdeck.text.escapes import without_escapes

_SAFE_LINK = re.compile(r"(https?://[^\s/]|mailto:)", re.IGNORECASE)
_OVERWRITTEN = re.compile(r"^[^\n]*\r(?=[^\r\n])", re.MULTILINE)
# Controls, and the marks that reorder text so that it reads as something else.
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """Hides nothing: a character that would act instead of showing becomes a replacement mark."""
    return _INVISIBLE.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return " ".join(visible(text[:400]).split())


def as_terminal_shows(text: str) -> str:
    """Without colour codes, and with only the last state of a line that was redrawn."""
    text = without_escapes(text)
    return _OVERWRITTEN.sub("", text).replace("\r", "") if "\r" in text else text


def is_safe_link(url: str) -> bool:
    return _SAFE_LINK.match(url) is not None
