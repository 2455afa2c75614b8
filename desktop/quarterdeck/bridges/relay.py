"""`quarterdeck relay`: lets an agent that takes only stdio MCP servers reach one over HTTP.

One runs for each such agent, so it imports only the standard library. The address and the headers, which hold a
token, come by the environment, where other users cannot read them.
"""

import json
import os
import sys
import threading
from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import Any
from urllib.parse import urljoin, urlsplit

from quarterdeck.text.i18n import tr

Json = dict[str, Any]

_SESSION = "Mcp-Session-Id"
_REFUSAL_BYTES = 65536


def _events(response: HTTPResponse) -> Iterator[bytes]:
    data: list[bytes] = []
    for line in response:
        if line.startswith(b"data:"):
            data.append(line[5:].strip())
        elif not line.strip():
            yield b"\n".join(data)
            data = []


def _messages(response: HTTPResponse) -> Iterator[Json]:
    streamed = response.getheader("Content-Type", "").startswith("text/event-stream")
    for sent in map(json.loads, filter(None, _events(response) if streamed else [response.read()])):
        yield from (each for each in (sent if isinstance(sent, list) else [sent]) if isinstance(each, dict))


def _header_value(text: str) -> str:
    if text.isascii() and text.isprintable() and text == text.strip() and not text.startswith("=?base64?"):
        return text
    return f"=?base64?{b64encode(text.encode()).decode()}?="


def _mirrored(message: Json) -> dict[str, str]:
    """From its 2026 revision MCP has no handshake: each request names its version, and headers repeat it."""
    match message:
        case {"method": str(method), "params": {"_meta": {"io.modelcontextprotocol/protocolVersion": str(version)}}}:
            name = message["params"].get("name") or message["params"].get("uri")
            named = {"Mcp-Name": _header_value(name)} if isinstance(name, str) else {}
            return {"MCP-Protocol-Version": version, "Mcp-Method": method, **named}
    return {}


def _refusal(response: HTTPResponse) -> Json:
    """The server's own JSON-RPC error, whose code tells a client which version to try next."""
    body = response.read(_REFUSAL_BYTES)
    with suppress(ValueError):
        match json.loads(body):
            case {"error": {"code": int(), "message": str()} as error}:
                return dict(error)
    raise HTTPException(f"HTTP {response.status} {body[:500].decode(errors='replace')}")


class HttpServer:
    """The client's side of MCP's Streamable HTTP transport."""

    def __init__(self, url: str, headers: dict[str, str]) -> None:
        self._url = url
        self._headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream", **headers}
        self._session: dict[str, str] = {}  # the headers that the handshake settled
        self._greeting: Json = {}
        self._renewing = threading.Lock()

    def exchange(self, message: Json) -> Iterator[Json]:
        """What the server sends in return. A request always gets an answer, if only an error."""
        awaited = "id" in message and "method" in message
        cause = "it sent no answer"
        try:
            for reply in self._replies(message):
                yield reply
                if awaited and "method" not in reply and reply.get("id") == message["id"]:
                    return
        except (OSError, HTTPException, ValueError, RecursionError) as error:
            cause = str(error)
        if awaited:
            failure = {"code": -32603, "message": f"The MCP server could not be reached: {cause}"}
            yield {"jsonrpc": "2.0", "id": message["id"], "error": failure}

    def _replies(self, message: Json, *, may_renew: bool = True) -> Iterator[Json]:
        greets = message.get("method") == "initialize"
        session = {} if greets else self._session
        with self._post(message, session) as response:
            if response.status == 404 and _SESSION in session and may_renew:
                self._renew(session)
                yield from self._replies(message, may_renew=False)
            elif response.status >= 300:
                if "id" in message and "method" in message:
                    yield {"jsonrpc": "2.0", "id": message["id"], "error": _refusal(response)}
            else:
                for reply in _messages(response):
                    match reply:
                        case {"result": {"protocolVersion": str(version)}} if greets:
                            named = {_SESSION: given} if (given := response.getheader(_SESSION)) else {}
                            self._greeting = message
                            self._session = {"MCP-Protocol-Version": version, **named}
                    yield reply

    def _renew(self, lost: dict[str, str]) -> None:
        """A server forgets its sessions when it restarts. The agent cannot know, so we greet it again in its name."""
        with self._renewing:
            if self._session is lost:
                list(self.exchange(self._greeting))
                list(self._replies({"jsonrpc": "2.0", "method": "notifications/initialized"}, may_renew=False))

    @contextmanager
    def _post(self, message: Json, session: dict[str, str]) -> Iterator[HTTPResponse]:
        url = urlsplit(self._url)
        headers = self._headers | session | _mirrored(message)
        for redirects_left in (2, 1, 0):
            with closing((HTTPSConnection if url.scheme == "https" else HTTPConnection)(url.netloc)) as connection:
                target = (url.path or "/") + (f"?{url.query}" if url.query else "")
                connection.request("POST", target, json.dumps(message).encode(), headers)
                with connection.getresponse() as response:
                    moved = urlsplit(urljoin(url.geturl(), response.getheader("Location", "")))
                    # Many servers add or drop a last slash. The headers hold a key, so they go to no other origin.
                    if not (redirects_left and response.status in (307, 308) and moved[:2] == url[:2]):
                        yield response
                        return
            url = moved


def main(argv: Sequence[str] = ()) -> int:
    url = os.environ.get("QUARTERDECK_RELAY_URL")
    if argv or not url:
        print(tr("agents.relay_usage"), file=sys.stderr)
        return 2
    server = HttpServer(url, json.loads(os.environ.get("QUARTERDECK_RELAY_HEADERS", "{}")))
    writing = threading.Lock()

    def write(message: Json) -> None:
        with writing:
            sys.stdout.buffer.write(json.dumps(message).encode() + b"\n")
            sys.stdout.buffer.flush()

    def forward(message: Json) -> None:
        for reply in server.exchange(message):
            write(reply)

    for line in filter(bytes.strip, sys.stdin.buffer):
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            message = None
        if not isinstance(message, dict):
            write({"jsonrpc": "2.0", "id": None, "error": {"code": -32700, "message": "Parse error"}})
        elif "id" in message and message.get("method") != "initialize":
            threading.Thread(target=forward, args=(message,)).start()  # a slow tool must not hold up the others
        else:
            forward(message)
    return 0
