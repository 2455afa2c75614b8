"""The connection manager against each real adapter. Launches are dear, so each test tells a longer story."""

import asyncio
import uuid
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.updates import ForkPoint, Text
from quarterdeck.system.processes import is_running
from tests.support.acp_schema import check_params
from tests.support.agent_host import until
from tests.support.marks import slow
from tests.support.real_agents import shell_rule, tool_rule, user_text, write_rule
from tests.support.tool_server import tool_server

pytestmark = [pytest.mark.real_agents, pytest.mark.timeout(400)]

COORDINATORS = ["claude v1", "codex v2", *slow("claude v2", "codex v1")]  # test_main_job.py runs the other two
COMMAND = "expr 40 + 2 | tee answer.txt"
COLOURS = [{"label": colour, "description": colour} for colour in ("Red", "Blue")]
QUESTION = {"question": "Which colour?", "header": "Colour", "multiSelect": False, "options": COLOURS}
PROMPT = "You coordinate the harbour."


async def code_of(awaitable):
    with pytest.raises(KnownError) as caught:
        await awaitable
    return caught.value.code


def arguments_under(process):
    words = []
    for child in psutil.Process(process.pid).children(recursive=True):
        with suppress(psutil.Error):
            words += child.cmdline()
    assert words
    return " ".join(words)


@pytest.fixture(scope="module")
def tools():
    with tool_server() as served:
        yield served


@pytest.mark.parametrize("adapter", COORDINATORS, indirect=True)
async def test_a_coordinator_keeps_its_prompt_and_its_limits_in_a_new_process_and_a_fork(adapter, tools, passed):
    name, (server, notes) = adapter.name, tools
    adapter.model.load(
        [
            tool_rule(name, "take a note", "take_note", {"text": adapter.cwd.parent.name}),
            write_rule(name, "write it", adapter.cwd / "patched.txt", "no"),
            shell_rule(name, "run it", "touch touched.txt"),
        ]
    )
    spec = adapter.spec("read_only", system_prompt=PROMPT, mcp_servers=[server])
    first = await adapter.start()
    session = await first.new_session(spec)
    await first.prompt("take a note")
    assert adapter.cwd.parent.name in notes
    assert [ask.own_tool for ask in adapter.host.asks] == ([True] if name == "codex" else [])
    assert "a-test-token" not in arguments_under(first.process)
    passed("Calls our tools")
    await first.prompt("second thoughts")
    points = adapter.host.of(ForkPoint)
    await first.close()

    second = await adapter.start()
    adapter.host.answer = "reject_once"
    assert await code_of(second.reopen(str(uuid.uuid4()), spec)) == "SESSION_LOST"
    passed("A lost session is recognised")
    if name == "codex":
        assert await second.set_title(session.id, " Not   loaded ") == "Not loaded"
        assert [listed.title for listed in await second.list_sessions(adapter.cwd)] == ["Not loaded"]
        assert await code_of(second.set_title(str(uuid.uuid4()), "Nobody")) == "SESSION_LOST"
    assert (await second.reopen(session.id, spec)).limits_applied
    for order in ("write it", "run it"):
        assert (await second.prompt(order)).stop_reason == "end_turn"
    assert any(request.last_result for request in adapter.asked("run it"))
    assert not any(ask.own_tool for ask in adapter.host.asks)
    assert list(adapter.cwd.iterdir()) == []
    assert "take a note" in user_text(adapter.asked("write it")[0])
    passed("Resumes in a new process")
    if name == "codex":
        assert await second.set_title(session.id, "已加载") == "已加载"
        assert [listed.title for listed in await second.list_sessions(adapter.cwd)] == ["已加载"]
        passed("Renames, loaded or not")
    else:
        assert await code_of(second.set_title(session.id, "Title")) == "ACP_METHOD_UNSUPPORTED"

    third = await adapter.start()  # while the original is still open
    elsewhere = adapter.cwd.with_name("elsewhere")
    elsewhere.mkdir()
    moved = adapter.spec("read_only", system_prompt=PROMPT, mcp_servers=[server], cwd=elsewhere)
    fork = await third.fork(session.id, moved)
    await third.prompt("in the fork")
    assert (fork.id != session.id, fork.limits_applied) == (True, True)
    assert "second thoughts" in user_text(adapter.asked("in the fork")[0])
    await third.close()
    fourth = await adapter.start()
    await fourth.reopen(fork.id, moved)
    passed("Forks, into another folder too")
    if name == "codex":
        await fourth.fork(session.id, spec, points[-1].id)
        await fourth.prompt("edited")
        earlier = user_text(adapter.asked("edited")[0])
        assert ("take a note" in earlier, "second thoughts" in earlier) == (True, False)
        passed("Forks before a chosen message")

    turns = [request for text in ("take a note", "write it", "in the fork") for request in adapter.asked(text)[:1]]
    assert [PROMPT in request.system for request in turns] == [True] * 3
    assert not any(PROMPT in user_text(request) for request in adapter.model.requests)
    for direction, message in adapter.host.traffic:
        if direction == "out" and "method" in message:
            check_params(adapter.protocol, message["method"], message["params"])


@pytest.mark.parametrize("adapter", COORDINATORS, indirect=True)
async def test_a_worker_edits_runs_stops_meets_a_limit_and_goes_on(adapter, tools, passed):
    await try_as_worker(adapter, tools, passed)


async def try_as_worker(adapter, tools, passed):
    name, (server, notes) = adapter.name, tools
    adapter.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
    adapter.model.load(
        [
            write_rule(name, "write it", adapter.cwd / "notes.md", "hello"),
            shell_rule(name, "run it", COMMAND),
            tool_rule(name, "take a note", "take_note", {"text": adapter.cwd.parent.name}),
            write_rule(name, "write outside", adapter.cwd.with_name("outside.md"), "hello"),
            {"when": {"user": "ask me"}, "calls": [{"tool": "AskUserQuestion", "input": {"questions": [QUESTION]}}]},
            {"when": {"user": "think long"}, "delay": 600},
        ]
    )
    spec = adapter.spec("edit", mcp_servers=[server])
    connection = await adapter.start()
    host = adapter.host
    session = await connection.new_session(spec)
    await connection.prompt("write it")
    assert (adapter.cwd / "notes.md").read_text() == "hello\n"
    asks_first = name in ("opencode", "kimi", "grok")
    assert [ask.paths for ask in host.asks] == ([[str(adapter.cwd / "notes.md")]] if asks_first else [])
    assert all("hello" in ask.details for ask in host.asks)
    assert "notes.md" in [Path(path).name for call in host.calls() for path in call.paths or []]
    host.asks.clear()
    await connection.prompt("run it")
    assert [ask.command for ask in host.asks] == ([] if name in ("codex", "deepseek") else [COMMAND])
    assert (host.calls()[-1].kind, host.calls()[-1].status) == ("execute", "completed")
    assert "42" in host.calls()[-1].output
    passed("Edits and commands show as tool calls")

    if name == "claude":
        await connection.prompt("write outside")
        assert host.asks[-1].paths == [str(adapter.cwd.with_name("outside.md"))]
        host.values = {"question_0": "Blue"}
        await connection.prompt("ask me")
        assert "question_0" in host.asks[-1].schema["properties"]
        assert "Blue" in adapter.asked("ask me")[-1].last_result["text"]
        passed("Asks with a form")

    host.asks.clear()
    await connection.prompt("take a note")
    assert adapter.cwd.parent.name in notes
    assert all(ask.own_tool for ask in host.asks)
    passed("Calls our tools")

    turn = asyncio.create_task(connection.prompt("think long"))
    await until(lambda: adapter.asked("think long"))
    await connection.cancel()
    assert (await turn).stop_reason == "cancelled"
    passed("Stops when cancelled")

    if name in ("claude", "codex", "pi", "grok"):  # the others try again for minutes first
        adapter.model.load([{"when": {"user": "overspend"}, "status": 429}, {"text": "status: 429 is a usage limit"}])
        assert (await connection.prompt("discuss")).stop_reason == "end_turn"
        assert await code_of(connection.prompt("overspend")) == "USAGE_LIMIT"
        passed("A usage limit is recognised")
    await connection.close()
    assert not is_running(connection.process)

    adapter.model.load([{"text": "Back."}])
    again = await adapter.start()
    if name in ("claude", "codex", "pi", "grok"):
        history = await again.history(session.id, spec)
        assert next(u.text for u in history if isinstance(u, Text) and u.role == "user") == "write it"
        passed("Its history can be imported")
    else:
        assert await code_of(again.reopen(str(uuid.uuid4()), spec)) == "SESSION_LOST"
        passed("A lost session is recognised")
        await again.reopen(session.id, spec)
    await again.prompt("go on")
    assert (adapter.host.said, adapter.host.calls()) == ("Back.", [])
    assert "write it" in user_text(adapter.asked("go on")[0])
    passed("Resumes in a new process")


@pytest.mark.parametrize("adapter", ["claude v2", "codex v2"], indirect=True)
async def test_being_signed_out_is_recognised_whenever_the_adapter_says_so(adapter, passed):
    adapter.env.pop("ANTHROPIC_API_KEY", None)
    config = Path(adapter.env["HOME"], ".codex", "config.toml")
    if config.exists():
        config.write_text(config.read_text().replace('env_key = "SCRIPTED_API_KEY"', "requires_openai_auth = true"))
    connection = await adapter.start()

    async def first_turn():
        await connection.new_session(adapter.spec("ask"))
        await connection.prompt("hello")

    assert await code_of(first_turn()) == "AGENT_SIGNED_OUT"
    assert await connection.is_still_signed_out(adapter.cwd)
    passed("Being signed out is recognised")
