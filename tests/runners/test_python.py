"""The real pytest and unittest."""

import pytest

from quarterdeck.runners.results import Report
from tests.support.repositories import run_git
from tests.support.runners import run_check

PYTEST = """
import os, subprocess, sys, pytest

def test_passes(): pass
def test_fails(): assert "<b>" + os.environ.get("WORD", "") == "合计"
@pytest.mark.skip
def test_skipped(): pass
@pytest.mark.xfail
def test_expected(): assert False

class TestCart:
    @pytest.mark.parametrize("place", [__file__])
    def test_total(self, place): pass
"""
OUTCOMES = {
    "web/tests/test_a.py::test_passes": "passed",
    "web/tests/test_a.py::test_fails": "failed",
    "web/tests/test_a.py::test_skipped": "skipped",
    "web/tests/test_a.py::test_expected": "expected_failure",
}
NESTED = """
import subprocess, sys

def test_outer():
    assert subprocess.run([sys.executable, "-m", "unittest", "inner"]).returncode == 1
"""
UNITTEST = """
import unittest

class Cart(unittest.TestCase):
    def test_passes(self): pass
    def test_fails(self):
        for number in (1, 2):
            with self.subTest(number): self.assertEqual(number, 1)
    @unittest.skip("later")
    def test_skipped(self): pass
    @unittest.expectedFailure
    def test_expected(self): self.fail()
"""


async def test_pytest_reports_every_run_that_make_starts_but_none_that_a_test_starts(tmp_path):
    files = {
        "web/Makefile": "test:\n\tpytest -q more\n\tPYTHONPATH=src python -m pytest -q tests\n",
        "web/tests/test_a.py": PYTEST,
        "web/more/test_b.py": NESTED,
        "web/inner.py": UNITTEST,
    }
    checked = await run_check(tmp_path, "make test", files, folder="web")
    assert checked.status == 2
    assert checked.outcomes == OUTCOMES | {
        "web/tests/test_a.py::TestCart::test_total[web/tests/test_a.py]": "passed",
        "web/more/test_b.py::test_outer": "passed",
    }
    failure = checked.report.tests["web/tests/test_a.py::test_fails"]
    assert (failure.file, failure.name, failure.line) == ("web/tests/test_a.py", "test_fails", 5)
    assert "'<b>' == '合计'" in failure.message
    assert Report.model_validate(checked.report.model_dump(mode="json")) == checked.report
    assert run_git(tmp_path / "我的 check", "status", "--porcelain") == ""


async def test_a_pytest_out_of_the_hooks_reach_gives_the_same_ids_through_junit(tmp_path):
    files = {"web/tests/test_a.py": PYTEST}
    checked = await run_check(tmp_path, "python -E -m pytest", files, folder="web")
    assert checked.outcomes == OUTCOMES | {"web/tests/test_a.py::TestCart::test_total[web/tests/test_a.py]": "passed"}


async def test_a_file_that_does_not_load_is_broken_and_a_run_that_exits_is_not_known(tmp_path):
    checked = await run_check(tmp_path, "pytest", {"test_a.py": "import gone\n", "test_b.py": "def test_b(): pass\n"})
    assert checked.outcomes == {"test_a.py": "broken"}
    assert checked.report.stopped_early
    assert "No module named 'gone'" in checked.report.tests["test_a.py"].message

    checked = await run_check(tmp_path, "pytest", {"test_a.py": "import os\ndef test_a(): os._exit(0)\n"})
    assert (checked.status, checked.report.unknown, checked.report.tests) == (0, "cut_short", {})


async def test_unittest_reports_and_the_projects_own_sitecustomize_still_runs(tmp_path):
    files = {
        "tests/test_cart.py": UNITTEST,
        "tests/test_old.py": "import gone\n",
        "site/sitecustomize.py": "print('customised')\n",
    }
    checked = await run_check(tmp_path, "PYTHONPATH=site python3 -m unittest discover -s tests || true", files)
    assert checked.outcomes == {
        "tests/test_cart.py::Cart::test_passes": "passed",
        "tests/test_cart.py::Cart::test_fails": "failed",
        "tests/test_cart.py::Cart::test_skipped": "skipped",
        "tests/test_cart.py::Cart::test_expected": "expected_failure",
        "tests/test_old.py": "broken",
    }
    assert "2 != 1" in checked.report.tests["tests/test_cart.py::Cart::test_fails"].message
    assert (checked.status, checked.log.count("customised")) == (0, 1)


@pytest.mark.parametrize(
    ("command", "makefile"),
    [
        ("make", "export PYTHONPATH ?= src\ntest:\n\tpython3 tests/test_cart.py\n"),
        ("PYTHONPATH=${PYTHONPATH:-src} python3 tests/test_cart.py", ""),
        ("cd src && PYTHONPATH=lib:$PYTHONPATH python3 ../tests/test_cart.py", ""),  # an empty entry means this folder
    ],
)
async def test_a_check_that_counts_on_an_unset_pythonpath_still_passes(tmp_path, monkeypatch, command, makefile):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    test = "import cart, unittest\nclass T(unittest.TestCase):\n  def test_it(self): pass\nunittest.main()\n"
    checked = await run_check(tmp_path, command, {"Makefile": makefile, "src/cart.py": "", "tests/test_cart.py": test})
    assert checked.status == 0, checked.log
    assert checked.outcomes == {"tests/test_cart.py::T::test_it": "passed"}
