"""Cuts an agent's output into JSON-RPC messages, whatever else it prints."""

import json
import re
from dataclasses import dataclass
from typing import Any, Literal

from quarterdeck.domain.base import Json
from quarterdeck.domain.limits import AGENT_MESSAGE_BYTES, JSON_DEPTH
from quarterdeck.text.escapes import without_escapes

_HEAD_BYTES = 2048
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_decode = json.JSONDecoder().raw_decode


@dataclass(slots=True)
class Stray:
    """A line that is no message."""

    text: str


@dataclass(slots=True)
class Refused:
    """A message past a limit. Only its beginning is kept."""

    limit: Literal["size", "depth", "memory"]
    head: str


Frame = Json | Stray | Refused


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(JSON_DEPTH):
        children = (child for item in level for child in (item.values() if isinstance(item, dict) else item))
        level = [child for child in children if isinstance(child, dict | list)]
        if not level:
            return False
    return True


def _frame(line: str) -> Frame:
    # A colour code with no newline of its own lands in front of the next message.
    start = line.find("{")
    if start < 0 or without_escapes(line[:start]).strip("\ufeff \t\r"):
        return Stray(line)
    text = line[start:]
    try:
        message: Json = _decode(text)[0]
    except RecursionError:
        return Refused("depth", text[:_HEAD_BYTES])
    except MemoryError:  # countless small objects take many times the room of their text
        return Refused("memory", text[:_HEAD_BYTES])
    except ValueError:
        return Stray(line)
    if not isinstance(message.get("method"), str) and not ("id" in message and message.keys() & {"result", "error"}):
        return Stray(line)
    if len(text) > 2 * JSON_DEPTH and _too_deep(message):
        return Refused("depth", text[:_HEAD_BYTES])
    if "\\u" in text and _SURROGATE.search(text):  # half a pair could be neither stored nor sent on
        message = json.loads(json.dumps(message, ensure_ascii=False).encode(errors="replace"))
    return message


class Framer:
    """Holds at most `limit` bytes, however long a line is."""

    def __init__(self, limit: int = AGENT_MESSAGE_BYTES) -> None:
        self._limit = limit
        self._line = bytearray()
        self._overflowed = False

    def feed(self, data: bytes) -> list[Frame]:
        *ended, rest = data.split(b"\n")
        frames: list[Frame] = []
        for piece in ended:
            if self._line or len(piece) > self._limit:
                self._hold(piece)
                frames += self.finish()
            elif piece:
                frames.append(_frame(piece.decode(errors="replace")))
        self._hold(rest)
        return frames

    def finish(self) -> list[Frame]:
        """Ends the line in hand."""
        line = self._line.decode(errors="replace")
        overflowed = self._overflowed
        self._line = bytearray()
        self._overflowed = False
        if overflowed:
            return [Refused("size", line) if line.startswith("{") else Stray(line)]
        return [_frame(line)] if line else []

    def _hold(self, piece: bytes) -> None:
        if self._overflowed:
            return
        self._line += piece
        if len(self._line) > self._limit:
            self._line = self._line[: min(_HEAD_BYTES, self._limit)]
            self._overflowed = True
