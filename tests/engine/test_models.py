"""Choosing a model and its effort. Nothing ever runs on another."""

import pytest

from quarterdeck.api.methods.agents import ListModels
from quarterdeck.api.methods.conversations import Resume, SetOption
from quarterdeck.api.methods.library import SaveRole
from quarterdeck.api.methods.tasks import ListTasks
from quarterdeck.domain.agents import Choice, SessionOption
from quarterdeck.domain.roles import Role
from tests.support.engine import refused
from tests.support.tasks import Crew

NAMES = {"small": "Wren 2", "large": "Condor 5", "plan": "Plan first"}


@pytest.fixture
async def shop(deck):
    deck.agent = type(deck.agent)(deck.folder / "agent", names=NAMES, efforts=["low", "high"])
    await deck.add_project()
    return deck


async def running_on(deck, conversation):
    """As the agent reports it."""
    return {each.id: each.value for each in (await deck.conversation(conversation)).options}


@pytest.mark.parametrize(
    ("name", "found"), [("a", "a"), ("A", "A"), (" wren ", "a"), ("B", "b"), ("Twin", None), ("wre", None)]
)
def test_a_choice_is_found_by_its_id_or_a_name_that_only_it_has(name, found):
    names = {"a": "Wren", "A": "b", "b": "Twin", "c": "Twin"}
    option = SessionOption(id="model", name="", choices=[Choice(id=id, name=each) for id, each in names.items()])
    assert getattr(option.choice_named(name), "id", None) == found


async def test_a_coordinator_starts_on_the_named_model_and_can_change_it(shop):
    with refused("MODEL_UNKNOWN") as refusal:
        await shop.say("hello", model="Eagle")
    assert "Wren 2 (small), Condor 5 (large)" in str(refusal.value)
    assert (await shop.project()).coordinator is None and not shop.agent.prompts()

    coordinator = await shop.say("hello", model="condor 5", effort="high")
    assert await running_on(shop, coordinator) == {"mode": "default", "model": "large", "effort": "high"}
    with refused("EFFORT_UNKNOWN"):
        await shop.say("again", effort="heroic")
    await shop.say("again", model="small")
    assert (await shop.conversation(coordinator)).model == "Wren 2"


async def test_a_role_takes_shown_names_and_stops_at_a_model_that_is_gone(shop):
    await shop.call(SaveRole(role=Role(name="big", model="Condor 5", mode="Plan first")))
    await shop.call(SaveRole(role=Role(name="gone", model="Dodo")))
    chat = await shop.chat(role="gone")
    with refused("MODEL_UNKNOWN"):
        await shop.send(chat, "hello")
    assert not shop.agent.prompts()
    assert (await shop.conversation(chat)).model == "Dodo"
    await shop.call(SetOption(conversation=chat, option="model", value="Condor 5"))
    await shop.call(Resume(conversation=chat))
    await shop.settle()
    assert len(shop.agent.prompts()) == 1 and (await running_on(shop, chat))["model"] == "large"

    chat = await shop.chat(role="big")
    await shop.send(chat, "hello")
    assert await running_on(shop, chat) == {"mode": "plan", "model": "large", "effort": "low"}


async def test_an_agent_that_cannot_or_does_not_switch_gets_no_prompt(shop):
    await shop.call(SaveRole(role=Role(name="big", model="large")))
    for name, code, settings in (
        ("deaf", "MODEL_NOT_SET", {"ignores_model": True}),
        ("one", "NO_MODELS", {"models": []}),
    ):
        agent = await shop.add_agent(name, **settings)
        with refused(code):
            await shop.send(await shop.chat(name, role="big"), "hello")
        assert not agent.prompts()


async def test_a_task_has_its_own_model_or_the_projects_and_shows_its_cost(shop):
    crew = Crew(shop)
    models, efforts = await shop.call(ListModels(name="scripted"))
    assert [each.name for each in (*models.choices, *efforts.choices)] == ["Wren 2", "Condor 5", "low", "high"]
    await shop.set(worker_agent="scripted", worker_model="Condor 5", worker_effort="high")
    with refused("MODEL_UNKNOWN"):
        await shop.set(worker_model="Eagle")
    assert "no model" in await crew.use_tool("start_tasks", tasks=[{"title": "a", "brief": "b", "model": "Eagle"}])
    assert await shop.call(ListTasks(project="shop")) == []

    usual = await crew.start("Usual", {"usage": 1, "size": 9, "cost": 0.25}, {"say": "Done."})
    own = await crew.start("Own", {"say": "Done."}, model="small")
    await shop.settle()
    usual, own = await crew.get(usual), await crew.get(own)
    assert (usual.model, usual.effort, usual.cost) == ("Condor 5", "high", 0.25)
    assert (own.model, own.effort, own.cost) == ("Wren 2", "low", None)
