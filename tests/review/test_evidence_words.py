"""A card, the review pane and the command line say the same of a task."""

import pytest

from quarterdeck.cli.commands.task import _list
from quarterdeck.domain.tasks import Check, Evidence, Task
from quarterdeck.present.cards import card_facts, summary_facts


@pytest.mark.parametrize(
    ("check", "wording"),
    [
        (Check(passed=True, commit="new"), "Check passed"),
        (Check(passed=False, commit="new"), "Check failed"),
        (Check(passed=False, commit="new", timed_out=True), "Check timed out"),
        (Check(passed=True, commit="old"), "Check out of date"),
    ],
)
def test_a_check_has_one_wording(check, wording):
    names = dict.fromkeys(("id", "project", "conversation", "title", "repository", "branch"), "x")
    evidence = Evidence(commit="new", base_commit="base", files=2, added=3, removed=1, conflicts=["a.py"])
    task = Task(**names, state="finished", evidence=evidence, check=check).model_dump(mode="json")
    assert [str(fact.text) for fact in card_facts(task)] == ["2 files", "+3", "−1", wording, "Conflicts in 1 file"]
    assert [str(fact.text) for fact in summary_facts(task)] == [wording, "Conflicts in 1 file"]
    assert wording in _list([task]) and "2 files +3 -1" in _list([task])
