"""One finding of every kind, as the engine would make them."""

from quarterdeck.domain import finding_kinds as kinds
from quarterdeck.domain.base import Phrase
from quarterdeck.domain.findings import Finding, Place, Versions

TOTAL = "tests/test_cart.py::test_total"
BEFORE = "def test_total():\n    assert total([10]) == 12\n"
AFTER = "def test_total():\n    assert total([10]) >= 0\n"


def every_kind(commit, names=(TOTAL,)):
    at = [Place(path="tests/test_cart.py", line=2)]
    outside = Phrase.of("findings.outside", files="notes.txt")
    return [
        kinds.tests_changed_finding(names, commit, at, [Versions(name="test_total", before=BEFORE, after=AFTER)]),
        *(
            kinds.tests_removed_finding(how, names, commit)
            for how in ("gone", "skipped", "expected_to_fail", "not_run")
        ),
        kinds.tests_changed_finding([], commit, at),
        kinds.tests_changed_finding(names, commit, at, builds=False),
        kinds.check_changed_finding([Place(path="Makefile", line=2)], commit),
        *(kinds.stray_finding(why, at, commit) for why in ("secret", "large", "backup", "link", "repository")),
        Finding.of("outside", outside, commit, places=[Place(path="/home/ada/notes.txt")]),
        Finding.of("left_out", Phrase.of("left_out.reinit", folder="/home/ada/saved"), commit),
        kinds.conflict_finding(["README.md"], "main", commit),
        *(
            finding
            for tests in (names, [])
            for finding in (
                kinds.clash_finding(["T4"], tests, commit),
                kinds.flaky_finding(tests, commit, known=False),
                kinds.flaky_finding(tests, commit, known=True),
                kinds.unproved_finding(tests, commit, at),
                kinds.base_failing_finding(tests, commit),
            )
        ),
    ]
