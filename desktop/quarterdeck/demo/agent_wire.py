"""The scripted agent's connections: to its ACP client, and to the MCP servers that it was given."""

import json
import os
import sys
import threading
from collections.abc import Callable, Iterator
from itertools import count
from queue import SimpleQueue
from typing import Any

Json = dict[str, Any]


class RpcError(Exception):
    """A JSON-RPC error, to be sent or as received."""

    def __init__(self, code: int, message: str, data: object = None) -> None:
        super().__init__(message)
        self.body: Json = {"code": code, "message": message} | ({} if data is None else {"data": data})


class Client:
    """The ACP client at the other end of standard input and output. Any thread may use it."""

    def __init__(self) -> None:
        self._writing = threading.Lock()
        self._ids = count()
        self._waiting: dict[object, SimpleQueue[Json]] = {}

    def write(self, data: bytes) -> None:
        with self._writing:
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()

    @staticmethod
    def line(**message: object) -> bytes:
        return json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"

    def send(self, **message: object) -> None:
        self.write(self.line(**message))

    def request(self, method: str, params: Json) -> Json:
        request_id = f"agent-{next(self._ids)}"
        answers = self._waiting[request_id] = SimpleQueue()
        self.send(id=request_id, method=method, params=params)
        answer = answers.get()
        if "error" in answer:
            raise RpcError(answer["error"]["code"], answer["error"]["message"])
        return answer["result"] or {}

    def on_answer(self, answer: Json) -> None:
        if waiting := self._waiting.pop(answer["id"], None):
            waiting.put(answer)


def _pairs(items: list[Json] | None) -> dict[str, str]:
    return {item["name"]: item["value"] for item in items or []}


def _over_stdio(server: Json) -> Callable[[Json], Iterator[Json]]:
    import subprocess

    process = subprocess.Popen(
        [server["command"], *server.get("args", [])],
        env=os.environ | _pairs(server.get("env")),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )

    def exchange(message: Json) -> Iterator[Json]:
        assert process.stdin and process.stdout
        process.stdin.write(json.dumps(message).encode() + b"\n")
        process.stdin.flush()
        if "id" in message:
            yield from map(json.loads, process.stdout)

    return exchange


class McpServer:
    """A connection to one MCP server, over HTTP or stdio."""

    def __init__(self, server: Json) -> None:
        if "url" in server:
            from quarterdeck.bridges.relay import HttpServer

            self._exchange: Callable[[Json], Iterator[Json]] = HttpServer(
                server["url"], _pairs(server.get("headers"))
            ).exchange
        else:
            self._exchange = _over_stdio(server)
        self._ids = count()
        info = {"name": "scripted-agent", "version": "1"}
        self.request("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": info})
        list(self._exchange({"jsonrpc": "2.0", "method": "notifications/initialized"}))
        self.tools = [tool["name"] for tool in self.request("tools/list", {})["tools"]]

    def request(self, method: str, params: Json) -> Json:
        message = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        for reply in self._exchange(message):
            if "error" in reply:
                raise RpcError(reply["error"]["code"], reply["error"]["message"])
            if "result" in reply:
                return dict(reply["result"])
        raise RpcError(-32603, "The MCP server exited")
