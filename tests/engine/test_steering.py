"""Messages into a running turn, and reasons for refusals."""

import asyncio

import pytest

from quarterdeck.api.methods.conversations import Resume, Send, WaitForTurn
from quarterdeck.api.methods.requests import Answer, Inbox
from tests.support.engine import refused, until

WORK = {"when": "work", "steps": [{"say": "Before."}, {"gate": "go"}, {"say": "After."}]}


async def working(deck, rule=WORK, **settings):
    deck.agent.configure(**settings)
    deck.agent.script([rule])
    await deck.add_project()
    chat = await deck.chat()
    first = await deck.send(chat, "work", wait=False)
    await until(lambda: deck.agent.results("gate"))
    return chat, first


async def test_a_message_goes_into_the_running_turn_once(deck):
    chat, first = await working(deck, steering=True)
    sent = await deck.send(chat, "use tabs", wait=False, now=True)
    assert (sent.delivery, (await deck.conversation(chat)).queued) == ("steered", [])
    deck.agent.open_gate("go")
    for each in (first, sent):
        assert (await deck.call(WaitForTurn(message=each.message))).answer == "After."
    assert [entry.text for entry in await deck.entries(chat)] == ["work", "Before.", "use tabs", "After."]
    assert (deck.agent.results("steered"), len(deck.agent.prompts())) == (["use tabs"], 1)
    assert (await deck.send(chat, "idle", wait=False, now=True)).delivery == "next_turn"


@pytest.mark.parametrize("cause", ["unsupported", "turn ends", "error", "restart"])
async def test_a_message_that_the_turn_does_not_take_starts_the_next_one(deck, cause):
    before = {"_session/steering": [{"error": "No"} if cause == "error" else {"gate": "answer"}]}
    chat, _ = await working(deck, steering=cause != "unsupported", before=before)
    sending = asyncio.create_task(deck.call(Send(conversation=chat, text="use tabs", now=True)))
    await until(lambda: sending.done() or deck.agent.requests("_session/steering"))
    if cause == "restart":
        sending.cancel()
        await deck.restart()
        await deck.call(Resume(conversation=chat))
    else:
        if cause == "turn ends":
            deck.agent.open_gate("go")
            await until(lambda: deck.agent.sessions()[0]["turns"])
            deck.agent.open_gate("answer")
        assert (await sending).delivery == ("unsupported" if cause == "unsupported" else "next_turn")
        deck.agent.open_gate("go")
    await deck.settle()
    (prompt,) = deck.agent.prompts()[1:]
    lead_in, _, text = prompt.rpartition("\n\n")
    assert (text, deck.agent.results("steered")) == ("use tabs", [])
    assert ("do not act on it twice" in lead_in) == (cause == "restart")  # only then has the agent not said
    assert [entry.text for entry in await deck.entries(chat, "user")] == ["work", "use tabs"]


async def test_the_coordinator_steers_a_worker(deck):
    start = {"mcp": "start_tasks", "arguments": {"tasks": [{"title": "Job", "brief": "work"}]}}
    steer = {"mcp": "message_task", "arguments": {"task": "T1", "text": "use tabs", "now": True}}
    rules = [{"when": "delegate", "steps": [start]}, {"when": "redirect", "steps": [steer]}]
    deck.agent.configure(steering=True)
    deck.agent.script([*(rule | {"coordinator": True, "times": 1} for rule in rules), WORK | {"coordinator": False}])
    await deck.add_project()
    await deck.say("delegate")
    await until(lambda: deck.agent.results("gate"))
    await deck.say("redirect")
    assert "into the running turn of T1" in deck.agent.results("mcp")[-1]
    assert deck.agent.results("steered") == ["use tabs"]
    deck.agent.open_gate("go")
    await deck.settle()
    assert '<data source="T1 report">\nAfter.' in deck.agent.prompts()[-1]  # it was all one turn


async def test_a_refusal_carries_its_reason(deck):
    rule = {"when": "work", "steps": [{"gate": "go"}, {"ask": "rm -r build"}, {"gate": "end"}]}
    await working(deck, rule, steering=True)
    deck.agent.open_gate("go")
    (request,) = await until(lambda: deck.call(Inbox()))
    with refused("REASON_NEEDS_REFUSAL"):
        await deck.call(Answer(request=request.id, option="allow", reason="why not"))
    answered = await deck.call(Answer(request=request.id, option="reject", reason=" use make clean "))
    assert answered.reason == "use make clean"
    assert await until(lambda: deck.agent.results("steered")) == ["I refused that request: use make clean"]
    assert await until(lambda: deck.agent.results("ask")) == ["reject"]
