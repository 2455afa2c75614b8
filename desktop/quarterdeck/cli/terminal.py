"""Text for a terminal: harmless, coloured where it may be, and in columns that hold for Chinese."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from quarterdeck.text.i18n import tr, translate

Cell = str | tuple[str, str]  # text, or text and a style

_STYLES = {"bold": "1", "muted": "2", "failed": "31", "good": "32", "waiting": "33", "accent": "34", "code": "36"}
_REORDERING = "\u202a-\u202e\u2066-\u2069"
_UNSAFE = re.compile(f"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f{_REORDERING}]|\r(?!\n)")
_UNSAFE_IN_JSON = re.compile(f"[\x7f-\x9f{_REORDERING}\u2028\u2029]")  # `json` escapes the other controls
_NARROWEST = 12


def harmless(value: Any) -> Any:
    """Spells out the control characters of every string in `value`, so that no text can drive the terminal."""
    if isinstance(value, str):
        return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], value)
    if isinstance(value, list):
        return [harmless(each) for each in value]
    if isinstance(value, dict):
        return {harmless(key): harmless(each) for key, each in value.items()}
    return value


def as_json(value: object) -> str:
    return _UNSAFE_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False))


def styled(text: str, style: str) -> str:
    coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if coloured and text and style else text


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return max(wcswidth(text), 0)


def columns() -> int | None:
    """None when the output is not a terminal, and so must not be cut."""
    try:
        return os.get_terminal_size(sys.stdout.fileno()).columns or None
    except (OSError, ValueError):
        return None


def elide(text: str, room: int) -> str:
    if width(text) <= room:
        return text
    text = text[:room]
    while text and width(text) > room - 1:
        text = text[:-1]
    return text + "…"


def table(rows: Iterable[Sequence[Cell]], *, header: str | None = None, indent: int = 0, whole: int = 1) -> str:
    """`header` holds the column names, parted by `|`. The first `whole` columns are never cut to fit the terminal."""
    named: list[Sequence[Cell]] = [[(name, "muted") for name in header.split("|")]] if header else []
    pairs = [[(cell, "") if isinstance(cell, str) else cell for cell in row] for row in [*named, *rows]]
    cells = [[(" ".join(text.split()), style) for text, style in row] for row in pairs]
    widths = [max(width(text) for text, _ in column) for column in zip(*cells, strict=True)]
    if room := columns():
        excess = indent + sum(each + 2 for each in widths if each) - 2 - room
        while excess > 0 and (widest := max(widths[whole:], default=0)) > _NARROWEST:
            widths[widths.index(widest, whole)] -= 1
            excess -= 1

    def fitted(text: str, style: str, room: int) -> str:
        text = elide(text, room)
        return styled(text, style) + " " * (room - width(text))

    lines = ("  ".join(fitted(*cell, room) for cell, room in zip(row, widths, strict=True) if room) for row in cells)
    return "\n".join((" " * indent + line).rstrip() for line in lines)


def fields(pairs: Iterable[tuple[str, object]]) -> str:
    """Names and values, without the empty ones."""
    shown = [(name, str(value)) for name, value in pairs if value not in (None, "")]
    room = max((width(name) for name, _ in shown), default=0)
    hanging = "\n" + " " * (room + 4)
    return "\n".join(
        f"  {styled(name, 'muted')}{' ' * (room - width(name))}  {hanging.join(value.splitlines())}"
        for name, value in shown
    )


def indented(text: str, by: int = 2) -> str:
    return "\n".join(" " * by + line if line else "" for line in text.split("\n"))


def blocks(*parts: str | None) -> str:
    return "\n\n".join(filter(None, parts))


def phrase(sentence: Mapping[str, Any] | None) -> str:
    """One of the engine's own sentences, in our language."""
    return translate(sentence["key"], sentence["params"], fallback=sentence["key"]) if sentence else ""


def said(key: str) -> Callable[[Any], str]:
    """Shows a value as one sentence, whose placeholders are the value's fields."""
    return lambda value: translate(key, value)


def yes_no(value: object) -> str:
    return tr("cli.yes") if value else tr("cli.no")


def when(moment: float) -> str:
    import time

    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment)) if moment else ""


def progress(signal: Mapping[str, Any] | None) -> None:
    """Rewrites one line of standard error; None clears it."""
    text = ""
    if signal:
        share = "" if signal["fraction"] is None else f" {signal['fraction']:.0%}"
        text = elide(" ".join(harmless(phrase(signal["step"])).split()) + share, (columns() or 80) - 1)
    print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)
