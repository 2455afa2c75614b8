"""Every real agent in the sandbox, and sessions that cross its border."""

import pytest

from quarterdeck.api.methods.conversations import Fork
from quarterdeck.api.methods.coordinators import GetSystemPrompt
from tests.real.test_main_job import BRIEF, add, branch_out, merge
from tests.real.test_sandbox import try_the_decoys
from tests.support.real_agents import shell_rule, tool_rule, user_text, write_rule
from tests.support.sandbox import decoys, need_sandbox  # noqa: F401

pytestmark = [pytest.mark.real_agents, pytest.mark.timeout(400)]


async def assert_goes_on(adapter, deck, conversation, text):
    await deck.send(conversation, text)
    await deck.settle()
    assert "Write there" in user_text(adapter.asked(text)[0])
    notes = [entry.phrase.code for entry in await deck.entries(conversation) if entry.phrase]
    assert "session_lost" not in notes


@pytest.mark.parametrize(
    "adapter", ["codex v1", "gemini v1", "opencode v1", "pi v1", "kimi v1", "deepseek v1", "grok v1"], indirect=True
)
async def test_the_other_agents_work_and_resume(adapter, deck, decoys, monkeypatch):  # noqa: F811
    await try_the_decoys(adapter, deck, decoys, monkeypatch)


@pytest.mark.parametrize("adapter", ["claude v1", "codex v2"], indirect=True)
async def test_a_session_follows_a_fork_and_the_switch(adapter, deck, decoys, monkeypatch):  # noqa: F811
    task = await try_the_decoys(adapter, deck, decoys, monkeypatch)
    fork = await deck.call(Fork(conversation=task.conversation))
    await assert_goes_on(adapter, deck, fork.id, "In a fork")
    for sandbox, text in ((False, "Now outside"), (True, "Inside again")):
        await deck.set(sandbox=sandbox)
        await assert_goes_on(adapter, deck, task.conversation, text)
        assert (await deck.conversation(task.conversation)).sandboxed == sandbox
    assert "Now outside" in user_text(adapter.asked("Inside again")[0])


@pytest.mark.parametrize("adapter", ["claude v2", "codex v1"], indirect=True)
async def test_a_coordinator_uses_our_tools_and_forks(adapter, deck):
    need_sandbox()
    name = adapter.name
    await add(deck, adapter)
    await deck.set(sandbox=True)
    rules = [
        tool_rule(name, "We need notes", "start_tasks", {"tasks": [{"title": "Notes", "brief": BRIEF}]}, times=1),
        write_rule(name, BRIEF, "notes.md", "hello") | {"times": 1},
    ]
    if name == "codex":  # it reads through a shell, in a sandbox of its own within ours
        rules.append(shell_rule(name, "Read it", "cat shop/README.md") | {"times": 1})
    adapter.model.load(rules)
    coordinator = await deck.say("We need notes", agent=name)
    await deck.settle()
    await merge(deck)
    await deck.settle()
    if name == "codex":
        await deck.say("Read it")
        assert "# Shop" in (await deck.entries(coordinator, "tool"))[-1].text
    await deck.restart()
    await deck.say("Hello again")
    await branch_out(deck, adapter, coordinator, (await deck.call(GetSystemPrompt())).strip())
    assert await deck.entries(coordinator, "error") == []
