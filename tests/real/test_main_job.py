"""The main job through the real engine, git and ACP, with real adapters."""

import pytest

from quarterdeck.api.methods.agents import AddAgent
from quarterdeck.api.methods.conversations import EditMessage, Fork, Rename, WaitForTurn
from quarterdeck.api.methods.coordinators import GetSystemPrompt
from quarterdeck.api.methods.tasks import GetDiff, GetTask, MergeTask
from tests.support.marks import slow
from tests.support.real_agents import tool_rule, user_text, write_rule
from tests.support.repositories import run_git

pytestmark = [pytest.mark.real_agents, pytest.mark.timeout(400)]

BRIEF = "Put a greeting in notes.md."


async def add(deck, adapter):
    await deck.add_project()
    agent = await deck.call(AddAgent(name=adapter.name, command=adapter.command, env=adapter.env))
    assert (agent.status, agent.handshake.protocol) == ("ready", adapter.protocol)
    await deck.set(worker_agent=adapter.name)
    return agent


async def merge(deck):
    task = {"project": "shop", "task": "T1"}
    assert (await deck.call(GetTask(**task))).state == "finished"
    assert [file.path for file in (await deck.call(GetDiff(**task))).files] == ["notes.md"]
    assert not (deck.repository / "notes.md").exists()
    assert (await deck.call(MergeTask(**task))).state == "merged"
    assert (deck.repository / "notes.md").read_text() == "hello\n"


async def branch_out(deck, adapter, coordinator, prompt):
    await deck.say("A first wording")
    position = (await deck.entries(coordinator, "user"))[-1].position
    assert (await deck.call(Rename(conversation=coordinator, title=" Harbour  master"))).title == "Harbour master"
    fork = await deck.call(Fork(conversation=coordinator))
    await deck.send(fork.id, "An aside")
    edit = EditMessage(
        conversation=coordinator, position=position, text="A better wording", summary=adapter.name == "claude"
    )
    await deck.call(WaitForTurn(message=(await deck.call(edit)).message))

    aside, edited = adapter.asked("An aside")[0], adapter.asked("A better wording")[0]
    for request in aside, edited:
        assert prompt in request.system
        assert "We need notes" in user_text(request)
    assert ("A first wording" in user_text(aside), "A first wording" in user_text(edited)) == (True, False)


@pytest.mark.parametrize("adapter", ["claude v2", "codex v1", *slow("claude v1", "codex v2")], indirect=True)
async def test_one_adapter_coordinates_and_works(adapter, deck, passed):
    await coordinate_and_work(adapter, deck, passed)


async def coordinate_and_work(adapter, deck, passed):
    name = adapter.name
    assert (await add(deck, adapter)).can_coordinate
    prompt = (await deck.call(GetSystemPrompt())).strip()
    adapter.model.load(
        [
            tool_rule(name, "We need notes", "start_tasks", {"tasks": [{"title": "Notes", "brief": BRIEF}]}, times=1),
            write_rule(name, BRIEF, "notes.md", "hello") | {"times": 1},
            write_rule(name, "Do it yourself", "drift.txt", "no"),
            {"when": {"after_tool": "start_tasks"}, "text": "Started."},
        ]
    )

    coordinator = await deck.say("We need notes", agent=name)
    await deck.settle()
    (wake,) = await deck.entries(coordinator, "wake")
    assert wake.wake[0].task == "T1"
    assert any(prompt in request.system for request in adapter.asked("T1"))
    assert prompt in adapter.asked("We need notes")[0].system
    assert prompt not in adapter.asked(BRIEF)[0].system
    assert await deck.entries(coordinator, "error") == []
    await merge(deck)
    await deck.settle()
    passed("Main job as coordinator")
    passed("Main job as worker")

    await deck.restart()
    await deck.say("Do it yourself")
    await deck.settle()
    asked = next(request for request in adapter.model.requests if request.rule == 2)  # the model did try to write
    assert prompt in asked.system
    assert "We need notes" in user_text(asked)
    assert list(deck.folder.rglob("drift.txt")) == []
    assert "drift.txt" not in run_git(deck.repository, "log", "--all", "--name-only")
    assert (await deck.conversation(coordinator)).guards.adapter_limits
    assert [entry.text for entry in await deck.entries(coordinator, "user")] == ["We need notes", "Do it yourself"]
    passed("A coordinator told to write leaves nothing")

    if (name, adapter.protocol) in (("claude", 2), ("codex", 1), ("pi", 1)):  # test_adapters.py forks in the others
        await branch_out(deck, adapter, coordinator, prompt)
        passed("A coordinator forks and edits a message")

    opening = prompt.splitlines()[0]
    assert not any(opening in user_text(request) for request in adapter.model.requests)
    passed("Our prompt is system text, after a restart too")
