"""A card, the review pane and the command line say the same of a task."""

import pytest

from quarterdeck.cli.commands.task import _list
from quarterdeck.domain.checked_tests import CheckedTests
from quarterdeck.domain.tasks import Check, Evidence, Task
from quarterdeck.present.cards import card_facts, card_footnotes, summary_facts


def checked(outcome, **counts):
    return Check(passed=outcome, commit="new", tests=CheckedTests(**{"passed": 0, "failed": 0, "skipped": 0} | counts))


@pytest.mark.parametrize(
    ("check", "wording"),
    [
        (Check(passed=True, commit="new"), "Check passed"),
        (Check(passed=False, commit="new"), "Check failed"),
        (Check(passed=False, commit="new", timed_out=True), "Check timed out"),
        (checked(True, passed=212, new=3), "212 passed, 3 new"),
        (checked(True), "No test ran"),
        (checked(False, passed=9), "Check failed, but no test did"),
        (checked(True, failed=1, failed_names=["a.py::test_x[a::b]"]), "1 failed: test_x[a::b]"),
        (checked(False, failed=69, failed_names=list("abcde")), "69 failed: a, b, c … (+66)"),
        (Check(passed=True, commit="old"), "Check out of date"),
    ],
)
def test_a_check_has_one_wording(check, wording):
    names = dict.fromkeys(("id", "project", "conversation", "title", "repository", "branch"), "x")
    evidence = Evidence(commit="new", base_commit="base", files=2, added=3, removed=1, conflicts=["a.py"])
    task = Task(**names, state="finished", evidence=evidence, check=check).model_dump(mode="json")
    assert str(card_facts(task)[0].text) == wording
    assert [str(fact.text) for fact in card_facts(task)][-1] == "Conflicts in 1 file"
    assert card_footnotes(task | {"model": "Wren", "cost": 0.5}) == ["2 files +3 −1", "$0.50", "Wren"]
    assert [str(fact.text) for fact in summary_facts(task)] == [wording, "Conflicts in 1 file"]
    assert wording in _list([task]) and "2 files +3 -1" in _list([task])
