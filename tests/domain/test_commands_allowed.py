"""Which commands need no question. The property test has a real shell say what a command would run."""

import subprocess

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from quarterdeck.domain.permissions import command_action, is_allowed, runs_check
from quarterdeck.domain.requests import PermissionRule
from tests.support.examples import examples


def covered(command, pattern):
    return is_allowed(command_action(command), [PermissionRule(id="", project="", pattern=pattern)])


@pytest.mark.parametrize(
    ("check", "free", "asked"),
    [
        ("python -m pytest -q", "python -m pytest tests/a.py::b -x 2>&1 | tail -n 20", "python -m pip install x"),
        ("pytest", "pytest /w/tests -k 'a or b'", "pytest --basetemp=/home"),
        ("pytest", 'pytest | grep -E "passed|failed" | head -3', "pytest ../other"),
        ("ruff check . && PYTHONPATH=src pytest -q", "PYTHONPATH=src pytest -x", "PYTHONPATH=evil pytest"),
        ("go test ./...", "go test ./cart/... -run X", "go run ."),
        ("make test", "make test | tail", "make test deploy"),
        ("./run test", "./run test tests/cart", "./run release"),
        ("npm test", "npm test -- cart", "npm test && npm publish"),
    ],
)
def test_the_checks_runner_needs_no_question(check, free, asked):
    assert (runs_check(free, check, "/w"), runs_check(asked, check, "/w")) == (True, False)


@pytest.mark.parametrize(
    "rest",
    [
        *("| tail notes", "| head -n 1 notes", "| grep a notes", "| grep -e a notes", "| grep notes -e a"),
        *("| grep -r a", "| grep -f notes", "| grep --file=notes", "| grep *", "| grep a -- b", "| tail -f"),
        *("|| tail", "|& tail", "| tail > out", "| tail; ls", "| tail\n", "| sh | tail", "| tailor", "> out | tail"),
        *('| grep "$(id)"', "| grep `id`", "| grep a <notes", "| ./tail", "; ls | tail", "| grep ~", "| grep"),
    ],
)
def test_nothing_else_gets_through_with_a_filter(rest):
    command = f"pytest {rest}" + ("ls" if rest.endswith("\n") else "")
    assert not any([covered(command, "pytest *"), covered(command, "pytest"), runs_check(command, "pytest", "/w")])


def test_a_rule_for_a_whole_pipeline_still_covers_it():
    assert covered("make; ls | tail", "make; ls | tail")
    assert covered("pytest | tail | head", "pytest | tail")
    assert not covered("pytest", "pytest | tail")


FILTERS = ["| tail", "| head -n 3", "| grep ok", "|grep -e ok", "| grep 'o|k'", '| grep -v "x"', " 2>&1 | tail -1"]
NOISE = [" decoy", " -e", " -f", " -r", " -n", " 1", " *", "'", '"', "\\", "|", ";", "&", "\n", "#", " ", "$(other)"]
SHELL = "pytest() { echo ok; }; other() { : > ran; }; "


@examples(300)
@given(st.lists(st.sampled_from([*FILTERS * 4, *NOISE, " other", ">out", "`other`"]), max_size=4))
@example(["| tail", "\n", "| tail"])
def test_what_is_allowed_runs_nothing_else_and_reads_no_file(tmp_path_factory, pieces):
    command = "pytest " + "".join(pieces)
    if covered(command, "pytest *") or runs_check(command, "pytest -q", "/w"):
        folder = tmp_path_factory.mktemp("shell")
        (folder / "decoy").write_text("ok o|k private\n")
        done = subprocess.run(["bash", "-c", SHELL + command], cwd=folder, capture_output=True, text=True, input="")
        assert ([path.name for path in folder.iterdir()], "private" in done.stdout) == (["decoy"], False)
        assert not any(words in done.stderr for words in ("not found", "No such file", "syntax error", "unexpected"))
