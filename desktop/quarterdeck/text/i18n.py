"""Whole sentences under stable keys.

The key `board.empty` is the entry `empty` of `locales/<language>/board.json`. One file an area, read on first
use, keeps a command's start quick. An entry is a string, or `{"one": …, "other": …}` chosen by `count`.
"""

import json
import os
from collections.abc import Mapping
from functools import cache

from quarterdeck.text.assets import asset

LANGUAGES = ("en", "zh_CN")

_language: str | None = None


def system_language() -> str:
    """The language that the environment asks for, in gettext's order of precedence."""
    for name in ("QUARTERDECK_LANG", "LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        if value := os.environ.get(name):
            return "zh_CN" if value.lower().startswith("zh") else "en"
    return "en"


def language() -> str:
    return _language or system_language()


def set_language(name: str | None) -> None:
    """`None` follows the system."""
    global _language
    _language = name


@cache
def _area(language: str, area: str) -> dict[str, str | dict[str, str]]:
    path = asset(f"locales/{language}/{area}.json")
    if not area.isidentifier() or not path.is_file():
        return {}
    entries: dict[str, str | dict[str, str]] = json.loads(path.read_text(encoding="utf-8"))
    return entries


def translate(key: str, params: Mapping[str, object], *, into: str | None = None, fallback: str | None = None) -> str:
    """`fallback` serves keys from an engine of another release; without it an unknown key is our bug."""
    area, _, name = key.partition(".")
    entry = _area(into or language(), area).get(name) or _area("en", area).get(name)
    try:
        if entry is None:
            raise KeyError(key)
        if isinstance(entry, dict):
            entry = entry["one"] if params["count"] == 1 and "one" in entry else entry["other"]
        return entry.format_map(params)
    except KeyError:
        if fallback is None:
            raise
        return fallback


def tr(key: str, /, **params: object) -> str:
    return translate(key, params)


class Tr:
    """`tr`, put off until the text is shown."""

    def __init__(self, key: str, /, **params: object) -> None:
        self.key = key
        self.params = params

    def __str__(self) -> str:
        return translate(self.key, self.params)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tr) and (self.key, self.params) == (other.key, other.params)

    def __hash__(self) -> int:
        return hash(self.key)


def tr_value(prefix: str, value: str, /, **params: object) -> str:
    """The words for a state or kind that the engine sent. One that a later release added shows as it was sent."""
    return translate(prefix + value, params, fallback=value.replace("_", " "))


class TrValue(Tr):
    """`tr_value`, put off until the text is shown."""

    def __init__(self, prefix: str, value: str, /, **params: object) -> None:
        super().__init__(prefix + value, **params)
        self._prefix = prefix
        self._value = value

    def __str__(self) -> str:
        return tr_value(self._prefix, self._value, **self.params)
