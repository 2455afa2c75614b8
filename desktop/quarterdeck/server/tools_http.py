"""Serves our tools over MCP's streamable HTTP, to the holders of live tokens.

Listing and calling tools, without sessions, is a small corner of the protocol. The `mcp` library would serve it for
40 MB and most of a second of every engine's life, so it is answered here, and tested against that library's client.
"""

import asyncio
import json
import socket
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json, to_json

from quarterdeck import __version__
from quarterdeck.agents.patterns import dig
from quarterdeck.agents.session import OWN_TOOLS
from quarterdeck.domain.base import Json
from quarterdeck.domain.errors import KnownError
from quarterdeck.engine.core.faults import known
from quarterdeck.engine.core.turns.live import Live
from quarterdeck.engine.engine import Engine
from quarterdeck.server.loopback_http import Headers, Response, Site, serve_posts
from quarterdeck.server.tools.registry import Arguments, Audience, Tool, ToolUse, all_tools, input_schema
from quarterdeck.store.tables.conversations import ConversationRow
from quarterdeck.store.tables.tasks import TaskRow
from quarterdeck.store.transaction import Tx

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
PER_REQUEST_VERSION = "2026-07-28"  # has no handshake: each request names it
_BATCHING_VERSION = "2025-03-26"  # the only one with batches, and what a request with no version speaks
_BATCH = 100
_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
_SHAPES: Json = {"id": int | str | None, "method": str | None, "params": dict | None}
_IDENTITY = {"name": OWN_TOOLS, "version": __version__}
_CAPABILITIES = {"tools": {"listChanged": False}}
_UNCACHED = {"cacheScope": "private", "ttlMs": 0}  # a fork that is promoted gains tools
_COMPLETE = {"resultType": "complete", "_meta": {"io.modelcontextprotocol/serverInfo": _IDENTITY}}


async def serve(engine: Engine, listener: socket.socket) -> None:
    """Until cancelled."""
    server = _ToolServer(engine, f"127.0.0.1:{listener.getsockname()[1]}")
    await serve_posts(listener, Site(server.refuse, server.answer))


class _Fault(Exception):
    def __init__(self, status: int, code: int, message: str, **more: object) -> None:
        self.status = status
        self.error = {"code": code, "message": message, **more}

    def reply(self, number: object) -> tuple[int, Json]:
        return self.status, {"jsonrpc": "2.0", "id": number, "error": self.error}


class _ToolServer:
    def __init__(self, engine: Engine, host: str) -> None:
        self._engine = engine
        self._host = host
        self._tools = all_tools()
        self._descriptions: dict[str, Json] = {}

    def refuse(self, headers: Headers) -> Response | None:
        if headers.get("host") != self._host or "origin" in headers:  # no web page has any business here
            return Response(403, b"Wrong host or origin")
        if self._holder(headers) is None:
            return Response(403, b"Unknown or expired token")  # 401 would start OAuth
        return None

    async def answer(self, headers: Headers, body: bytes) -> Response:
        status, reply = await self._reply_to_body(headers, body)
        return Response(status if reply else 202, to_json(reply) if reply else b"", "application/json")

    async def _reply_to_body(self, headers: Headers, body: bytes) -> tuple[int, Json | list[Json] | None]:
        try:
            sent = from_json(body, allow_inf_nan=False)  # its limit on nesting is the same as ours
        except ValueError as error:
            return _Fault(400, -32700, f"Parse error: {error}").reply(None)
        if not (isinstance(sent, list) and 0 < len(sent) <= _BATCH and _version(headers) == _BATCHING_VERSION):
            return await self._reply(headers, sent)
        return 200, [reply for message in sent if (reply := (await self._reply(headers, message))[1])]

    async def _reply(self, headers: Headers, message: Any) -> tuple[int, Json | None]:
        if dig(message, "jsonrpc") != "2.0" or not all(isinstance(message.get(key), _SHAPES[key]) for key in _SHAPES):
            return _Fault(400, -32600, "The body must be a JSON-RPC message").reply(None)
        if (number := message.get("id")) is None or message.get("method") is None:
            return 202, None
        try:
            result = await self._result(headers, message["method"], message.get("params") or {})
        except _Fault as fault:
            return fault.reply(number)
        except KnownError as error:
            return _Fault(200, -32603, error.in_english()).reply(number)
        return 200, {"jsonrpc": "2.0", "id": number, "result": result}

    async def _result(self, headers: Headers, method: str, params: Json) -> Json:
        version = _version(headers)
        if method == "initialize":
            asked = params.get("protocolVersion")
            agreed = asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
            return {"protocolVersion": agreed, "capabilities": _CAPABILITIES, "serverInfo": _IDENTITY}
        if version not in (*HANDSHAKE_VERSIONS, PER_REQUEST_VERSION):
            versions = {"supported": [PER_REQUEST_VERSION], "requested": version}
            raise _Fault(400, -32022, "Unsupported protocol version", data=versions)
        if version == PER_REQUEST_VERSION:
            _check_mirrored(headers, method, params)
        match method, version == PER_REQUEST_VERSION:
            case "ping", False:
                return {}
            case "server/discover", True:
                return {"supportedVersions": [version], "capabilities": _CAPABILITIES} | _UNCACHED | _COMPLETE
            case "tools/list", per_request:
                return await self._offer(headers) | (_UNCACHED | _COMPLETE if per_request else {})
            case "tools/call", per_request:
                return await self._call(headers, params) | (_COMPLETE if per_request else {})
            case _, per_request:
                raise _Fault(404 if per_request else 200, -32601, "Method not found", data=method)

    def _holder(self, headers: Headers) -> Live | None:
        return self._engine.core.sessions.holder_of(headers.get("authorization", "").removeprefix("Bearer "))

    async def _offer(self, headers: Headers) -> Json:
        use = await self._use(headers, "tools/list")
        return {"tools": [self._describe(each) for each in self._tools.values() if use.audience in each.audiences]}

    def _describe(self, tool: Tool) -> Json:
        if tool.name not in self._descriptions:
            self._descriptions[tool.name] = {
                "name": tool.name,
                "description": tool.description,
                "inputSchema": input_schema(tool.arguments),
                "_meta": {"anthropic/alwaysLoad": True},  # or Claude hides it behind a search
            } | ({"annotations": {"readOnlyHint": True}} if tool.read_only else {})
        return self._descriptions[tool.name]

    async def _call(self, headers: Headers, params: Json) -> Json:
        name = params.get("name")
        if not isinstance(name, str) or (tool := self._tools.get(name)) is None:
            raise _Fault(200, -32602, f"Unknown tool: {name!s:.100}")
        try:
            use = await self._use(headers, name)
            if use.audience not in tool.audiences:
                raise KnownError("coordinator.TOOL_NOT_OFFERED", tool=name)
            arguments = tool.arguments.model_validate(params.get("arguments") or {})
            # As a job, so that an agent that hangs up cannot leave the change half made.
            answer = await asyncio.shield(self._engine.core.jobs.spawn(_answer(tool, use, arguments)))
        except ValidationError as error:
            faults = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:10])
            answer = KnownError("coordinator.TOOL_ARGUMENTS_INVALID", cause=faults)
        except KnownError as error:
            answer = error
        if isinstance(answer, KnownError):
            return _content(f"{answer.code}: {answer.in_english()}", is_error=True)
        return _content(answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False))

    async def _use(self, headers: Headers, wanted: str) -> ToolUse:
        live = self._holder(headers)
        if live is None:
            raise KnownError("coordinator.TOOL_NOT_OFFERED", tool=wanted)
        live.tools_listed = True

        def identify(tx: Tx) -> ToolUse:
            row = tx.conversation(live.row.id)
            return ToolUse(self._engine, row, _audience(tx, row))

        return await self._engine.store.read(identify)


def _audience(tx: Tx, row: ConversationRow) -> Audience:
    if task := tx.get(TaskRow, row.id):
        return "reviewer" if task.reviews else "worker"
    return "coordinator" if tx.project(row.project).coordinator == row.id else "fork"


def _version(headers: Headers) -> str:
    return headers.get("mcp-protocol-version", _BATCHING_VERSION)


def _check_mirrored(headers: Headers, method: str, params: Json) -> None:
    """Without a handshake, headers repeat parts of the body, and a server must refuse any that differ."""
    meta = params.get("_meta")
    mirrored = {
        "mcp-protocol-version": meta.get(_VERSION_KEY) if isinstance(meta, dict) else None,
        "mcp-method": method,
    }
    if method == "tools/call":
        mirrored["mcp-name"] = params.get("name")  # ours are plain ASCII, so never encoded
    for name, value in mirrored.items():
        if headers.get(name) != value:
            raise _Fault(400, -32020, f"The {name} header does not match the body")


async def _answer(tool: Tool, use: ToolUse, arguments: Arguments) -> str | Json | KnownError:
    try:
        return await tool.answer(use, arguments)
    except Exception as error:
        return known(error, f"The tool {tool.name}")


def _content(text: str, *, is_error: bool = False) -> Json:
    # A file name that is not UTF-8 leaves half a surrogate pair, which JSON cannot carry.
    return {"content": [{"type": "text", "text": text.encode(errors="replace").decode()}], "isError": is_error}
