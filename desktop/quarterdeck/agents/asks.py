"""Answers the requests that an agent makes of us."""

import asyncio
import json
import os
from collections.abc import Awaitable
from typing import Any, TypeVar, get_args

from quarterdeck.agents.failures import INVALID_PARAMS, METHOD_NOT_FOUND, NOT_FOUND, Refusal
from quarterdeck.agents.guards import is_protected
from quarterdeck.agents.patterns import matches
from quarterdeck.agents.session import OWN_TOOLS, Host, SessionSpec
from quarterdeck.agents.tool_calls import command_of, edits_of, input_of, paths_of, string, text_of
from quarterdeck.agents.translator import Translator
from quarterdeck.domain.base import Json
from quarterdeck.domain.entries import FileEdit
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.fences import shortened
from quarterdeck.domain.requests import Option, OptionKind, RequestedEdit
from quarterdeck.domain.updates import FormAsk, PermissionAsk
from quarterdeck.text.patches import hunk_lines

T = TypeVar("T")

_OWN_TOOL = [{"call.name": f"mcp__{OWN_TOOLS}__[a-z]+(_[a-z]+)*"}]  # `name` is the adapter's, unlike `title`
_DETAILS_CHARACTERS = 20_000


def _patch(edit: FileEdit) -> str:
    if edit.patch is not None:
        return edit.patch
    hunks = list(hunk_lines(edit.old or "", edit.new))
    return "\n".join([f"--- {edit.path}", f"+++ {edit.path}", *hunks]) if hunks else ""


def _requested(edit: FileEdit) -> RequestedEdit:
    patch = _patch(edit)
    start = patch.find("\n@@") + 1 if patch.startswith(("---", "diff ", "Index: ")) else 0
    return RequestedEdit(path=edit.path, hunks=shortened(patch[start:], _DETAILS_CHARACTERS))


def _input_from_text(call: Json) -> Json:
    """The fields that the call would have had, if its text is whole."""
    try:
        arguments = json.loads(text_of(call))
        path = os.path.expanduser(arguments.get("path", ""))  # or `~/file` would seem to be inside the folder
    except (ValueError, AttributeError, TypeError):
        return {}
    return {"rawInput": arguments} | ({"locations": [{"path": path}]} if path else {})


def _permission_ask(request: Json, call: Json, own_tool: bool) -> PermissionAsk:
    command = command_of(call)
    patches = "\n".join(map(_patch, edits_of(call)))
    details = command or patches or input_of(call) or string(request.get("description")) or text_of(call)
    return PermissionAsk(
        call_id=str(call.get("toolCallId") or ""),
        title=string(call.get("title")) or string(request.get("title")) or command or string(call.get("name")) or "",
        kind=string(call.get("kind")) or "other",
        options=[
            Option(id=option["optionId"], name=option["name"], kind=option["kind"])
            for option in request["options"]
            if option["kind"] in get_args(OptionKind)
        ],
        details=details if command or len(details) <= _DETAILS_CHARACTERS else details[:_DETAILS_CHARACTERS] + "…",
        command=command,
        paths=paths_of(call),
        edits=[] if command else [_requested(edit) for edit in edits_of(call)],
        own_tool=own_tool,
    )


class Asks:
    def __init__(self, host: Host, translator: Translator) -> None:
        self._host = host
        self._translator = translator
        self.spec: SessionSpec | None = None  # of the open session
        self._open: set[asyncio.Future[Any]] = set()

    async def are_answered(self, seconds: float) -> bool:
        """Gives answers that are on their way time to arrive."""
        if self._open:
            await asyncio.wait(self._open, timeout=seconds)
        return all(waiting.done() for waiting in self._open)

    def cancel_all(self) -> None:
        for waiting in self._open:
            waiting.cancel()

    async def answer(self, method: str, params: Json) -> Json:
        try:
            match method:
                case "session/request_permission":
                    return await self._permission(params)
                case "elicitation/create":
                    return await self._form(params)
                case "fs/read_text_file":
                    return await self._read(params)
                case "fs/write_text_file":
                    await self._host.write_file(params["path"], params["content"])
                    return {}
        except FileNotFoundError as error:
            if method == "fs/read_text_file" and self._translator.quirks.missing_file_is_empty:
                return {"content": ""}
            raise Refusal(NOT_FOUND, f"Resource not found: {params['path']}") from error
        except KnownError as error:
            raise Refusal(
                NOT_FOUND if error.code.endswith("NOT_FOUND") else INVALID_PARAMS, error.in_english()
            ) from error
        except (LookupError, TypeError, AttributeError, ValueError, OSError) as error:
            raise Refusal(INVALID_PARAMS, f"Invalid params: {error!r}") from error
        raise Refusal(METHOD_NOT_FOUND, f"Method not found: {method}")

    async def _from_person(self, question: Awaitable[T]) -> tuple[T | None, bool]:
        """The answer, and whether the turn was cancelled first."""
        waiting = asyncio.ensure_future(question)
        self._open.add(waiting)
        if (turn := self._translator.turn) and turn.cancelled:
            waiting.cancel()
        try:
            await asyncio.wait([waiting])
        finally:
            waiting.cancel()
            self._open.discard(waiting)
        return (None, True) if waiting.cancelled() else (waiting.result(), False)

    async def _permission(self, request: Json) -> Json:
        subject = request.get("subject") or {}
        about = request.get("toolCall") or subject.get("toolCall") or {}
        if subject.get("type") == "command":
            about = {"toolCallId": subject.get("toolCallId"), "kind": "execute", "rawInput": subject}
        call = self._translator.calls.said_of(str(about.get("toolCallId")))
        call = call | {key: value for key, value in about.items() if value is not None}
        if self._translator.quirks.title_is_command and call.get("kind") == "execute":
            call = {"rawInput": {"command": call.get("title")}} | call
        if self._translator.quirks.input_is_text:
            call = _input_from_text(self._translator.calls.said_of(str(call.get("toolCallId")))) | call
        own_tool = matches(_OWN_TOOL + self._translator.quirks.own_tool, {"request": request, "call": call})
        ask = await asyncio.to_thread(_permission_ask, request, call, own_tool)  # a diff can take a while
        if self.spec and ask.kind in ("edit", "delete", "move"):
            shows_it = self._translator.quirks.asks_only_for_protected and self.spec.access in ("edit", "auto")
            ask.protected = await asyncio.to_thread(is_protected, ask.paths, self.spec.cwd, asking_shows_it=shows_it)
        chosen, _ = await self._from_person(self._host.ask_permission(ask))
        allowed = any(option.id == chosen and option.kind.startswith("allow") for option in ask.options)
        if not allowed and self._translator.turn:
            self._translator.turn.rejected = True
        return {"outcome": {"outcome": "cancelled"} if chosen is None else {"outcome": "selected", "optionId": chosen}}

    async def _form(self, request: Json) -> Json:
        ask = FormAsk(str(request["message"]), request.get("requestedSchema"), string(request.get("url")))
        if ask.url is None and not isinstance(ask.schema, dict):
            return {"action": "decline"}
        values, cancelled = await self._from_person(self._host.ask_form(ask))
        if values is None:
            return {"action": "cancel" if cancelled else "decline"}
        return {"action": "accept"} if ask.url else {"action": "accept", "content": values}

    async def _read(self, request: Json) -> Json:
        text = await self._host.read_file(request["path"])
        first = max(request.get("line") or 1, 1) - 1
        limit = request.get("limit")
        if first or limit is not None:
            text = "\n".join(text.split("\n")[first : None if limit is None else first + limit])
        return {"content": text}
