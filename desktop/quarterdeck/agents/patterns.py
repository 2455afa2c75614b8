"""Looks into a message whose shape cannot be relied on."""

import re
from collections.abc import Iterable
from typing import Any

from quarterdeck.domain.base import Json

# Dotted paths into a message, each with a regular expression that the value there must match whole.
Pattern = dict[str, str]


def dig(value: Any, path: str) -> Any:
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def matches(patterns: Iterable[Pattern], message: Json) -> bool:
    def holds(path: str, expression: str) -> bool:
        value = dig(message, path)
        return value is not None and re.fullmatch(expression, str(value), re.DOTALL | re.IGNORECASE) is not None

    return any(all(holds(*pair) for pair in pattern.items()) for pattern in patterns)


def merged(under: Json, over: Json) -> Json:
    """Tables are joined at every depth. Any other value of `over` wins."""
    joined = dict(under)
    for key, value in over.items():
        are_tables = isinstance(value, dict) and isinstance(under.get(key), dict)
        joined[key] = merged(under[key], value) if are_tables else value
    return joined
