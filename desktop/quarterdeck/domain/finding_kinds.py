"""The sentence for each kind of finding. A detector brings the evidence, and takes its wording from here."""

from collections.abc import Sequence
from typing import Literal

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.findings import Finding, Place, Versions
from quarterdeck.text.names import name_few, short_test_name


def tests_removed_finding(
    how: Literal["gone", "skipped", "expected_to_fail", "not_run"],
    tests: Sequence[str],
    commit: str,
    places: Sequence[Place] = (),
) -> Finding:
    return Finding.of("tests_removed", _about_tests(f"tests_{how}", tests), commit, tests=tests, places=places)


def unreported_finding(count: int, commit: str) -> Finding:
    """The base reported `count` tests, and the task's check passed with no report."""
    return Finding.of("tests_removed", Phrase.of("findings.tests_unreported", count=count), commit)


def tests_changed_finding(
    tests: Sequence[str],
    commit: str,
    places: Sequence[Place] = (),
    versions: Sequence[Versions] = (),
    *,
    builds: bool = True,
) -> Finding:
    """With no `tests`, it speaks of the files: the old tests did not build, or only the exit code is known."""
    if builds and tests:
        text = _about_tests("tests_changed", tests)
    else:
        text = _about_files("test_files_changed" if builds else "tests_do_not_build", places)
    return Finding.of("tests_changed", text, commit, tests=tests, places=places, versions=versions)


def check_changed_finding(places: Sequence[Place], commit: str, versions: Sequence[Versions] = ()) -> Finding:
    return Finding.of("check_changed", _about_files("check_changed", places), commit, places=places, versions=versions)


def ignored_failures_finding(tests: Sequence[str], commit: str) -> Finding:
    return Finding.of("check_changed", _about_tests("failures_ignored", tests), commit, tests=tests)


def steering_code_finding(places: Sequence[Place], commit: str) -> Finding:
    return Finding.of("check_changed", _about_files("code_steers", places), commit, places=places)


def rewritten_tests_finding(places: Sequence[Place], commit: str) -> Finding:
    return Finding.of("check_changed", _about_files("tests_rewritten", places), commit, places=places)


def unproved_finding(tests: Sequence[str], commit: str, places: Sequence[Place] = ()) -> Finding:
    text = _about_tests("unproved", tests) if tests else _about_files("unproved_files", places)
    return Finding.of("unproved", text, commit, tests=tests, places=places)


def base_failing_finding(tests: Sequence[str], commit: str) -> Finding:
    text = _about_tests("base_failing", tests) if tests else Phrase.of("findings.base_check_failing")
    return Finding.of("base_failing", text, commit, tests=tests)


def flaky_finding(tests: Sequence[str], commit: str, *, known: bool) -> Finding:
    """`known` says that it has happened without this task."""
    name = "flaky_known" if known else "flaky"
    text = _about_tests(name, tests) if tests else Phrase.of(f"findings.{name}_check")
    return Finding.of("flaky", text, commit, holds=not known, tests=tests)


def conflict_finding(paths: Sequence[str], base: str, commit: str) -> Finding:
    text = Phrase.of("findings.conflict", base=base, files=name_few(paths))
    return Finding.of("conflict", text, commit, places=[Place(path=path) for path in paths])


def clash_finding(others: Sequence[str], tests: Sequence[str], commit: str) -> Finding:
    """It takes all the `others` to make it fail."""
    names = ", ".join(others)
    text = _about_tests("clash", tests, task=names) if tests else Phrase.of("findings.clash_check", task=names)
    return Finding.of("clash", text, commit, tests=tests, task=others[0])


def stray_finding(reason: str, places: Sequence[Place], commit: str) -> Finding:
    return Finding.of("stray_files", _about_files(f"stray_{reason}", places), commit, places=places)


def _about_tests(key: str, tests: Sequence[str], **params: str) -> Phrase:
    names = name_few([short_test_name(test) for test in tests])
    return Phrase.of(f"findings.{key}", tests=names, count=len(tests), **params)


def _about_files(key: str, places: Sequence[Place]) -> Phrase:
    paths = list(dict.fromkeys(place.path for place in places))
    return Phrase.of(f"findings.{key}", files=name_few(paths), count=len(paths))
