"""Spending, the caps on it, and the summary on return."""

import time

import pytest

from quarterdeck.api.methods.conversations import Delete
from quarterdeck.api.methods.projects import ContinueProject
from quarterdeck.api.methods.tasks import ListTasks, MergeTask
from quarterdeck.api.methods.usage import GetSummary, GetUsage
from quarterdeck.domain.base import Phrase
from quarterdeck.domain.entries import WakeItem
from quarterdeck.domain.errors import KnownError
from quarterdeck.engine.core.agents import change_agent
from quarterdeck.engine.core.results import add_result
from tests.support.tasks import rule

TWO_TASKS = [{"title": f"More {n} ${{unique}}", "brief": "Do more."} for n in (1, 2)]


def spends(when, **usage):
    return {"when": when, "steps": [{"usage": 1, **usage}, {"say": "OK"}]}


async def usage_of(deck):
    return await deck.call(GetUsage(project="shop"))


@pytest.mark.parametrize(
    ("cap", "value", "code"),
    [
        ("max_wakes", 1, "WAKE_CAP"),
        ("max_unreviewed", 1, "UNREVIEWED_CAP"),
        ("max_daily_tokens", 100, "TOKEN_CAP"),
        ("max_daily_cost", 0.5, "COST_CAP"),
    ],
)
async def test_a_coordinator_that_answers_every_result_with_more_tasks_stops_at_each_cap(deck, cap, value, code):
    work = [{"write": "${unique}.txt", "text": "x"}, {"usage": 1, "tokens": 100, "cost": 0.5}, {"say": "Done."}]
    delegate = [{"mcp": "start_tasks", "arguments": {"tasks": TWO_TASKS[: 1 if cap == "max_wakes" else 2]}}]
    deck.agent.script([{"coordinator": True, "steps": delegate}, rule("Do more.", *work)])
    await deck.add_project(max_workers=1, **{cap: value})
    coordinator = await deck.say("go")

    async def finished_at_the_pause():
        board = await deck.settle()
        assert [card.reason.code for card in board.needs_you if card.id == coordinator] == [code]
        states = [task.state for task in await deck.call(ListTasks(project="shop"))]
        assert set(states) <= {"finished", "queued"}
        return states.count("finished")

    first = await finished_at_the_pause()
    assert first == (2 if cap == "max_wakes" else 1)
    await deck.call(ContinueProject(project="shop"))
    assert await finished_at_the_pause() == first + 1


async def test_work_that_follows_from_a_trigger_stops_at_the_daily_cap_instead(deck, crew):
    delegate = [{"mcp": "start_tasks", "arguments": {"tasks": TWO_TASKS[:1]}}]
    deck.agent.script([{"when": "News since", "coordinator": True, "steps": delegate}])
    project = await deck.add_project(max_trigger_wakes=2, max_wakes=0)
    await deck.say("hello")
    item = WakeItem(kind="trigger", summary=Phrase.of("lanes.queued"))
    await deck.engine.store.write(lambda tx: add_result(tx, project.id, item, "It is time.", from_trigger=True))
    await deck.settle()
    assert ((await deck.project()).paused.code, len(await crew.wakes())) == ("TRIGGER_CAP", 2)


async def test_only_what_is_reported_is_counted_and_a_total_may_begin_again(deck):
    totals = {"one": 0.5, "two": 0.75, "again": 0.25, "negative": -4}
    deck.agent.script([spends(word, cost=total, tokens=10) for word, total in totals.items()])
    await deck.add_project(max_daily_cost=100, max_daily_tokens=10**6)
    await deck.add_agent("silent")
    assert (await usage_of(deck)).total.turns == 0

    talker, silent = await deck.chat(), await deck.chat("silent")
    for word in totals:
        await deck.send(talker, word)
    for _ in range(2):
        await deck.send(silent, "hello")
    usage = await usage_of(deck)
    by_agent = {each.agent: (each.spent.tokens, each.spent.cost) for each in usage.agents}
    assert by_agent == {"scripted": (40, 1.0), "silent": (None, None)}
    assert (usage.days[-1].spent, usage.days[0].spent.turns, len(usage.days)) == (usage.total, 0, 14)
    assert (usage.total.turns, usage.total.turns_without_cost) == (6, 3)
    assert [each.conversation for each in usage.tasks] == [talker, silent]
    assert [(cap.used, cap.unenforced) for cap in usage.caps[:2]] == [(1.0, ["silent"]), (40, ["silent"])]
    warnings = [entry.phrase.code for entry in await deck.entries(silent, "notice")]
    assert warnings == ["tokens_unreported", "cost_unreported"]

    await deck.call(Delete(conversation=talker))
    assert (await usage_of(deck)).total == usage.total


async def test_the_summary_tells_what_finished_merged_and_waits_without_a_model(deck, crew):
    await deck.add_project()
    old = await crew.finish("Old", {"old.txt": "x"})
    since = time.time()
    await crew.start("Asks", {"ask": "deploy"})
    await crew.start("Ready", {"write": "a.txt", "text": "a"}, {"usage": 1, "tokens": 70})
    await crew.call(MergeTask, await crew.finish("Lands", {"b.txt": "b"}))
    prompts = len(deck.agent.prompts())

    summary = await deck.call(GetSummary(since=since))
    titles = {name: sorted(card.title for card in getattr(summary, name)) for name in ("finished", "merged", "waiting")}
    assert titles == {"finished": ["Ready"], "merged": ["Lands"], "waiting": ["Asks", old.title]}
    assert (summary.spent.tokens, summary.spent.cost, summary.spent.turns_without_tokens) == (70, None, 1)
    assert len(deck.agent.prompts()) == prompts
    colleague = await deck.connect("colleague")
    assert (await colleague.call(GetSummary(since=since))).waiting == []


async def test_a_total_that_a_new_process_inherits_is_booked_only_where_its_start_is_known(deck):
    totals = {"one": 0.25, "two": 0.5, "fell-back": 0.375, "four": 0.5}
    deck.agent.script([spends(word, cost=total) for word, total in totals.items()])
    await deck.add_project()
    chat = await deck.chat()
    for word in totals:
        await deck.send(chat, word)
        await deck.engine.core.sessions.close(chat)
    spent = (await usage_of(deck)).total
    assert (spent.cost, spent.turns_without_cost) == (0.625, 1)


async def test_a_limit_that_names_no_end_keeps_the_known_one(deck):
    await deck.add_project()
    until = time.time() + 3600
    for params in ({"until": until}, {}):
        await deck.engine.store.write(lambda tx: change_agent(tx, "scripted", limited_until=None))  # as Resume does
        await deck.engine.agents.note_failure("scripted", KnownError("agents.USAGE_LIMIT", **params))
    assert (await deck.engine.agents.usable("scripted")).limited_until == until
