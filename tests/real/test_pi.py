"""The real Pi behind our adapter. The longer stories are in tests/slow."""

import asyncio

import pytest

from tests.support.acp_schema import check_traffic
from tests.support.agent_host import until
from tests.support.real_agents import shell_rule, tool_rule, user_text
from tests.support.tool_server import tool_server

pytestmark = [pytest.mark.real_agents, pytest.mark.timeout(400)]

PROMPT = "You work in the harbour."


@pytest.mark.parametrize("adapter", ["pi v1"], indirect=True)
async def test_pi_takes_our_prompt_and_tools_and_asks_before_a_command(adapter):
    adapter.model.load(
        [tool_rule("pi", "take a note", "take_note", {"text": "tide"}), shell_rule("pi", "run it", "touch touched")]
    )
    connection = await adapter.start()
    host = adapter.host
    with tool_server() as (server, notes):
        await connection.new_session(adapter.spec("edit", system_prompt=PROMPT, mcp_servers=[server]))
        assert (await connection.prompt("take a note")).tokens == 220
    assert (notes, [ask.own_tool for ask in host.asks]) == (["tide"], [True])
    request = adapter.asked("take a note")[0]
    assert (PROMPT in request.system, PROMPT in user_text(request)) == (True, False)
    check_traffic(1, host.traffic)

    host.answer = "reject_once"
    await connection.prompt("run it")
    assert host.asks[-1].command == "touch touched"
    host.answer = None
    turn = asyncio.create_task(connection.prompt("run it again"))
    await until(lambda: len(host.asks) == 3)
    await connection.cancel()
    assert (await turn).stop_reason == "cancelled"
    assert list(adapter.cwd.iterdir()) == []
