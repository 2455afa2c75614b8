"""Steering, reasons and spending, with the real Claude and Codex through the engine."""

from contextlib import suppress

import psutil
import pytest

from quarterdeck.api.methods.conversations import WaitForTurn
from quarterdeck.api.methods.requests import Answer, Inbox
from quarterdeck.api.methods.usage import GetUsage
from tests.real.test_main_job import add
from tests.support.engine import refused, until
from tests.support.real_agents import shell_rule, user_text, write_rule

pytestmark = [pytest.mark.real_agents, pytest.mark.timeout(400)]


@pytest.mark.parametrize("adapter", ["claude v1", "claude v2", "codex v1", "codex v2"], indirect=True)
async def test_a_steer_and_a_reason_each_reach_the_model_once(adapter, deck):
    name = adapter.name
    assert (await add(deck, adapter)).handshake.capabilities.steering
    slow = {"when": {"user": "think long"}, "delay": 2, "text": "Thought."}
    adapter.model.load([{"when": {"user": "use tabs"}, "text": "Tabs."}, slow])
    chat = await deck.chat(name)
    first = await deck.send(chat, "think long", wait=False)
    await until(lambda: adapter.asked("think long"))
    assert (await deck.send(chat, "use tabs", wait=False, now=True)).delivery == "steered"
    assert (await deck.call(WaitForTurn(message=first.message))).answer == "Tabs."

    if name == "claude":
        adapter.model.load([shell_rule(name, "wait long", "sleep 20") | {"times": 1}])
        await deck.send(chat, "wait long", wait=False)
        await until(lambda: any(each.name() == "sleep" for each in psutil.Process().children(recursive=True)))
        assert (await deck.send(chat, "enough", wait=False, now=True)).delivery == "steered"
        await deck.settle()
        assert [entry.tool.status for entry in await deck.entries(chat, "tool")] in (["cancelled"], ["completed"])

    adapter.model.load([write_rule(name, "write it", "a.md", "a")])
    await deck.send(chat, "write it", wait=False)
    (request,) = await until(lambda: deck.call(Inbox()))
    assert [(edit.path, "+a" in edit.hunks) for edit in request.edits] == [("a.md", True)]
    adapter.model.load([{"when": {"after_tool": ""}, "delay": 0.5, "text": "Hm."}])
    await deck.call(Answer(request=request.id, option="reject_once", reason="no new files"))
    await deck.settle()

    for number in range(4):  # sent as the model answers, so about when the turn ends
        await deck.send(chat, f"round {number}", wait=False)
        await until(lambda number=number: adapter.asked(f"round {number}"))
        await deck.send(chat, f"late {number}", now=True)
        await deck.settle()
    await deck.send(chat, "the end")
    heard = user_text(adapter.asked("the end")[-1])
    once = ["use tabs", "no new files", *(f"late {number}" for number in range(4))]
    assert {text: heard.count(text) for text in once} == dict.fromkeys(once, 1)
    assert "round 0" not in user_text(adapter.asked("no new files")[0])


@pytest.mark.parametrize("adapter", ["claude v2"], indirect=True)
async def test_claudes_cost_is_right_or_unknown_and_a_wrong_key_is_named(adapter, deck):
    async def after_a_turn():
        await deck.send(chat, "spend")
        return (await deck.call(GetUsage(project="shop"))).total

    await add(deck, adapter)
    adapter.model.load([{"when": {"user": "spend", "offers": "Bash"}, "text": "Spent.", "input_tokens": 50_000}])
    chat = await deck.chat("claude")
    one = await after_a_turn()
    await deck.engine.core.sessions.close(chat)
    two = await after_a_turn()
    assert (two.cost, two.tokens) == (pytest.approx(2 * one.cost, rel=0.02), pytest.approx(2 * one.tokens, rel=0.02))
    assert two.turns_without_cost == 0
    assert len(adapter.asked("spend")) == 2
    assert not any("SUGGESTION" in request.last_user for request in adapter.model.requests)

    agent = psutil.Process(deck.engine.core.sessions.live(chat).connection.process.pid)
    for process in [*agent.children(recursive=True), agent]:
        with suppress(psutil.NoSuchProcess):  # it ended with the one before
            process.kill()
    await until(lambda: deck.engine.core.sessions.live(chat) is None)
    three = await after_a_turn()
    assert (three.cost, three.turns_without_cost) == (two.cost, 1)
    assert (await after_a_turn()).cost == pytest.approx(3 * one.cost, rel=0.02)

    adapter.model.load([{"status": 401}])
    with refused("AGENT_SIGNED_OUT"):
        await deck.send(chat, "wrong key")
    assert len(adapter.asked("wrong key")) <= 3
