"""Findings that need no run of the check, and what other tasks and landings do to a card."""

import pytest

from quarterdeck.api.methods.tasks import AcceptTask, MergeTask, SendFindings
from tests.support.engine import refused
from tests.support.repositories import run_git
from tests.support.tasks import rule, writes


def said(task):
    return [str(finding.text) for finding in task.findings]


async def test_a_worker_that_edits_only_the_checkout_needs_the_person_until_it_is_put_right(deck, crew):
    await deck.add_project()
    await deck.say("Hello")
    task = await crew.start("Work", {"run": f"cd {deck.repository} && echo changed > README.md"})
    await deck.settle()
    task = await crew.get(task)
    assert said(task) == ["The worker wrote outside its worktree: README.md"]
    assert task.warnings == [task.findings[0].text]
    assert str((await crew.card(task)).reason) == "Needs a closer look"
    assert "wrote outside its worktree: README.md" in (await crew.wakes())[-1].text
    assert "HAS_FINDINGS" in await crew.use_tool("close_task", task="T1")

    crew.script(rule(str(deck.repository / "README.md"), {"run": f"git -C {deck.repository} checkout README.md"}))
    with refused("FINDING_NOT_FOUND"):
        await crew.call(SendFindings, task, findings=["flaky"])
    assert (await crew.call(SendFindings, task, findings=["outside"])).findings[0].sent
    await deck.settle()
    assert (await crew.get(task)).findings == []
    with refused("NO_FINDINGS"):
        await crew.call(SendFindings, task)
    assert (await crew.call(AcceptTask, task)).state == "accepted"


async def test_the_persons_own_edits_during_a_turn_hold_nothing(deck, crew):
    await deck.add_project()
    look = {"run": f"cat {deck.repository}/README.md"}
    await crew.start("Work", look, *writes({"a.txt": ""}), {"gate": "work"})
    await crew.start("Research", look, {"run": "git gc --auto"}, {"gate": "research"})
    for gate in ("work", "research"):
        await crew.at_gate(gate)
    (deck.repository / "README.md").write_text("mine")
    for gate in ("work", "research"):
        deck.agent.open_gate(gate)
    await deck.settle()
    assert (await crew.get("T1")).findings == []
    assert [(each.kind, each.holds) for each in (await crew.get("T2")).findings] == [("outside", False)]


async def test_a_stray_file_stops_a_merge_by_rule_but_not_the_persons(deck, crew):
    await deck.add_project(check="true", auto_merge=True)
    task = await crew.finish("Work", {"cart.py": "", "cart.py.orig": ""})
    assert (task.state, said(task)) == ("finished", ["It adds a backup file: cart.py.orig"])
    merged = await crew.call(MergeTask, task)
    assert (merged.state, merged.findings) == ("merged", [])
    assert said(task)[0] in [entry.details for entry in await deck.entries(task.conversation, "notice")]
    assert "cart.py.orig" in run_git(deck.repository, "ls-files")


@pytest.mark.slow
async def test_a_task_that_shares_a_file_with_many_changes_only_a_few_cards(deck, crew):
    await deck.add_project()
    for number in range(6):
        await crew.start(f"Work {number}", *writes({"shared.txt": "1"}))
    await deck.settle()
    far = await crew.get("T1")
    assert [each.params["task"] for each in far.warnings] == ["T2", "T3", "T4"]
    last = await crew.finish("Last", {"shared.txt": "1"})
    assert [each.params["task"] for each in last.warnings] == ["T4", "T5", "T6"]
    assert await crew.get("T1") == far


@pytest.mark.slow
async def test_a_landing_shows_at_once_which_other_tasks_now_conflict(deck, crew):
    await deck.add_project()
    for title, files in {"One": {"README.md": "1"}, "Two": {"README.md": "2"}, "Apart": {"b": ""}, "Idle": {}}.items():
        await crew.start(title, *writes(files))
    await deck.settle()
    second = await crew.get("T2")
    await crew.call(MergeTask, "T1")
    card = await deck.until_conversation(second.conversation, lambda card: card.task.findings)
    assert [(each.kind, each.holds) for each in card.task.findings] == [("conflict", False)]
    assert str(card.reason) == "Conflicts with the base branch"
    apart = await crew.get("T3")
    assert (apart.findings, apart.evidence.tried_on) == ([], run_git(deck.repository, "rev-parse", "main"))
    assert not (await crew.get("T4")).evidence.stale

    crew.script(rule("It conflicts with main", {"run": "grep -q '^<<<<' README.md && echo 12 > README.md"}))
    await crew.call(SendFindings, "T2")
    await deck.settle()
    assert (await crew.get("T2")).findings == []
    await crew.call(MergeTask, "T2")
    assert (deck.repository / "README.md").read_text() == "12\n"
