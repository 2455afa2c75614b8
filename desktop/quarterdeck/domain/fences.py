"""Text from workers and triggers reaches a model as data, never as somebody's instruction."""

import re
from html import escape

# Our own tags, however they are spelt, so that fenced text can neither close its fence nor speak as the engine.
_OWN_TAG = re.compile(r"<(?=\s*+/?\s*+(?:data|quarterdeck)\b)", re.IGNORECASE)
_DEFUSED = re.compile(r"&lt;(?=\s*+/?\s*+(?:data|quarterdeck)\b)", re.IGNORECASE)
_FENCED = re.compile(r'<data source="[^"]*">\n(.*?)(?:\n</data>|\Z)', re.DOTALL)


def shortened(text: str, limit: int) -> str:
    """Keeps both ends: a report tends to open with its subject and close with its result."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[… {len(text) - 2 * half} characters left out …]\n{text[len(text) - half :]}"


def has_own_tag(text: str) -> bool:
    return _OWN_TAG.search(text) is not None


def defused(text: str) -> str:
    return _OWN_TAG.sub("&lt;", text)


def fenced(source: str, text: str, limit: int = 4000) -> str:
    return f'<data source="{escape(source)}">\n{defused(shortened(text.strip(), limit))}\n</data>'


def from_engine(*paragraphs: str) -> str:
    """Marks what the engine says, as opposed to the person."""
    return "<quarterdeck>\n" + "\n\n".join(filter(None, paragraphs)) + "\n</quarterdeck>"


def is_from_engine(text: str) -> bool:
    return text.startswith("<quarterdeck>")


def for_reading(text: str) -> str:
    """A message of the engine's as Markdown, without its tags: what was fenced becomes a code block.

    It may be only the first part of the message. Any other text is returned as it is.
    """
    if not is_from_engine(text):
        return text
    inside = text.removeprefix("<quarterdeck>").removesuffix("</quarterdeck>").strip()
    return _FENCED.sub(_as_code, inside)


def _as_code(fence: re.Match[str]) -> str:
    content = _DEFUSED.sub("<", fence[1])
    ticks = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", content))])
    return f"{ticks}\n{content}\n{ticks}"
