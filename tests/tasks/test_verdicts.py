"""The coordinator's verdicts, proposals and ways to read and update a task."""

from dataclasses import replace

import pytest

from quarterdeck.api.methods.coordinators import ReplaceCoordinator
from quarterdeck.api.methods.requests import Answer, Inbox
from quarterdeck.api.methods.tasks import ApproveTasks, MergeTask, SendReview
from quarterdeck.store.entries import Transcript
from tests.support.engine import QUICK, refused
from tests.support.repositories import commit
from tests.support.tasks import rule, writes


async def test_a_verdict_is_on_the_card_holds_ready_back_and_lapses_with_its_commit(deck, crew):
    await deck.add_project(check="true")
    task = await crew.finish("Work", {"a.txt": "one\n"})
    assert await crew.use_tool("judge_task", task="T1", ready=False, text="It lacks a test.") == "Recorded."
    card = await crew.card(task)
    assert (card.task.verdict.text, card.reason.in_english()) == ("It lacks a test.", "Judged not ready")
    decisions = await deck.call(ApproveTasks(project="shop", ready=True))
    assert [each.reason.code for each in decisions.not_ready] == ["coordinator_is_against"]
    assert "JUDGED_NOT_READY" in await crew.use_tool("propose_merge", tasks=["T1"], text="Go")

    crew.script(rule("Add it", *writes({"b.txt": ""}), {"say": "Added."}))
    await crew.call(SendReview, task, text="Add it")
    await deck.settle()
    assert (await crew.get(task)).verdict is None


@pytest.mark.slow
async def test_a_proposal_outlasts_a_handover_and_lands_only_the_commits_that_it_named(deck, crew):
    await deck.add_project()
    first = await crew.finish("First", {"a.txt": ""})
    second = await crew.finish("Second", {"b.txt": ""})
    assert "TASK_NOT_FOUND" in await crew.use_tool("propose_merge", tasks=["T1", "T9"], text="Both")
    await crew.use_tool("propose_merge", tasks=["T1"], text="One")
    await crew.use_tool("propose_merge", tasks=["T1", "T2"], text="Both are done.")
    (proposal,) = await deck.call(Inbox())
    assert (proposal.kind, proposal.commits) == (
        "question",
        {"T1": first.evidence.commit, "T2": second.evidence.commit},
    )
    crew.script({"when": "taking over", "steps": [{"say": "I have."}]})  # its recap quotes the calls above
    await deck.call(ReplaceCoordinator(project="shop"))
    crew.script(rule("More", *writes({"slipped.txt": ""})))
    await crew.call(SendReview, second, text="More")
    await deck.settle()

    with refused("PARTLY_APPROVED"):
        await deck.call(Answer(request=proposal.id, text="approve"))
    await deck.settle()
    assert [(await crew.get(each)).state for each in (first, second)] == ["merged", "finished"]
    assert await deck.call(Inbox()) == []

    await crew.use_tool("propose_merge", tasks=["T2"], text="Again")
    (proposal,) = await deck.call(Inbox())
    assert (await deck.call(Answer(request=proposal.id, option="approve"))).answer == "approve"
    await deck.settle()
    await deck.say("How is it going?")
    prompt = deck.agent.prompts()[-1]
    assert "T2 [merged]" in prompt and "T1 [" not in prompt


@pytest.mark.slow
async def test_the_coordinator_reads_a_task_and_has_its_conflict_resolved(deck, crew):
    await deck.add_project({"list.txt": "start\n"})
    await deck.say("Hello")
    first = await crew.finish("First", {"list.txt": "first\n"})
    second = await crew.start("Second", *writes({"list.txt": "second\n"}), {"say": "Wrote the list."})
    await deck.settle()
    assert "T1: First (list.txt)" in next(each for each in deck.agent.prompts() if "<Second>" in each)
    assert "second" in await crew.use_tool("read_task_file", task="T2", path="./list.txt")
    assert "PATH_NOT_RELATIVE" in await crew.use_tool("read_task_file", task="T2", path="../list.txt")
    assert "NO_SUCH_FILE" in await crew.use_tool("read_task_file", task="T2", path="nothing.txt")
    assert "UP_TO_DATE" in await crew.use_tool("update_task", task="T2")
    await crew.call(MergeTask, first)
    assert "First" in await crew.use_tool("read_history", path="list.txt")

    crew.script(rule("conflicts", *writes({"list.txt": "first\nsecond\n"}), {"say": "Kept both sides"}))
    await crew.use_tool("update_task", task="T2")
    await deck.settle()
    assert (await crew.get(second)).evidence.conflicts == []
    wake = (await crew.wakes())[-1].text
    assert "Wrote the list." in wake and "Kept both sides" in wake
    read = await crew.use_tool("read_task", task="T2")
    assert read.count("+second") == 1 and read.endswith("There is no more.")

    tip = commit(deck.repository, {"other.txt": "theirs\n"})
    await crew.use_tool("update_task", task="T2")
    await deck.settle()
    evidence = (await crew.get(second)).evidence
    assert (evidence.base_commit, evidence.files, len(await crew.told(second))) == (tip, 1, 2)
    assert "theirs" in await crew.use_tool("read_task_file", task="T2", path="other.txt")


async def test_an_answer_comes_with_its_question(deck, crew):
    await deck.add_project()
    await crew.use_tool("ask_person", text="Drop Python 3.8?")
    await crew.use_tool("ask_person", text="Rename the package?")
    await deck.call(Answer(request=(await deck.call(Inbox()))[0].id, text="Yes"))
    await deck.settle()
    prompt = deck.agent.prompts()[-1]
    assert "Drop Python 3.8?" in prompt and "Rename" not in prompt and prompt.endswith("</quarterdeck>\n\nYes")


async def test_tasks_that_end_together_cause_one_wake(deck, crew):
    await deck.restart(replace(QUICK, gather_turns=60, gather_checks=60))
    await deck.add_project(check="true")
    await deck.say("Hello")
    for name in "abc":
        await crew.start(name, *writes({name: ""}), {"say": "Nearly"}, {"gate": name})
    for name in "abc":
        await crew.at_gate(name)
    for name in "abc":
        deck.agent.open_gate(name)
    await deck.settle()
    assert [len(each.wake) for each in await crew.wakes()] == [3]


async def test_a_handover_keeps_what_the_person_said_however_much_came_after(deck):
    await deck.add_project()
    coordinator = await deck.say("Use SQLite.")
    await deck.say("No, use Postgres after all.")

    def go_on(tx):
        for _ in range(40):
            Transcript(tx, coordinator).add("wake", "An old result. " * 100)
            Transcript(tx, coordinator).add("agent", "A long remark. " * 100)

    await deck.engine.store.write(go_on)
    await deck.call(ReplaceCoordinator(project="shop"))
    brief = deck.agent.prompts()[-1]
    assert "Postgres after all" in brief and "An old result" not in brief and len(brief) < 7000


async def test_confirming_a_trigger_is_no_message_from_the_person(deck, crew):
    await deck.add_project()
    await crew.use_tool("propose_trigger", name="Nightly", instruction="Look at CI", schedule="weekdays 09:00")
    await deck.call(Answer(request=(await deck.call(Inbox()))[0].id, text="confirm"))
    await deck.settle()
    assert len(deck.agent.prompts()) == 1
    await deck.say("Hello")
    assert "chose `confirm`" in deck.agent.prompts()[-1] and "Nightly" in deck.agent.prompts()[-1]
