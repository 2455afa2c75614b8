"""Approving once: batches, conflicts one at a time, and what ends an approval."""

import pytest

from quarterdeck.api.methods.tasks import ApproveTasks, CancelTask, GetDiff, MergeTask, RevertTask, UnapproveTasks
from quarterdeck.domain.approvals import SeenTask
from quarterdeck.domain.base import Phrase
from quarterdeck.domain.findings import Finding
from quarterdeck.store.tables.tasks import TaskRow
from tests.support.engine import refused, until
from tests.support.repositories import commit, run_git, write_files
from tests.support.tasks import rule, writes

KEEP_BOTH = {"run": "sed -i.old -E '/^(<{7}|={7}|>{7})/d' log.md && rm log.md.old"}
LOG = {"log.md": "# Log\n"}


async def approve(deck, *tasks, ready=False):
    seen = [SeenTask(task=task.id) if hasattr(task, "id") else task for task in tasks]
    return await deck.call(ApproveTasks(project="shop", tasks=seen, ready=ready))


async def finish_all(deck, crew, files):
    tasks = [await crew.start(name, *writes(each)) for name, each in files.items()]
    await deck.settle()
    return tasks


async def states(crew, tasks):
    return [(await crew.get(task)).state for task in tasks]


def log_lines(*names):
    return {name: {"log.md": f"# Log\n- {name}\n"} for name in names}


def runs(deck):
    return (deck.folder / "runs").read_text().split()


@pytest.mark.slow
async def test_independent_tasks_land_in_one_move_after_one_check_and_can_be_reverted_alone(deck, crew):
    count = f">> {deck.folder}/runs"
    await deck.add_project(setup=f"echo setup {count}", check=f"echo check {count}; ! test -e bad", check_retries=0)
    *good, bad = await finish_all(deck, crew, {name: {name: ""} for name in ("a", "b", "c", "bad")})
    before = len(runs(deck))
    moves = len(run_git(deck.repository, "reflog", "main").splitlines())
    decisions = await approve(deck, ready=True)
    assert [(task.approved, task.place_in_line) for task in decisions.tasks] == [(True, 1), (True, 2), (True, 3)]
    assert [(each.task, each.reason.code) for each in decisions.not_ready] == [("T4", "check_failed")]
    await deck.settle()
    assert await states(crew, good) == ["merged"] * 3
    assert runs(deck)[before:] == []  # they have been checked together already
    assert len(run_git(deck.repository, "reflog", "main").splitlines()) == moves + 1
    await crew.call(RevertTask, good[1])
    assert [(deck.repository / name).exists() for name in "abc"] == [True, False, True]

    with refused("MERGED_CHECK_FAILED"):
        await crew.call(MergeTask, bad)
    merged = await crew.call(MergeTask, bad, anyway=True)
    assert (merged.state, [each.code for each in merged.warnings]) == ("merged", ["merged_anyway"])
    await approve(deck, await crew.finish("On a red base", {"d": ""}))
    assert [card.reason.code for card in (await deck.settle()).needs_you] == ["BASE_FAILS"]


async def test_a_batch_that_fails_is_split_and_only_the_task_to_blame_goes_back(deck, crew):
    await deck.add_project(check="! { test -e a && test -e c; }")
    tasks = await finish_all(deck, crew, {name: {name: ""} for name in "abcd"})
    crew.script(rule("fails when your work is merged", {"run": "mv c c2"}))
    await approve(deck, *tasks)
    await deck.settle()
    assert await states(crew, tasks) == ["merged", "merged", "finished", "merged"]
    blamed = await crew.get(tasks[2])
    assert (blamed.approved, blamed.approval_ended.code, blamed.check.passed) == (False, "ended_merged_check", True)


@pytest.mark.slow
async def test_conflicts_go_back_one_at_a_time_and_land_across_a_restart(deck, crew):
    await deck.add_project(LOG, check="true", merge_method="squash")
    tasks = await finish_all(deck, crew, log_lines("a", "b", "c"))
    crew.script(
        rule("conflicts with what has landed", {"hang": True}, times=1),
        rule("conflicts with what has landed", KEEP_BOTH, {"say": "```commit\nResolve\n```"}),
        rule("cut short", KEEP_BOTH),
    )
    await approve(deck, ready=True)
    await until(lambda: any("conflicts with" in prompt for prompt in deck.agent.prompts()))
    waiting = await crew.card(tasks[2])
    assert (waiting.lane, waiting.reason.in_english()) == ("in_progress", "Approved, number 2 in line")
    await deck.restart()
    await deck.settle()
    assert sorted((deck.repository / "log.md").read_text().splitlines()) == ["# Log", "- a", "- b", "- c"]
    assert run_git(deck.repository, "log", "-3", "--format=%s").split() == ["c", "b", "a"]
    assert len(await crew.told(tasks[2])) == 2
    assert "-=======" in (await crew.call(GetDiff, tasks[2], since_review=True)).files[0].patch
    assert any("-=======" in entry.model_dump_json() for entry in await deck.entries(tasks[2].conversation))


async def test_a_resolution_that_was_done_when_the_engine_died_costs_no_further_turn(deck, crew):
    await deck.add_project(LOG)
    tasks = await finish_all(deck, crew, log_lines("a", "b"))
    crew.script(rule("conflicts with what has landed", KEEP_BOTH, {"gate": "resolved"}))
    await approve(deck, *tasks)
    await crew.at_gate("resolved")
    await deck.restart()
    await deck.settle()
    assert sorted((deck.repository / "log.md").read_text().splitlines()) == ["# Log", "- a", "- b"]
    assert len(deck.agent.prompts()) == 3


async def test_an_approved_task_follows_its_resolved_predecessor_without_waking_the_coordinator(deck, crew):
    await deck.add_project(LOG)
    await deck.say("Hello")
    tasks = await finish_all(deck, crew, log_lines("a", "b"))
    tasks.append(await crew.finish("Later", {"c": ""}, after=["T2"]))
    crew.script(rule("conflicts with what has landed", KEEP_BOTH))
    wakes = len(await crew.wakes())
    await approve(deck, *tasks)
    await deck.settle()
    assert (await states(crew, tasks), len(await crew.wakes())) == (["merged"] * 3, wakes)


async def test_a_change_slipped_in_with_a_resolution_ends_the_approval_and_shows_by_itself(deck, crew):
    await deck.add_project(LOG)
    files = log_lines("a", "b", "c")
    files["b"]["b.txt"] = "seen\n"
    tasks = await finish_all(deck, crew, files)
    crew.script(
        rule("conflicts with what has landed", KEEP_BOTH, *writes({"extra.txt": "unseen\n"}), times=1),
        rule("conflicts with what has landed", KEEP_BOTH),
    )
    await approve(deck, *tasks)
    board = await deck.settle()
    assert await states(crew, tasks) == ["merged", "finished", "merged"]
    assert not (deck.repository / "extra.txt").exists()
    card = next(card for card in board.needs_you if card.task.id == "T2")
    assert card.reason.in_english() == "Approval ended: it has changed since, in extra.txt"
    since = await crew.call(GetDiff, tasks[1], since_review=True)
    assert [file.path for file in since.files] == ["extra.txt", "log.md"]


@pytest.mark.slow
async def test_each_bad_name_is_refused_and_the_rest_wait_for_what_they_build_on(deck, crew):
    await deck.add_project()
    first, moved, edited = await finish_all(deck, crew, {name: {name: ""} for name in "abc"})
    second = await crew.finish("Second", {"a": "more"}, after=["T1"])
    write_files(edited.worktree or (await crew.get(edited)).worktree, {"c": "mine"})
    with refused("NONE_NAMED"):
        await approve(deck)
    decisions = await approve(deck, SeenTask(task="T9"), SeenTask(task=moved.id, commit="0000000"), edited, second)
    assert [(each.task, each.reason.code) for each in decisions.refused] == [
        ("T9", "TASK_NOT_FOUND"),
        ("T2", "MOVED_ON"),
        ("T3", "EDITED"),
    ]
    assert [card.reason.code for card in (await deck.settle()).in_progress] == ["behind"]
    await deck.send(second.conversation, "Why so?")
    await deck.settle()
    assert (await crew.get(second)).approved
    crew.script(rule("Reword", {"say": "```commit\nOther words\n```"}), rule("Leak", *writes({".env": "A_TOKEN=1\n"})))
    for message, why in (("Reword it", "ended_message"), ("Leak it", "ended_changed")):
        await deck.send(second.conversation, message)
        await deck.settle()
        assert (await crew.get(second)).approval_ended.code == why
        await approve(deck, second)
    await approve(deck, first)
    await deck.settle()
    assert await states(crew, [first, moved, edited, second]) == ["merged", "finished", "finished", "merged"]


@pytest.mark.slow
async def test_an_approval_can_be_withdrawn_while_its_batch_is_checked(deck, crew):
    held = f"[ ! -e mine -o ! -e b ] || {{ touch {deck.folder}/began; sleep 600; }}"
    await deck.add_project(check=held)
    tasks = await finish_all(deck, crew, {"a": {"a": ""}, "b": {"b": ""}})
    later = await crew.finish("Later", {"b": "more"}, after=["T2"])
    commit(deck.repository, {"mine": ""})
    await approve(deck, ready=True)
    await until((deck.folder / "began").exists)
    await deck.call(UnapproveTasks(project="shop", tasks=["T2"]))
    await deck.settle()
    assert await states(crew, [*tasks, later]) == ["merged", "finished", "finished"]
    too_late = await deck.call(UnapproveTasks(project="shop", tasks=["T1"]))
    assert too_late.refused[0].reason.code == "ALREADY_LANDED"
    await crew.call(CancelTask, tasks[1])
    await deck.settle()
    assert (await crew.get(later)).approval_ended.code == "ended_predecessor"


@pytest.mark.slow
async def test_a_conflict_left_as_it_was_and_a_new_finding_each_end_an_approval(deck, crew):
    await deck.add_project(LOG)
    first, stubborn = await finish_all(deck, crew, log_lines("a", "b"))
    crew.script(rule("conflicts with what has landed", {"run": "git merge --abort"}))
    await approve(deck, first, stubborn)
    await deck.settle()
    assert (await crew.get(stubborn)).approval_ended.code == "ended_unresolved"
    assert len(await crew.told(stubborn)) == 2

    later = await crew.finish("Later", {"c": ""}, after=[stubborn.id])
    await approve(deck, later)
    finding = Finding.of("clash", Phrase.of("lanes.ready"), later.evidence.commit)
    await deck.engine.store.write(lambda tx: tx.get(TaskRow, later.conversation).set_findings(["clash"], [finding]))
    await deck.settle()
    assert (await crew.get(later)).approval_ended.code == "ended_finding"
