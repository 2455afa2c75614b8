import dataclasses
import json
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from mcp import Client, StdioServerParameters

from quarterdeck.bridges.relay import HttpServer
from quarterdeck.system.platforms import own_command
from tests.support.tool_server import tool_server


@pytest.fixture(scope="module")
def server():
    with tool_server() as (server, _):
        yield server


@pytest.mark.parametrize("without", [[], ["http"]], ids=["directly", "through the relay"])
async def test_an_agent_reaches_our_tools(both, server, without):
    both.agent.configure(without=without)
    connection = await both.ready({"mcp": "take_note", "arguments": {"text": "你好"}}, mcp_servers=[server])
    await connection.prompt("go")
    assert both.agent.results("mcp") == ["noted 你好"]
    assert ("url" in both.agent.requests("session/new")[0]["mcpServers"][0]) == (not without)


async def test_the_official_client_works_through_the_relay(server):
    command, *args = own_command("relay")
    env = {"QUARTERDECK_RELAY_URL": server.url, "QUARTERDECK_RELAY_HEADERS": json.dumps(server.headers)}
    async with Client(StdioServerParameters(command=command, args=args, env=env)) as client:
        assert (await client.call_tool("take_note", {"text": "hi"})).content[0].text == "noted hi"


async def test_a_refusal_becomes_an_error_instead_of_silence(bench, server):
    bench.agent.configure(without=["http"])
    connection = await bench.ready(mcp_servers=[dataclasses.replace(server, headers={})])
    await connection.close()
    assert "HTTP 401" in connection.stderr_tail


def ask(link, method, **params):
    *_, reply = link.exchange({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    return reply


def test_a_redirect_is_followed_and_a_forgotten_session_opened_again(server):
    link = HttpServer(server.url + "/", server.headers)
    ask(link, "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "a", "version": "1"})
    with closing(HTTPConnection(urlsplit(server.url).netloc)) as connection:
        connection.request("DELETE", "/mcp", headers=server.headers | link._session)
        assert connection.getresponse().status == 200
    assert ask(link, "tools/call", name="take_note", arguments={"text": "hi"})["result"]["isError"] is False


def test_the_servers_own_error_and_a_name_that_is_not_ascii_get_through(server):
    def call(version):
        meta = {"protocolVersion": version, "clientCapabilities": {}}
        meta = {f"io.modelcontextprotocol/{name}": value for name, value in meta.items()}
        return ask(HttpServer(server.url, server.headers), "resources/read", uri="notes://笔记", _meta=meta)["error"]

    assert call("2099-01-01")["code"] == -32022
    assert "Unknown resource" in call("2026-07-28")["message"]
