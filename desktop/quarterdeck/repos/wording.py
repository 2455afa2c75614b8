"""Makes paths and URLs from git fit to show and to store."""

import os
import re
from collections.abc import Iterable

_PASSWORD_IN_URL = re.compile(r"(?<=://)[^/\s]+@")
_NAMED_AT_MOST = 12


def without_password(text: str) -> str:
    """A URL's user part may be a token, so all of it goes."""
    return _PASSWORD_IN_URL.sub("", text)


def printable(path: str) -> str:
    """A name fit for JSON and SQLite, whatever its bytes."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def name_some(paths: Iterable[str]) -> str:
    names = [printable(path) for path in paths]
    rest = len(names) - _NAMED_AT_MOST
    return ", ".join(names[:_NAMED_AT_MOST]) + (f" … (+{rest})" if rest > 0 else "")
