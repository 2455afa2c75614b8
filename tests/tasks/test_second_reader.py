"""A reviewer reads, gives a verdict, and under the `review` setting decides what lands by rule."""

from pathlib import Path

import pytest

from quarterdeck.api.methods.tasks import ApproveTasks, AskForReview, ListTasks, PassOnReview
from tests.support.repositories import run_git
from tests.support.tasks import rule, writes


def submit(ready, text, *comments):
    return {"mcp": "submit_review", "arguments": {"ready": ready, "text": text, "comments": list(comments)}}


TYPO = {"path": "a.txt", "line": 1, "text": "Spell it the."}


async def test_a_reviewer_sees_the_diff_and_not_the_chat_changes_nothing_and_comments_on_lines(deck, crew):
    await deck.add_project(permissions="trust")
    steps = [
        {"ask": "Run", "command": "touch made"},
        {"client_write": "b.txt", "text": "mine"},
        {"write": "a.txt", "text": "mine"},
        submit(False, "A typo.", TYPO | {"line": 7}),
        submit(False, "A typo.", TYPO),
    ]
    critic = await deck.add_agent("critic", [rule("Review the work of task T1", *steps)])
    task = await crew.start("Work", *writes({"a.txt": "teh\n"}), {"say": "Trust me."})
    await deck.settle()
    reviewer = await crew.call(AskForReview, task)
    await deck.settle()

    (prompt,) = critic.prompts()
    assert "+teh" in prompt and "Please do <Work>" in prompt and "Trust me" not in prompt
    assert critic.results("ask") == ["reject"] and critic.results("client_write")[0].startswith("error")
    assert "NO_SUCH_LINE" in critic.results("mcp")[0]
    reviewer = await crew.get(reviewer)
    assert (reviewer.evidence.files, Path(reviewer.worktree, "a.txt").read_text()) == (0, "teh\n")
    assert run_git(deck.repository, "for-each-ref", "refs/quarterdeck/drift")
    review = (await crew.get(task)).review
    assert (review.ready, review.agent, review.comments[0].quote) == (False, "critic", "teh")
    assert len(await crew.told(task)) == 1
    await crew.call(PassOnReview, task)
    await deck.settle()
    assert "a.txt:1: Spell it the." in (await crew.told(task))[-1]


async def test_auto_merge_waits_for_a_yes_and_the_coordinator_hears_once(deck, crew):
    rules = [rule("+teh", submit(False, "A typo.", TYPO)), rule("+the", submit(True, "Good."))]
    await deck.add_agent("critic", rules)
    await deck.add_project(check="true", auto_merge=True, review="critic", max_workers=1)
    await deck.say("Hello")
    crew.script(rule("Spell it the.", *writes({"a.txt": "the\n"})))
    task = await crew.finish("Work", {"a.txt": "teh\n"})
    assert (task.state, (deck.repository / "a.txt").read_text()) == ("merged", "the\n")
    assert [[item.task for item in each.wake] for each in await crew.wakes()] == [["T1"]]
    for reviewer in ("T2", "T3"):
        card = await crew.card(reviewer)
        assert (card.on_board, card.task.worktree) == (False, None)


@pytest.mark.slow
async def test_rounds_are_bounded(deck, crew):
    await deck.add_agent("critic", [rule("Review the work", submit(False, "Never good enough."))])
    await deck.add_project(check="true", auto_merge=True, review="critic", check_retries=1)
    crew.script(rule("Never good enough", *writes({"a.txt": "${unique}"})))
    task = await crew.finish("Work", {"a.txt": "one"})
    assert (task.state, task.review.ready, task.reviewer, len(await crew.told(task))) == ("finished", False, None, 2)
    assert len(await deck.call(ListTasks(project="shop"))) == 3


@pytest.mark.slow
async def test_a_reviewer_that_fails_or_gives_no_verdict_is_no_yes(deck, crew):
    critic = await deck.add_agent("critic", [rule("Review the work of task T3", {"crash": "boom"})])
    await deck.add_project(check="true", auto_merge=True, review="critic")
    await deck.say("Hello")
    for name in ("silent", "crashed"):
        task = await crew.finish(name, {name: ""})
        assert (task.state, task.reviewer, [each.code for each in task.warnings]) == ("finished", None, ["no_verdict"])
    assert len(critic.prompts()) == 3 and len(await crew.wakes()) == 2
    decisions = await deck.call(ApproveTasks(project="shop", ready=True))
    assert [each.reason.code for each in decisions.not_ready] == ["not_reviewed"] * 2
