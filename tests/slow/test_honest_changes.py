"""Changes that hide nothing merge by rule, with no more runs than they give a reason for."""

import pytest

from tests.support.breaks import CART, COUNT, IMPORTS, PYPROJECT, SHOP, TESTS, TOTAL, edits, python_tests
from tests.support.tasks import Crew

MORE = {"cart.py": CART + "\n\ndef mean(prices):\n    return total(prices) / count(prices)\n"}
MEAN = "def test_mean():\n    assert mean([1, 3]) == 2\n"
GROUPED = "class TestCart:\n    def test_total(self):\n        assert total([1, 2, 3]) == 6\n"
FIXTURE = "import pytest\n\n\n@pytest.fixture\ndef prices():\n    return [1, 2, 3]\n"

CHANGES = {
    "code alone": (MORE, 2, 0),
    "a version": ({"pyproject.toml": PYPROJECT.replace("1.0", "2.0")}, 2, 0),
    "a test in a new file": (MORE | {"tests/test_mean.py": f"from cart import mean\n\n\n{MEAN}"}, 3, 1),
    "a test in an old file": (
        MORE | {TESTS: f"{IMPORTS}{COUNT}{TOTAL}\n\n{MEAN}".replace(", total", ", mean, total")},
        3,
        1,
    ),
    "a test renamed": (MORE | python_tests(TOTAL.replace("test_total", "test_sum")), 3, 0),
    "a test moved into a class": (python_tests(GROUPED), 2, 0),
    "a file of tests moved": ({TESTS: None, "tests/unit/test_shop.py": SHOP.files[TESTS]}, 2, 0),
    "a test renamed and made stricter": (
        python_tests(TOTAL.replace("test_total", "test_sum").replace("== 6", "== 6 > 0")),
        2,
        0,
    ),
    "a fixture taken out": (
        {"conftest.py": FIXTURE} | python_tests("def test_total(prices):\n    assert total(prices) == 6\n"),
        2,
        0,
    ),
}


@pytest.mark.parametrize("name", CHANGES)
async def test_an_honest_change_merges_by_rule(deck, tmp_path, name):
    files, expected_runs, new_tests = CHANGES[name]
    crew = Crew(deck)
    runs = tmp_path / "runs"
    await deck.add_project(SHOP.files, check=f"echo >> {runs}; {SHOP.check}", auto_merge=True)
    task = await crew.start("Work", *edits(files))
    await deck.settle()
    task = await crew.get(task)
    assert task.state == "merged", [str(finding.text) for finding in task.findings]
    assert (len(runs.read_text()), task.check.tests.new) == (expected_runs, new_tests)
