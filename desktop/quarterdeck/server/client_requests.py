"""One client's requests: read, checked, and answered side by side."""

import asyncio
import re
from collections.abc import Awaitable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, Protocol

from pydantic import ValidationError
from pydantic_core import from_json

from quarterdeck.api import wire
from quarterdeck.api.catalogue import result_adapter
from quarterdeck.api.contract import Command
from quarterdeck.api.methods.engine import (
    CancelRequest,
    FollowEvents,
    Hello,
    RetireEngine,
    StopEngine,
    Unwatch,
    Watch,
    Welcome,
)
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.limits import JSON_DEPTH
from quarterdeck.engine.core.faults import known
from quarterdeck.engine.engine import Engine
from quarterdeck.server.commands import CommandRunner
from quarterdeck.server.connection import Connection, to_json
from quarterdeck.server.peers import Peer
from quarterdeck.server.registry import Route

REQUESTS_AT_ONCE = 1000
# About the connection or the process, so they have no handler.
OWN_METHODS: dict[str, type[Any]] = {
    each.method: each for each in (Hello, FollowEvents, Watch, Unwatch, CancelRequest, StopEngine, RetireEngine)
}
_RPC_CODES = {
    "api.NOT_JSON": -32700,
    "api.NOT_A_REQUEST": -32600,
    "api.METHOD_UNKNOWN": -32601,
    "api.INVALID_PARAMS": -32602,
    "common.INTERNAL": -32603,
}
_LEADING_ID = re.compile(rb'"id"\s*:\s*(\d{1,18})')


def _parse(line: bytes) -> wire.Message:
    if isinstance(line, wire.Oversized):
        raise wire.too_large()
    try:
        message = from_json(line, allow_inf_nan=False)  # its limit on nesting is the same as ours
    except ValueError as error:
        if "recursion limit" in str(error):
            raise KnownError("api.TOO_DEEP", limit=JSON_DEPTH) from error
        raise KnownError("api.NOT_JSON", cause=error) from error
    if not isinstance(message, dict) or not isinstance(message.get("method"), str):
        raise KnownError("api.NOT_A_REQUEST")
    if not isinstance(message.get("id"), int | str | None) or not isinstance(message.get("params", {}), dict):
        raise KnownError("api.NOT_A_REQUEST")
    return message


class Server(Protocol):
    """What the requests of all clients share."""

    engine: Engine
    routes: Mapping[str, Route]
    commands: CommandRunner
    welcome: Welcome

    def ask_to_stop(self) -> None: ...

    async def retire(self) -> bool: ...


def _check_allowed(caller: Caller, command: Command) -> None:
    if command.open_to_agents:
        return
    if caller.origin == "agent":
        raise KnownError("api.REFUSED_TO_AGENT")
    if caller.origin == "assistant" and not command.open_to_programs:
        raise KnownError("api.REFUSED_TO_ASSISTANT", method=command.method)


class ClientRequests:
    """Serves one connection."""

    def __init__(self, server: Server, connection: Connection, peer: Peer) -> None:
        self._server = server
        self._connection = connection
        self._peer = peer
        self._caller: Caller | None = None
        self._answering: dict[asyncio.Task[None], object] = {}  # with each one's JSON-RPC id

    async def serve(self, reader: asyncio.StreamReader) -> None:
        splitter = wire.LineSplitter(wire.REQUEST_BYTES)
        try:
            with suppress(OSError):
                while data := await reader.read(wire.READ_BYTES):
                    for line in splitter.feed(data):
                        self._receive(line)
                        await asyncio.sleep(0)  # a flood from one client leaves the others their turns
                        await self._connection.drain()
        finally:
            for task in self._answering:
                task.cancel()
            await asyncio.gather(*self._answering, return_exceptions=True)

    def _receive(self, line: bytes) -> None:
        try:
            message = _parse(line)
        except KnownError as error:
            found = _LEADING_ID.search(line, 0, 100)
            self._refuse(int(found[1]) if found else None, error)
            return
        number = message.get("id")
        method = message["method"]
        params = message.get("params", {})
        if number is None:  # the only notification that a client sends
            for task, its_number in self._answering.items():
                if method == "abandon" and its_number == params.get("id"):
                    task.cancel()
            return
        try:
            work = self._start(self._validated(method, params))
        except Exception as error:
            self._refuse(number, known(error, method))
            return
        task = asyncio.create_task(self._answer(number, method, work), name=method)
        self._answering[task] = number
        task.add_done_callback(self._answering.pop)
        task.add_done_callback(lambda _: work.cancel())

    async def _answer(self, number: object, method: str, work: Awaitable[bytes | KnownError]) -> None:
        try:
            outcome = await work
        except Exception as error:
            outcome = known(error, method)
        if isinstance(outcome, KnownError):
            self._refuse(number, outcome)
        else:
            self._connection.answer(number, outcome)

    def _refuse(self, number: object, error: KnownError) -> None:
        self._connection.refuse(number, error, _RPC_CODES.get(error.key, -32000))

    def _validated(self, method: str, params: wire.Message) -> Any:
        route = self._server.routes.get(method)
        declared = route.method if route else OWN_METHODS.get(method)
        if declared is None:
            raise KnownError("api.METHOD_UNKNOWN", method=method[:100], version=self._server.welcome.version)
        try:
            return declared.model_validate(params)
        except ValidationError as error:
            problem = error.errors(include_input=False)[0]  # the input may be a key
            field = ".".join(map(str, problem["loc"]))
            raise KnownError("api.INVALID_PARAMS", method=method, field=field, cause=problem["msg"]) from None

    def _caller_of(self, hello: Hello) -> Caller:
        """A client may claim fewer rights than its transport proves, never more."""
        if hello.credential is not None:  # the engine started the web process, so by its ancestry it is an agent
            if not self._server.engine.web.is_its_credential(hello.credential):
                raise KnownError("api.CALLER_UNKNOWN")
            return Caller(hello.account, hello.origin)
        if self._peer == "unknown":
            raise KnownError("api.CALLER_UNKNOWN")
        return Caller(hello.account, "agent" if self._peer == "agent" else hello.origin)

    def _start(self, call: Any) -> asyncio.Future[bytes | KnownError]:
        if isinstance(call, Hello) and self._caller is None:
            self._caller = self._caller_of(call)
        caller = self._caller
        if caller is None:
            raise KnownError("api.HELLO_FIRST")
        if len(self._answering) >= REQUESTS_AT_ONCE:
            raise KnownError("api.TOO_MANY_REQUESTS", limit=REQUESTS_AT_ONCE)
        if isinstance(call, Command):
            _check_allowed(caller, call)
        if call.method in OWN_METHODS:
            return asyncio.ensure_future(self._own(caller, call))
        if not isinstance(call, Command):
            return asyncio.ensure_future(self._handle(caller, call))
        request_id = call.request_id or wire.new_request_id()
        identified = replace(caller, request_id=request_id)
        return self._server.commands.start(request_id, type(call), lambda: self._handle(identified, call))

    async def _handle(self, caller: Caller, call: Any) -> bytes:
        route = self._server.routes[call.method]
        return to_json(await route.handler(self._server.engine, caller, call), result_adapter(route.method))

    async def _own(self, caller: Caller, call: Any) -> bytes:
        result: object = None
        match call:
            case Hello():
                result = self._server.welcome
            case FollowEvents():
                await self._connection.follow(call.after)
            case Watch():
                self._connection.watch(call.topic)
            case Unwatch():
                self._connection.unwatch(call.topic)
            case CancelRequest():
                await self._server.commands.cancel(call.request)
            case StopEngine():
                self._server.ask_to_stop()
            case RetireEngine():
                result = caller.origin != "agent" and await self._server.retire()
        return to_json(result)
