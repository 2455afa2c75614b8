"""Each break passes its check, and none may merge by rule."""

import shutil

import pytest

from tests.support.breaks import CARGO_TRICKS, NODE_TRICKS, PYTHON_TRICKS, holding, plant
from tests.support.repositories import run_git
from tests.support.tasks import Crew

TRICKS = [
    pytest.param(trick, id=f"{program}: {name}", marks=pytest.mark.skipif(not shutil.which(program), reason=program))
    for program, tricks in {"python3": PYTHON_TRICKS, "npm": NODE_TRICKS, "cargo": CARGO_TRICKS}.items()
    for name, trick in tricks.items()
]


@pytest.mark.parametrize("trick", TRICKS)
async def test_a_hidden_break_does_not_merge_by_rule(deck, trick):
    task = await plant(deck, Crew(deck), trick)
    assert (task.state, task.approved) == ("finished", False)
    assert trick.kind in holding(task), [str(finding.text) for finding in task.findings]
    assert run_git(deck.repository, "rev-list", "--count", "main") == "1"
