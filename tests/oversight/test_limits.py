"""An agent reaches its provider's usage limit."""

import time

import pytest

from quarterdeck.api.methods.agents import ListAgents
from quarterdeck.api.methods.usage import LiftLimit
from quarterdeck.engine.core.agents import change_agent
from quarterdeck.engine.usage.limits import Limits
from tests.support.tasks import rule


@pytest.fixture
async def limited(deck, crew):
    """One task that the limit stopped, and one behind it in the queue."""
    await deck.add_project(max_workers=1)
    crew.script(rule("<First>", {"usage_limit": "Come back later"}, times=1))
    first = await crew.start("First", {"say": "Done."})
    await deck.settle()
    crew.rules.clear()
    second = await crew.start("Second", {"say": "Done."})
    await deck.settle()
    assert [(await crew.get(each)).state for each in (first, second)] == ["blocked", "queued"]
    return first, second


async def finishes(crew, task):
    await crew.until(task, lambda task: task.state == "finished")


async def says_until(deck, moment):
    await deck.engine.store.write(lambda tx: change_agent(tx, "scripted", limited_until=moment))


async def test_the_person_can_say_that_it_is_over(deck, crew, limited):
    assert not await deck.engine.has_work()
    assert (await deck.call(LiftLimit(name="SCRIPTED"))).limited_until is None
    for task in limited:
        await finishes(crew, task)


async def test_the_queue_goes_on_in_time_but_a_stopped_task_only_by_the_persons_rule(deck, crew, limited, monkeypatch):
    monkeypatch.setattr(Limits, "least_wait", 0)
    await says_until(deck, time.time() + 0.2)
    await finishes(crew, limited[1])
    await deck.settle()
    assert (await crew.get(limited[0])).state == "blocked"
    await deck.set(resume_after_limit=True)
    await finishes(crew, limited[0])


async def test_a_limit_that_ends_while_the_machine_sleeps_is_noticed_after_a_restart_too(
    deck, crew, limited, monkeypatch
):
    monkeypatch.setattr(Limits, "clock_check", 0.05)
    await says_until(deck, time.time() + 5 * 3600)
    await deck.set(resume_after_limit=True)
    await deck.restart()
    await deck.settle()
    assert await deck.engine.usage.has_work()
    assert next(each for each in await deck.call(ListAgents()) if each.name == "scripted").limited_until

    clock = time.time
    monkeypatch.setattr(time, "time", lambda: clock() + 8 * 3600)  # the monotonic clock stays behind, as in sleep
    for task in limited:
        await finishes(crew, task)


async def test_an_agent_that_names_no_time_is_tried_again_under_that_rule(deck, crew, limited, monkeypatch):
    monkeypatch.setattr(Limits, "least_wait", 0)
    monkeypatch.setattr(Limits, "blind_retry", 0.1)
    await deck.set(resume_after_limit=True)
    for task in limited:
        await finishes(crew, task)
