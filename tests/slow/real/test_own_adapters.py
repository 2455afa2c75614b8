"""Pi, DeepSeek Harness and Grok, each behind our own adapter."""

import asyncio
import shlex
import uuid

import pytest

from tests.real.test_adapters import arguments_under, code_of, try_as_worker
from tests.real.test_main_job import coordinate_and_work
from tests.support.real_agents import node_modules, shell_rule, tool_rule, user_text, write_rule
from tests.support.tool_server import tool_server

pytestmark = [pytest.mark.real_agents, pytest.mark.timeout(400)]

each_adapter = pytest.mark.parametrize("adapter", ["pi v1", "deepseek v1", "grok v1"], indirect=True)
PROMPT = 'You coordinate the 港口.\nKeep "{{model}}", {{unknown}}, $HOME and !!js 1 as they are 🚢.'
# How the release started each, with no adapter of ours.
RELEASED = {"pi": ["pi-acp"], "deepseek": ["dsh", "--profile", "acp"], "grok": ["grok", "agent", "stdio"]}


@each_adapter
async def test_it_coordinates_and_works(adapter, deck, passed):
    await coordinate_and_work(adapter, deck, passed)


@each_adapter
async def test_a_worker_edits_runs_stops_and_goes_on(adapter, passed):
    with tool_server() as tools:
        await try_as_worker(adapter, tools, passed)


@each_adapter
async def test_a_read_only_session_changes_nothing_though_every_request_is_allowed(adapter, passed):
    name = adapter.name
    adapter.model.load(
        [
            tool_rule(name, "take a note", "take_note", {"text": "noted"}),
            write_rule(name, "write it", adapter.cwd / "patched.txt", "no"),
            shell_rule(name, "run it", "touch touched.txt"),
        ]
    )
    with tool_server() as (server, notes):
        first = await adapter.start()
        session = await first.new_session(adapter.spec("read_only", system_prompt=PROMPT, mcp_servers=[server]))
        await first.prompt("take a note")
        assert notes == ["noted"]
        assert PROMPT in adapter.asked("take a note")[0].system
        assert "a-test-token" not in arguments_under(first.process)
        await first.close()

        spec = adapter.spec("read_only", system_prompt=PROMPT, mcp_servers=[server])
        second = await adapter.start()
        assert await code_of(second.reopen(str(uuid.uuid4()), spec)) == "SESSION_LOST"
        passed("A lost session is recognised")
        assert (await second.reopen(session.id, spec)).limits_applied
        for order in ("write it", "run it"):
            await second.prompt(order)
            assert any(request.last_result for request in adapter.asked(order))
    assert list(adapter.cwd.iterdir()) == []
    assert adapter.asked("run it")[0].system.count(PROMPT) == 1
    assert not any("You coordinate" in user_text(request) for request in adapter.model.requests)


@each_adapter
async def test_an_edit_that_is_refused_is_not_made(adapter):
    adapter.model.load([write_rule(adapter.name, "write it", adapter.cwd / "notes.md", "no")])
    connection = await adapter.start()
    adapter.host.answer = "reject_once"
    await connection.new_session(adapter.spec("ask"))
    await connection.prompt("write it")
    assert list(adapter.cwd.iterdir()) == []
    assert "failed" in [call.status for call in adapter.host.calls()]


@each_adapter
async def test_a_conversation_from_before_the_adapter_goes_on_under_its_limits(adapter, passed):
    ours = adapter.command
    adapter.command = RELEASED[adapter.name]
    adapter.env["DSH_HOME"] = str(adapter.home / ".dsh")
    earlier = await adapter.start()
    session = await earlier.new_session(adapter.spec("ask"))
    await earlier.prompt("Remember the lighthouse")
    await earlier.close()

    adapter.command = ours
    del adapter.env["DSH_HOME"]
    adapter.model.load([write_rule(adapter.name, "write it", adapter.cwd / "notes.md", "no")])
    later = await adapter.start()
    adapter.host.answer = "reject_once"
    await later.reopen(session.id, adapter.spec("ask"))
    await later.prompt("write it")
    assert "Remember the lighthouse" in user_text(adapter.asked("write it")[0])
    assert list(adapter.cwd.iterdir()) == []
    passed("Resumes a session from before our adapter")


@each_adapter
async def test_acpx_drives_it(adapter, passed):
    adapter.model.load([{"text": "Hello, Ada."}])
    options = ["--agent", shlex.join(adapter.command), "--format", "quiet", "--approve-all"]
    process = await asyncio.create_subprocess_exec(
        *[node_modules() / ".bin/acpx", *options, "exec", "I am Ada"],
        cwd=adapter.cwd,
        env=adapter.env,
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
    )
    output, _ = await process.communicate()
    assert (process.returncode, output.decode()) == (0, "Hello, Ada.\n")
    passed("`acpx` drives our adapter")


@pytest.mark.parametrize("adapter", ["deepseek v1", "grok v1", "kimi v1"], indirect=True)
async def test_being_signed_out_is_recognised(adapter, passed):
    adapter.env.pop("DEEPSEEK_API_KEY", None)  # it gives a key that is turned down no sign of its own
    adapter.model.load([{"status": 401}])
    connection = await adapter.start()
    await connection.new_session(adapter.spec("ask"))
    assert await code_of(connection.prompt("hello")) == "AGENT_SIGNED_OUT"
    passed("Being signed out is recognised")
