"""Tool calls and their terminals, which agents describe a little at a time."""

import json
import shlex
from base64 import b64decode
from codecs import IncrementalDecoder, getincrementaldecoder
from dataclasses import dataclass, field
from typing import Any, get_args

from quarterdeck.agents.patterns import dig
from quarterdeck.domain.base import Json
from quarterdeck.domain.entries import FileEdit, ToolStatus
from quarterdeck.domain.limits import INLINE_BODY_BYTES
from quarterdeck.domain.updates import ToolUpdate

_REMEMBERED = 256  # calls that an agent never finishes must not pile up
_INDENTED_CHARACTERS = 10_000
_ENDED = ("completed", "failed", "cancelled")
_STATUSES = get_args(ToolStatus)


def string(value: Any) -> str | None:
    return value if isinstance(value, str) else None


def block_text(block: Json) -> str:
    """A content block as text. What is not text is named, never fetched."""
    kind = block.get("type")
    if kind == "text":
        return string(block.get("text")) or ""
    if kind == "resource":
        return string(dig(block, "resource.text")) or f"[{dig(block, 'resource.uri')}]"
    return f"[{block.get('name') or block.get('mimeType') or kind}]"


def command_of(call: Json) -> str | None:
    command = dig(call, "rawInput.command") if call.get("kind") == "execute" else None
    return shlex.join(map(str, command)) if isinstance(command, list) else string(command)


def _as_json(value: Any) -> str:
    """Indenting is slow, and makes deeply nested data hundreds of times longer."""
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) > _INDENTED_CHARACTERS else json.dumps(value, ensure_ascii=False, indent=2)


def input_of(call: Json) -> str | None:
    raw = call.get("rawInput")
    if not raw:
        return None
    return command_of(call) or string(raw) or _as_json(raw)


def _edits(diff: Json) -> list[FileEdit]:
    if "changes" not in diff:
        return [FileEdit(path=diff["path"], old=diff.get("oldText"), new=diff.get("newText") or "")]
    paths = [change["path"] for change in diff["changes"] if "path" in change]
    patch = string(dig(diff, "patch.text")) or ""
    first, *others = patch.split("\ndiff --git ")
    parts = [first, *(f"diff --git {part}" for part in others)]
    if len(parts) != len(paths):
        parts = [patch] + [""] * len(paths)
    return [FileEdit(path=path, patch=part) for path, part in zip(paths, parts, strict=False)]


def edits_of(call: Json) -> list[FileEdit]:
    return [edit for item in call.get("content") or [] if item.get("type") == "diff" for edit in _edits(item)]


def paths_of(call: Json) -> list[str]:
    """Every path that a call names, the source of a move included."""
    diffs = [item for item in call.get("content") or [] if item.get("type") == "diff"]
    places = [*(call.get("locations") or []), *diffs, *(change for diff in diffs for change in diff.get("changes", []))]
    return list(
        dict.fromkeys(path for place in places for key in ("path", "oldPath") if (path := string(place.get(key))))
    )


def text_of(call: Json) -> str:
    return "\n".join(block_text(item["content"]) for item in call.get("content") or [] if item.get("type") == "content")


def _raw_output(raw: Any) -> str | None:
    blocks = dig(raw, "result.content") or dig(raw, "content")  # the result of an MCP tool
    if isinstance(blocks, list) and all(isinstance(block, dict) for block in blocks):
        return "\n".join(map(block_text, blocks))
    return string(raw) or (_as_json(raw) if raw else None)


@dataclass(slots=True)
class _Terminal:
    call: str | None = None
    unclaimed: str = ""  # the end of its output from before any call named this terminal
    decoder: IncrementalDecoder = field(default_factory=lambda: getincrementaldecoder("utf-8")("replace"))


@dataclass(slots=True)
class _Call:
    said: Json = field(default_factory=dict)
    has_output: bool = False


def _recall(memory: dict[str, Any], key: str, fresh: Any) -> None:
    memory[key] = memory.pop(key, fresh)
    if len(memory) > _REMEMBERED:
        del memory[next(iter(memory))]


class ToolCalls:
    """Puts the pieces of each tool call in a session together."""

    def __init__(self) -> None:
        self._calls: dict[str, _Call] = {}
        self._terminals: dict[str, _Terminal] = {}

    def said_of(self, call_id: str) -> Json:
        """All that was said of an unfinished call."""
        return self._calls[call_id].said if call_id in self._calls else {}

    def change(self, update: Json) -> ToolUpdate:
        call_id = str(update["toolCallId"])
        _recall(self._calls, call_id, _Call())
        call = self._calls[call_id]
        call.said |= {key: value for key, value in update.items() if value is not None and key != "rawOutput"}
        status = update.get("status")
        change = ToolUpdate(
            call_id,
            title=string(update.get("title")),
            kind=string(update.get("kind")),
            status=status if status in _STATUSES else None,
            input=input_of(call.said) if update.get("rawInput") else None,
            paths=paths_of(call.said) or None,
            edits=edits_of(update) or None,
            output=text_of(update) or None,
            more_output=self._terminal_output(call_id, update) or None,
        )
        call.has_output |= bool(change.output or change.more_output or change.edits)
        if not call.has_output:
            change.output = _raw_output(update.get("rawOutput"))
        if status in _ENDED:
            del self._calls[call_id]
        return change

    def add_content(self, update: Json) -> ToolUpdate:
        call_id = str(update["toolCallId"])
        piece = {"content": [update["content"]]}
        said = self.said_of(call_id)
        if update["content"].get("type") == "diff":
            said["content"] = [*said.get("content", []), update["content"]]
            return ToolUpdate(call_id, edits=edits_of(said), paths=paths_of(said))
        self._note_output(call_id)
        return ToolUpdate(call_id, more_output=text_of(piece) + self._terminal_output(call_id, piece))

    def terminal(self, update: Json) -> ToolUpdate | None:
        """v2 sends either a terminal's whole output or its next bytes."""
        whole = dig(update, "output.data")
        more = update.get("data")
        if whole is None and more is None:
            return None
        terminal = self._terminal(update["terminalId"])
        if whole is not None:
            terminal.decoder.reset()
            terminal.unclaimed = ""
        text = terminal.decoder.decode(b64decode(whole or more or ""))
        if terminal.call is None:
            terminal.unclaimed = (terminal.unclaimed + text)[-INLINE_BODY_BYTES:]
            return None
        self._note_output(terminal.call)
        return ToolUpdate(terminal.call, more_output=text) if whole is None else ToolUpdate(terminal.call, output=text)

    def _note_output(self, call_id: str) -> None:
        if call_id in self._calls:
            self._calls[call_id].has_output = True

    def _terminal(self, terminal_id: str) -> _Terminal:
        _recall(self._terminals, terminal_id, _Terminal())
        return self._terminals[terminal_id]

    def _terminal_output(self, call_id: str, update: Json) -> str:
        # v1 has no terminals of the agent's own; adapters agree on these two keys instead.
        output = (
            string(dig(update, "_meta.terminal_output_delta.data") or dig(update, "_meta.terminal_output.data")) or ""
        )
        for item in update.get("content") or []:
            if item.get("type") == "terminal":
                terminal = self._terminal(item["terminalId"])
                output = output + terminal.unclaimed
                terminal.unclaimed = ""
                terminal.call = call_id
        return output
