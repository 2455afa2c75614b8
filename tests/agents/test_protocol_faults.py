import json

from quarterdeck.agents.diagnostics import LOG_BYTES
from quarterdeck.agents.session import McpServer
from quarterdeck.domain.limits import AGENT_MESSAGE_BYTES, MB
from quarterdeck.domain.updates import Notice, Text
from tests.support.agent_host import until


def chunk(session, text):
    update = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}
    message = {"method": "session/update", "params": {"sessionId": session, "update": update}}
    return json.dumps(message, ensure_ascii=False) + "\n"


async def test_stray_output_and_strange_updates_go_to_the_log_and_the_turn_goes_on(both):
    connection = await both.ready(
        {"say": "a"},
        {"stdout": "Welcome!\n\n\x1b[32mready\x1b[0m\n42\n"},
        {"update": {"sessionUpdate": "weather", "sky": "blue"}},
        {"update": {"sessionUpdate": "tool_call_update", "content": 5}},
        {"update": {"sessionUpdate": "usage_update", "used": "many"}},
        {"update": {"sessionUpdate": "tool_call_update", "toolCallId": "unannounced", "status": "completed"}},
        {"stdout": '{"method": "_auth/status_update", "params": {}}\n' + chunk("a-subagent", "not ours")},
        {"say": "b"},
    )
    assert (await connection.prompt("go")).stop_reason == "end_turn"
    await connection.close()
    assert both.host.said == "ab"
    assert [call.id for call in both.host.calls()] == ["unannounced"]
    assert all(word in both.log.read_text() for word in ("Welcome!", "ready", "42", "weather", "many"))
    assert not any("error" in message for message in both.agent.messages())


async def test_a_request_that_we_do_not_serve_is_refused(bench):
    asks = '{"id": 1, "method": "terminal/create", "params": {}}\n{"id": 2, "method": "session/request_permission"}\n'
    await bench.play({"stdout": asks}, {"ask": "ls"})
    assert [message["error"]["code"] for message in bench.agent.messages() if "error" in message] == [-32601, -32602]


async def test_a_character_split_across_writes_arrives_whole(bench):
    before, after = chunk("${session}", "登录").split("录")
    await bench.play({"stdout": before + "\udce5"}, {"sleep": 0.02}, {"stdout": "\udcbd\udc95" + after})
    assert bench.host.said == "登录"


async def test_a_large_tool_result_and_a_flood_on_stderr_are_taken_in_stride(bench):
    connection = await bench.ready(
        {"stderr": "noise " * 20 + "\n", "repeat": 100_000},
        {"stderr": "the last line\n"},
        {"tool": "cat", "output": "x", "repeat": 20 * MB},
    )
    await connection.prompt("go")
    await connection.close()
    assert len(bench.host.calls()[0].output) == 20 * MB
    assert connection.stderr_tail.endswith("the last line")
    assert len(connection.stderr_tail) < 5000
    assert sum(log.stat().st_size for log in bench.log.parent.iterdir()) < 3 * LOG_BYTES


async def test_an_update_past_the_limit_is_left_out_and_the_limit_named(bench):
    await bench.play({"tool": "cat", "output": "x", "repeat": AGENT_MESSAGE_BYTES}, {"say": "done"})
    (notice,) = bench.host.of(Notice)
    assert (notice.phrase.code, notice.phrase.params["limit"], bench.host.said) == ("MESSAGE_TOO_LARGE", 64, "done")


async def test_a_request_to_rewrite_a_long_file_is_put_to_the_person(bench):
    old, new = ("".join(f"{number}{mark * (number % 2)}\n" for number in range(50_000)) for mark in ("", "!"))
    call = {"toolCallId": "1", "content": [{"type": "diff", "path": "/a", "oldText": old, "newText": new}]}
    params = {"toolCall": call, "options": [{"optionId": "yes", "name": "Yes", "kind": "allow_once"}]}
    await bench.play({"stdout": json.dumps({"id": 1, "method": "session/request_permission", "params": params}) + "\n"})
    assert "\n-1\n+1!\n 2\n-3\n+3!\n" in (await until(lambda: bench.host.asks))[0].details


async def test_a_request_past_the_limit_fails_the_turn_instead_of_hanging_it(bench):
    deep = '{"id": 1, "method": "session/request_permission", "params": ' + "[" * 300 + "]" * 300 + "}\n"
    assert (await bench.error(bench.play({"stdout": deep}, {"hang": True}))).code == "MESSAGE_TOO_DEEP"


async def test_neighbouring_chunks_are_joined_and_none_is_lost(both):
    await both.play({"stream": 5000}, {"tool": "between"}, {"say": "end"})
    assert both.host.said == "".join(f"{number} " for number in range(5000)) + "end"
    assert len(both.host.of(Text)) < 500


async def test_files_are_read_and_written_through_the_host(bench):
    await bench.play(
        {"client_write": "a.txt", "text": "1\n2\n3\n4"},
        {"client_read": "a.txt", "line": 2, "limit": 2},
        {"client_read": "missing.txt"},
    )
    window, missing = bench.agent.results("client_read")
    assert (window, missing.startswith("error: Resource not found")) == ("2\n3", True)


async def test_secrets_reach_the_agent_but_not_the_inspector(bench):
    bench.agent.configure(connect_mcp=False, without=["http"])
    server = McpServer("quarterdeck", url="http://127.0.0.1:9/", headers={"Authorization": "Bearer our-own-token"})
    connection = await bench.ready({"say": "I was given our-own-token"}, mcp_servers=[server])
    await connection.prompt("go")
    (relay,) = bench.agent.requests("session/new")[0]["mcpServers"]
    assert "our-own-token" in json.dumps(relay["env"])
    assert "our-own-token" not in json.dumps([relay["args"], bench.host.traffic])
