import subprocess
import sys
import time

import pytest

from quarterdeck.api.methods.requests import Answer
from quarterdeck.api.methods.triggers import (
    ConfirmTrigger,
    GetTrigger,
    ListTriggers,
    PauseTrigger,
    RunTrigger,
    SaveTrigger,
)
from quarterdeck.domain.triggers import ScheduleSource
from quarterdeck.store.tables.triggers import TriggerRow
from tests.support.engine import refused, until

# Always half a day away, so that no real run falls within a test.
DAILY = ScheduleSource(when=f"daily {(time.gmtime().tm_hour + 12) % 24}:00", zone="UTC")
DAY = 24 * 3600


async def stay_down(shop, trigger, seconds):
    def turn_back(tx):
        tx.get(TriggerRow, trigger.id).since = tx.now - seconds

    await shop.deck.engine.store.write(turn_back)
    await shop.restart()


async def test_missed_runs_become_one_and_so_do_runs_that_nobody_has_taken(deck, shop):
    trigger = await shop.add(DAILY)
    assert time.time() < trigger.next_run < time.time() + DAY
    await stay_down(shop, trigger, 9 * DAY)
    await shop.restart()
    (run,) = await shop.history()
    assert (run.title.code, run.state, run.repeats) == ("ran_late", "waiting", 0)
    await stay_down(shop, trigger, DAY)
    assert [each.repeats for each in await shop.history()] == [1]

    await deck.say("hello")
    await deck.settle()
    assert [wake.count("Look into it.") for wake in shop.wakes()] == [1]
    await stay_down(shop, trigger, DAY)
    await deck.settle()
    assert [(each.title.code, each.state) for each in await shop.history()][1:] == [("ran", "delivered")]


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the process's zone cannot be changed")
async def test_a_waiting_schedule_follows_the_machine_to_another_time_zone(shop, monkeypatch):
    monkeypatch.setattr("quarterdeck.engine.triggers.clock.LOOK_SECONDS", 0.02)
    real = time.time
    try:
        with monkeypatch.context() as patch:
            patch.setenv("TZ", "UTC0")
            await shop.add(ScheduleSource(when=f"daily {(time.gmtime().tm_hour + 6) % 24}:00"))
            patch.setenv("TZ", "EAST-4")
            patch.setattr(time, "time", lambda: real() + 3 * 3600)
            assert [each.title.code for each in await shop.until_history(bool)] == ["ran"]
    finally:
        time.tzset()


async def test_a_run_fires_when_the_wall_clock_has_jumped_past_it(shop, monkeypatch):
    monkeypatch.setattr("quarterdeck.engine.triggers.clock.LOOK_SECONDS", 0.02)
    await shop.add(DAILY)
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() + 3 * DAY)
    assert [each.title.code for each in await shop.until_history(bool)] == ["ran_late"]


async def test_pausing_lets_the_engine_go_and_is_not_made_up_for_but_run_now_works(deck, shop):
    trigger = await shop.add(DAILY)
    assert await deck.engine.triggers.has_work()
    assert (await shop.call(PauseTrigger)).next_run is None
    await stay_down(shop, trigger, 3 * DAY)
    assert not await deck.engine.triggers.has_work()
    assert (await shop.call(RunTrigger)).undelivered == 1
    await shop.call(PauseTrigger, paused=False)
    assert [each.title.code for each in await shop.history()] == ["ran_by_hand"]

    with refused("NAME_TAKEN"):
        await shop.add(DAILY, " WATCH ")
    with refused("BAD_MINUTE"):
        await shop.add(ScheduleSource(when="99 * * * *"), trigger="watch")
    assert (await shop.call(GetTrigger)).source == DAILY
    assistant = await deck.connect(origin="assistant")
    with refused("REFUSED_TO_ASSISTANT"):
        await assistant.call(SaveTrigger(project="shop", name="mine", instruction="Go.", source=DAILY))


async def test_a_proposal_waits_in_needs_you_and_does_nothing_until_it_is_confirmed(deck, shop):
    def proposal(name, **source):
        return {"mcp": "propose_trigger", "arguments": {"name": name, "instruction": "Tidy up.", **source}}

    async def states():
        return {each.name: each.state for each in await deck.call(ListTriggers(project="shop"))}

    steps = [proposal(name, schedule=DAILY.when, zone="UTC") for name in ("yes", "no", "page", "unclear")]
    deck.agent.script([{"when": "suggest", "times": 1, "steps": [*steps, proposal("bad", schedule="often")]}])
    await deck.say("suggest")
    assert "is not a schedule" in deck.agent.results("mcp")[-1]
    await stay_down(shop, await shop.call(GetTrigger, "yes"), 3 * DAY)
    assert len((await deck.settle()).needs_you) == 1
    assert not await deck.engine.triggers.has_work()
    with refused("NOT_CONFIRMED"):
        await shop.call(RunTrigger, "yes")
    with refused("NOT_CONFIRMED"):
        await shop.call(PauseTrigger, "yes", paused=False)

    asked = {each.title.split("“")[1][:-2]: each for each in await deck.engine.requests.inbox()}
    assert "Tidy up." in asked["yes"].details and DAILY.when in asked["yes"].details
    await deck.call(Answer(request=asked["unclear"].id, text="do not confirm yet"))
    await deck.call(Answer(request=asked["yes"].id, option="confirm"))
    await deck.call(Answer(request=asked["no"].id, option="decline"))
    await shop.call(ConfirmTrigger, "page")
    await deck.settle()
    assert await states() == {"yes": "active", "page": "active", "unclear": "proposed"}
    assert await deck.engine.requests.inbox() == [] and await shop.history("yes") == []


async def test_an_event_whose_turn_the_engine_did_not_outlive_comes_again_marked_as_repeated(deck, shop):
    deck.agent.script([{"when": "Look into it", "times": 1, "steps": [{"hang": True}]}])
    await deck.say("hello")
    await shop.add(DAILY)
    await shop.call(RunTrigger)
    await until(lambda: deck.agent.results("hang"))
    await shop.restart()
    await deck.settle()
    assert ["Repeated" in wake for wake in shop.wakes()] == [False, True]
    assert [each.state for each in await shop.history()] == ["delivered"]


def test_the_engine_loads_no_library_for_a_kind_of_trigger_that_it_lacks():
    look = "import sys, quarterdeck.engine.engine; print({'aiohttp', 'slack_sdk', 'keyring'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", look], capture_output=True, text=True).stdout == "set()\n"
