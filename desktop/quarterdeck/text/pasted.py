"""Reads paths and names as people paste them."""

from pathlib import Path

_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’"}


def unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and _QUOTES.get(text[0]) == text[-1] else text


def pasted_path(text: str) -> Path:
    """A path that may come with quotes, `~`, surrounding space or a trailing slash."""
    path = Path(unquoted(text))
    try:
        return path.expanduser()
    except RuntimeError:  # `~name` of nobody is an ordinary file name
        return path
