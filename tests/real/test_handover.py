"""From one vendor's coordinator to another's. The workers are scripted, so that the test decides when they finish."""

import pytest

from quarterdeck.api.methods.agents import AddAgent
from quarterdeck.api.methods.coordinators import GetSystemPrompt, ReplaceCoordinator
from tests.support.engine import until
from tests.support.real_agents import launch_recipe, node_modules, tool_rule, user_text
from tests.support.scripted_model import ScriptedModel

pytestmark = [pytest.mark.real_agents, pytest.mark.timeout(400)]

DECISION = "Prices are stored in whole cents."


@pytest.mark.slow
async def test_codex_takes_over_from_claude_while_three_tasks_run(scrubbed, deck):
    work = [{"gate": "finish"}, {"write": "${name}.txt", "text": "done"}, {"say": "Built ${name}."}]
    deck.agent.script([{"match": r"Build the (?P<name>\w+)", "steps": work}])
    await deck.add_project(worker_agent="scripted")
    names = ("cart", "till", "shelf")
    tasks = [{"title": name, "brief": f"Build the {name}"} for name in names]
    rules = [
        tool_rule("claude", "Note how we price", "write_memory", {"path": "decisions.md", "text": DECISION}, times=1),
        tool_rule("claude", "Open the shop", "start_tasks", {"tasks": tasks}, times=1),
    ]
    with ScriptedModel(rules) as claude, ScriptedModel() as codex:
        for name, model in (("claude", claude), ("codex", codex)):
            command, env = launch_recipe(name, node_modules(), deck.folder / f"{name}-home", model.url)
            await deck.call(AddAgent(name=name, command=command, env=env))
        old = await deck.say("Note how we price", agent="claude")
        await deck.say("Open the shop")
        await until(lambda: len(deck.agent.results("gate")) == 3)

        new = await deck.call(ReplaceCoordinator(project="shop", agent="codex"))
        deck.agent.open_gate("finish")
        await deck.settle()

    prompt = (await deck.call(GetSystemPrompt())).strip()
    told = user_text([request for request in codex.requests if prompt in request.system][-1])
    assert DECISION in told and "Open the shop" in told
    assert all(f"Built {name}." in told for name in names)
    assert sorted(item.task for card in await deck.entries(new.id, "wake") for item in card.wake) == ["T1", "T2", "T3"]
    assert await deck.entries(old, "wake") == [] and (await deck.project()).coordinator == new.id
