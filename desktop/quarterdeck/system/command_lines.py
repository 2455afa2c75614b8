"""A command as one line, in the way that this system's shell reads it: `sh`, or `cmd` on Windows."""

import re
import shlex
import sys
from collections.abc import Iterable

_PLAIN = re.compile(r"[\w@+=:./\\-]+")
_WORD = re.compile(r'(?:\\[\\"]|"(?:\\.|[^"\\])*"|[^\s"])+|"')
_BEFORE_QUOTE = re.compile(r'(\\*)"')


def join_command(words: Iterable[str]) -> str:
    if sys.platform != "win32":
        return shlex.join(words)
    return " ".join(word if _PLAIN.fullmatch(word) else _quoted(word) for word in words)


def split_line(line: str) -> list[str]:
    """Raises ValueError at a quote that is never closed."""
    if sys.platform != "win32":
        return shlex.split(line)
    words = _WORD.findall(line)
    if '"' in words:
        raise ValueError("No closing quotation")
    return [_BEFORE_QUOTE.sub(_unescaped, word) for word in words]


# On Windows a backslash escapes only a quote, or a backslash that leads up to one.
def _quoted(word: str) -> str:
    escaped = _BEFORE_QUOTE.sub(r'\1\1\\"', word)
    return '"' + re.sub(r"(\\+)\Z", r"\1\1", escaped) + '"'


def _unescaped(quote: re.Match[str]) -> str:
    pairs, odd = divmod(len(quote[1]), 2)
    return "\\" * pairs + '"' * odd
