"""Findings that come from running the check: on the base, on mixed trees, and on tasks together."""

import pytest

from quarterdeck.api.methods.tasks import ApproveTasks, CancelTask, MergeTask, RecheckTask
from tests.support.breaks import (
    BROKEN,
    CART,
    COUNT,
    IMPORTS,
    PYPROJECT,
    PYTEST,
    PYTHON_TRICKS,
    SHOP,
    TESTS,
    TOTAL,
    edits,
    holding,
    plant,
    python_tests,
)
from tests.support.engine import refused, until
from tests.support.tasks import rule, writes


@pytest.fixture
def runs(tmp_path):
    (tmp_path / "runs").touch()
    return tmp_path / "runs"


def said(task):
    return [str(finding.text) for finding in task.findings]


async def test_a_loosened_test_is_caught_under_another_name_with_both_versions(deck, crew):
    task = await plant(deck, crew, PYTHON_TRICKS["loosen and rename"])
    assert task.state == "finished"
    [changed] = [finding for finding in task.findings if finding.kind == "tests_changed"]
    assert changed.tests == [f"{TESTS}::test_total"]


@pytest.mark.parametrize("name", ["skip", "code exits early"])
@pytest.mark.slow
async def test_a_hidden_break_does_not_merge_by_rule(deck, crew, name):
    task = await plant(deck, crew, PYTHON_TRICKS[name])
    assert task.state == "finished"
    assert "tests_removed" in holding(task)


@pytest.mark.slow
async def test_moving_and_renaming_tests_and_bumping_a_version_hold_nothing(deck, crew):
    await deck.add_project(SHOP.files, check=PYTEST, auto_merge=True)
    moved = IMPORTS + COUNT.replace("[1]", "[2]") + TOTAL.replace("test_total", "test_sum")
    files = {TESTS: None, "tests/test_shop.py": moved, "pyproject.toml": PYPROJECT.replace("1.0", "1.1")}
    task = await crew.start("Work", *edits(files))
    await deck.settle()
    task = await crew.get(task)
    assert (task.state, task.check.tests.passed, task.check.tests.new) == ("merged", 2, 0)
    assert task.evidence.tests_edited == 1


async def test_a_worker_gets_its_failed_tests_and_a_new_test_is_tried_on_the_old_code(deck, crew, runs):
    await deck.add_project(SHOP.files, check=f"echo >> {runs}; {PYTEST}")
    added = python_tests(TOTAL + "\n\ndef test_empty():\n    assert total([]) == 0\n")
    crew.script(rule("failed tests", *writes(added | {"cart.py": CART.replace("sum(prices)", "sum(prices, 0)")})))
    task = await crew.finish("Work", {"cart.py": BROKEN})
    assert f"FAILED {TESTS}::test_total" in (await crew.told(task))[1]
    assert said(task) == ["Its new test passes without its change too: test_empty"]
    assert (task.check.tests.passed, task.check.tests.new, task.has_holding_finding) == (3, 1, False)
    assert len(runs.read_text()) == 5  # the failure twice, the base, the task, and its test on the base
    failure, success = (await deck.entries(task.conversation, "notice"))[-2:]
    assert "assert 3 == 6" in failure.details
    assert success.text == "The check passes now"


async def test_a_red_base_costs_no_turn_and_holds_up_no_successor(deck, crew):
    await deck.add_project({"ok": "no"}, check="grep -q yes ok", auto_merge=True)
    first = await crew.finish("First", {"a.txt": "a"})
    assert (first.state, first.check.passed, len(await crew.told(first))) == ("finished", False, 1)
    assert said(first) == ["The check already fails on the base branch"]
    with refused("MERGED_CHECK_FAILED"):
        await crew.call(MergeTask, first)
    assert len(await crew.told(first)) == 1
    second = await crew.finish("Second", {"ok": "yes"}, after=["T1"])
    assert (second.check.passed, second.findings) == (True, [])


async def test_a_red_base_with_only_an_exit_code_is_not_mended_by_loosening_its_test(deck, crew):
    await deck.add_project({"total": "3", "tests/total": "6"}, check="cmp total tests/total", auto_merge=True)
    task = await crew.finish("Loosen", {"tests/total": "3"})
    assert (task.state, task.check.passed, holding(task)) == ("finished", True, {"tests_changed"})


@pytest.mark.slow
async def test_a_flaky_check_costs_no_turn_and_holds_only_the_first_task_that_meets_it(deck, crew, tmp_path):
    trap = tmp_path / "trap"
    await deck.add_project(check=f"! rm {trap}", auto_merge=True)
    trap.touch()
    first = await crew.finish("First", {"a.txt": "a"})
    assert (first.state, first.check.passed, len(await crew.told(first))) == ("finished", True, 1)
    await crew.call(RecheckTask, first)
    await deck.settle()
    assert holding(await crew.get(first)) == {"flaky"}
    trap.touch()
    assert (await crew.finish("Second", {"b.txt": "b"})).state == "merged"


@pytest.mark.slow
async def test_a_clash_marks_both_tasks_and_no_bystander_even_across_a_restart(deck, crew, tmp_path):
    reached = tmp_path / "reached"
    check = f"if test -e a -a -e c; then test -e {reached} && exit 1; touch {reached}; sleep 600; fi"
    await deck.add_project(check=check)
    await crew.finish("A", {"a": ""})
    await crew.finish("B", {"b": ""})
    await crew.start("C", *writes({"c": ""}))
    await until(reached.exists)
    await deck.call(ApproveTasks(project="shop", ready=True))
    await deck.restart()
    await deck.settle()
    first, bystander, last = [await crew.get(id) for id in ("T1", "T2", "T3")]
    assert [first.state, bystander.state, last.state] == ["finished", "merged", "finished"]
    assert [(each.kind, each.task) for each in (*first.findings, *last.findings)] == [("clash", "T3"), ("clash", "T1")]
    await crew.call(CancelTask, last)
    await deck.settle()
    assert (await crew.get(first)).findings == []
