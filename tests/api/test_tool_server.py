"""Our own MCP server, against the official client and against requests that are not well formed."""

import asyncio
import http.client
import json
from urllib.parse import urlsplit

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from quarterdeck.server.loopback_http import BODY_BYTES
from quarterdeck.server.tools_http import HANDSHAKE_VERSIONS, PER_REQUEST_VERSION


async def coordinators_server(deck):
    await deck.add_project()
    await deck.say("hello")
    (server,) = deck.agent.requests("session/new")[-1]["mcpServers"]
    return server["url"], {each["name"]: each["value"] for each in server["headers"]}


async def test_the_official_client_lists_and_calls_tools_with_and_without_a_handshake(deck):
    url, headers = await coordinators_server(deck)
    for mode, version in (("legacy", HANDSHAKE_VERSIONS[-1]), ("auto", PER_REQUEST_VERSION)):
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False, timeout=90) as web,
            Client(streamable_http_client(url, http_client=web), mode=mode) as client,
        ):
            assert client.protocol_version == version
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert tools["list_tasks"].annotations.read_only_hint
            assert tools["start_tasks"].input_schema["required"] == ["tasks"]
            written = await client.call_tool("write_memory", {"path": "notes.md", "text": f"登录 {mode}"})
            read = await client.call_tool("read_memory", {"path": "notes.md"})
            assert (written.is_error, read.content[0].text) == (False, f"登录 {mode}")
            assert (await client.call_tool("read_task", {"task": "T9"})).is_error


async def test_bad_requests_are_refused_and_the_next_is_served(deck):
    url, headers = await coordinators_server(deck)
    connection = http.client.HTTPConnection(urlsplit(url).netloc)

    def ask(body, method="POST", **more):
        connection.request(method, "/mcp", body, headers | more)
        response = connection.getresponse()
        text = response.read()
        return response.status, json.loads(text).get("error", {}).get("code") if text.startswith(b"{") else None

    def request(method, **fields):
        return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, **fields})

    def check():
        assert ask("{") == ask("[" * 1000) == (400, -32700)
        assert ask("[]") == ask("42") == ask(request("ping", params=[])) == ask(request(7)) == (400, -32600)
        assert ask(request("resources/list")) == (200, -32601)
        assert ask(request("tools/call")) == ask(request("tools/call", params={"name": "levitate"})) == (200, -32602)
        batch = f"[{request('ping')}, {request('notifications/initialized', id=None)}, {request('ping', id=2)}]"
        connection.request("POST", "/mcp", batch, headers)
        assert [reply["id"] for reply in json.load(connection.getresponse())] == [1, 2]
        assert ask(batch, **{"MCP-Protocol-Version": HANDSHAKE_VERSIONS[-1]}) == (400, -32600)
        listing = request(
            "tools/list", params={"_meta": {"io.modelcontextprotocol/protocolVersion": PER_REQUEST_VERSION}}
        )
        for method, expected in (("tools/list", (200, None)), ("tools/call", (400, -32020))):
            assert ask(listing, **{"MCP-Protocol-Version": PER_REQUEST_VERSION, "Mcp-Method": method}) == expected
        assert ask(request("tools/list"), **{"MCP-Protocol-Version": "2099-01-01"}) == (400, -32022)
        assert ask(request("notifications/initialized", id=None)) == (202, None)
        assert ask(None, "GET") == ask(None, "HEAD") == (405, None)
        assert ask(" " * (2 * BODY_BYTES)) == (413, None)
        assert ask(iter([b" ", request("ping").encode()])) == (200, None)  # in chunks
        connection.close()

    await asyncio.to_thread(check)
