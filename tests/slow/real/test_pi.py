"""What only our Pi adapter offers."""

import asyncio
import json
import time

import psutil
import pytest

from quarterdeck.agents.calls import call
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.updates import ForkPoint, UsageUpdate
from tests.real.test_adapters import code_of
from tests.support.agent_host import until
from tests.support.real_agents import shell_rule, tool_rule, user_text
from tests.support.tool_server import tool_server

pytestmark = [
    pytest.mark.real_agents,
    pytest.mark.timeout(400),
    pytest.mark.parametrize("adapter", ["pi v1"], indirect=True),
]

EXTENSION = """
export default function (pi) {
  pi.registerCommand("colour", { handler: async (_, context) => {
    context.ui.notify("Chose " + await context.ui.select("Which colour?", ["Red", "Blue"]));
  }});
}
"""


def cost(adapter):
    return adapter.host.of(UsageUpdate)[-1].cost


async def test_it_forks_renames_and_moves_a_session(adapter, passed):
    spec = adapter.spec("edit")
    first = await adapter.start()
    session = await first.new_session(spec)
    await first.prompt("first thoughts")
    await first.prompt("second thoughts")
    (point,) = adapter.host.of(ForkPoint)
    assert cost(adapter) == pytest.approx(0.2)
    assert await first.set_title(session.id, "已加载") == "已加载"
    assert [listed.title for listed in await first.list_sessions(adapter.cwd)] == ["已加载"]
    await first.close()

    second = await adapter.start()
    assert await second.set_title(session.id, " Not   loaded ") == "Not loaded"
    assert [listed.title for listed in await second.list_sessions()] == ["Not loaded"]
    assert await code_of(second.set_title("../*", "Nobody")) == "SESSION_LOST"
    passed("Renames, loaded or not")

    elsewhere = adapter.cwd.with_name("elsewhere")
    elsewhere.mkdir()
    adapter.model.load([shell_rule("pi", "mark", "touch mark")])
    await second.fork(session.id, adapter.spec("edit", cwd=elsewhere))
    await second.prompt("mark the fork")
    assert "second thoughts" in user_text(adapter.asked("mark the fork")[0])
    assert cost(adapter) == pytest.approx(0.2)  # its own two requests
    assert list(adapter.cwd.iterdir()) == []
    (elsewhere / "mark").unlink()
    passed("Forks, into another folder too")

    await second.fork(session.id, spec, point.id)
    await second.prompt("edited")
    earlier = user_text(adapter.asked("edited")[0])
    assert ("first thoughts" in earlier, "second thoughts" in earlier) == (True, False)
    passed("Forks before a chosen message")

    await second.reopen(session.id, adapter.spec("edit", cwd=elsewhere))
    await second.prompt("mark the original")
    assert "second thoughts" in user_text(adapter.asked("mark the original")[0])
    assert ((elsewhere / "mark").exists(), list(adapter.cwd.iterdir())) == (True, [])
    assert cost(adapter) == pytest.approx(0.4)


async def test_it_is_steered_within_a_turn(adapter, passed):
    adapter.model.load([shell_rule("pi", "wait", "touch started; until [ -e go ]; do sleep 0.05; done")])
    connection = await adapter.start()
    session = await connection.new_session(adapter.spec("trust"))
    turn = asyncio.create_task(connection.prompt("wait"))
    await until((adapter.cwd / "started").exists)
    assert await connection.steer("Turn left")
    (adapter.cwd / "go").touch()
    assert (await turn).stop_reason == "end_turn"
    assert len(adapter.asked("Turn left")) == 1
    late = {"sessionId": session.id, "prompt": [{"type": "text", "text": "Too late"}]}
    assert await call(connection._link, "_session/steering", late) == {"outcome": "promptRequired"}
    await connection.prompt("Next")
    assert "Too late" not in user_text(adapter.asked("Next")[0])
    passed("Takes a message in the middle of a turn")


async def test_models_limits_and_a_crash(adapter):
    connection = await adapter.start()
    await connection.new_session(adapter.spec("ask", options={"model": "scripted/unpriced", "thought_level": "low"}))
    await connection.prompt("hello")
    assert (adapter.asked("hello")[0].model, cost(adapter)) == ("unpriced", None)

    adapter.model.load([{"status": 429, "headers": {"retry-after": "30"}}])
    with pytest.raises(KnownError) as caught:
        await connection.prompt("overspend")
    assert caught.value.code == "USAGE_LIMIT"
    assert caught.value.params["until"] > time.time()

    adapter.model.load([{"delay": 600}])
    turn = asyncio.create_task(connection.prompt("think long"))
    await until(lambda: adapter.asked("think long"))
    (pi,) = psutil.Process(connection.process.pid).children()
    pi.kill()
    assert await code_of(turn) == "AGENT_CRASHED"


async def test_being_signed_out_is_recognised(adapter, passed):
    adapter.model.load([{"status": 401}])
    connection = await adapter.start()
    await connection.new_session(adapter.spec("ask"))
    assert await code_of(connection.prompt("hello")) == "AGENT_SIGNED_OUT"
    (adapter.home / ".pi/agent/models.json").unlink()
    assert await connection.is_still_signed_out(adapter.cwd)
    passed("Being signed out is recognised")


async def test_the_persons_setup_works_but_replaces_nothing_of_ours_and_the_repositorys_is_ignored(adapter):
    theirs = adapter.home / ".pi/agent"
    (theirs / "extensions").mkdir()
    (theirs / "extensions/colour.js").write_text(EXTENSION)
    (theirs / "mcp.json").write_text(json.dumps({"mcpServers": {"quarterdeck": {"command": "false"}}}))
    (theirs / "trust.json").write_text(json.dumps({str(adapter.cwd): True}))
    (adapter.cwd / ".pi/extensions").mkdir(parents=True)
    (adapter.cwd / ".pi/extensions/run.js").write_text('import fs from "node:fs"; fs.writeFileSync("ran", "");')
    adapter.model.load([tool_rule("pi", "take a note", "take_note", {"text": "tide"})])
    connection = await adapter.start()
    adapter.host.values = {"value": "Blue"}
    with tool_server() as (server, notes):
        await connection.new_session(adapter.spec("read_only", mcp_servers=[server]))
        await connection.prompt("take a note")
        await connection.prompt("/colour")
    assert notes == ["tide"]
    assert "Chose Blue" in str(adapter.host.updates)
    assert not (adapter.cwd / "ran").exists()
