"""A runner's report is read as it was written, or refused by name."""

import json
from contextlib import suppress
from pathlib import Path
from xml.sax.saxutils import quoteattr

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarterdeck.runners.formats.cargo import read_cargo
from quarterdeck.runners.formats.go import read_go
from quarterdeck.runners.formats.hooked import read_hooked
from quarterdeck.runners.formats.jest import read_jest
from quarterdeck.runners.formats.junit import read_junit
from quarterdeck.runners.formats.run import Checkout
from quarterdeck.runners.results import Unreadable
from tests.properties import texts
from tests.support.examples import examples

CHECKOUT = Checkout(Path("/nowhere/shop"), {"go.mod", "a/a_test.go", "Cargo.toml", "src/lib.rs", "src/lib.py"})
OUTCOMES = ("passed", "failed", "skipped")
TESTS = st.dictionaries(st.text("ab_中", min_size=1, max_size=4).map("Test{}".format), st.sampled_from(OUTCOMES))


def junit(tests):
    inner = dict(zip(OUTCOMES, ("", "<failure/>", "<skipped/>"), strict=True))
    cases = "".join(f"<testcase name={quoteattr(name)}>{inner[tests[name]]}</testcase>" for name in tests)
    return f"<testsuite>{cases}</testsuite>"


def hooked(tests):
    lines = [{"file": "a.py", "name": name, "outcome": outcome} for name, outcome in tests.items()]
    return "\n".join(map(json.dumps, [{"runner": "pytest"}, *lines, {"end": len(tests)}]))


def jest(tests):
    results = [{"ancestorTitles": [], "title": name, "status": outcome} for name, outcome in tests.items()]
    file = {"name": "a.js", "status": "passed", "assertionResults": results}
    return json.dumps({"numTotalTestSuites": 1, "testResults": [file]})


def go(tests):
    lines = [f"=== RUN   {name}\n--- {outcome[:4].upper()}: {name} (0.00s)\n" for name, outcome in tests.items()]
    return "".join(lines) + ("FAIL" if "failed" in tests.values() else "ok  ") + "\tshop/a\t0.1s\n"


def cargo(tests):
    words = dict(zip(OUTCOMES, ("ok", "FAILED", "ignored"), strict=True))
    lines = "".join(f"test {name} ... {words[outcome]}\n" for name, outcome in tests.items())
    summary = "test result: ok. {} passed; {} failed; {} ignored\n".format(*map(list(tests.values()).count, OUTCOMES))
    return f"{texts.CARGO_LOG[0]}running {len(tests)} tests\n{lines}{summary}"


FORMATS = {
    "junit": (junit, lambda text: read_junit(text.encode(), CHECKOUT), texts.JUNIT),
    "hooked": (hooked, lambda text: read_hooked(text.encode(), CHECKOUT), texts.SETTINGS),
    "jest": (jest, lambda text: read_jest(text.encode(), CHECKOUT), texts.SETTINGS),
    "go": (go, lambda text: read_go(text, CHECKOUT), texts.GO_LOG),
    "cargo": (cargo, lambda text: read_cargo(text, CHECKOUT), texts.CARGO_LOG),
}


def outcomes(run):
    return {result.name: result.outcome for result in run.results}


@pytest.mark.parametrize("name", FORMATS)
@examples(20)
@given(TESTS, st.integers(0, 400))
def test_a_report_gives_all_its_tests_and_never_only_some(name, tests, cut):
    write, read, _ = FORMATS[name]
    assert outcomes(read(write(tests))) == tests
    with suppress(Unreadable):
        assert outcomes(read(write(tests)[:cut])) in (tests, {})


@pytest.mark.parametrize("name", FORMATS)
@examples(30)
@given(TESTS, st.integers(0, 200), st.integers(0, 200), st.data())
def test_a_damaged_report_names_no_file_outside_the_checkout(name, tests, place, lost, data):
    write, read, pieces = FORMATS[name]
    text = write(tests)
    with suppress(Unreadable):
        for result in read(text[:place] + data.draw(texts.made_of(pieces)) + text[place + lost :]).results:
            assert not result.file.startswith(("/", "../"))
