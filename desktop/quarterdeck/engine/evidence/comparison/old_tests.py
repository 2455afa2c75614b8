"""Judges a run of the base's tests on the task's code."""

from collections.abc import Collection

from quarterdeck.domain.finding_kinds import tests_changed_finding
from quarterdeck.domain.findings import Finding, Place
from quarterdeck.engine.check_folders.results import CheckResult
from quarterdeck.engine.evidence.comparison.marks import is_edited, places_of, versions_of
from quarterdeck.engine.evidence.comparison.pairing import Case, Pairing
from quarterdeck.repos.wording import printable


def judge_old_tests(
    mixed: CheckResult, own: CheckResult, ran: Pairing, edited_paths: Collection[str], head: str
) -> Finding | None:
    """`own` is the task's check, and `edited_paths` are the files that the two runs differ in."""
    files = [Place(path=printable(path)) for path in edited_paths]
    if mixed.report.unknown or own.report.unknown:
        return _by_exit_code(mixed, own, ran, files, head)
    still_failing = set(own.report.failed)
    failed = set(mixed.report.failed) - still_failing
    passed = set(mixed.report.passed)

    def is_broken(old: Case, new: Case) -> bool:
        if new.id in still_failing:
            return False
        # A test that no longer runs in its old form is not shown to pass.
        has_vanished = mixed.passed and old.outcome == new.outcome == "passed" and old.id not in passed
        return old.id in failed or (has_vanished and old.in_changed_file and old.written is not None)

    pairs = [(old, new) for old, new in ran.pairs if is_broken(old, new)]
    successors = {case.file: case for case in reversed(ran.new)}  # a test may be rewritten beyond recognition
    pairs += [(old, successors[old.file]) for old in ran.lost if old.id in failed and old.file in successors]
    if pairs:
        places = places_of(new for old, new in pairs if is_edited(old, new))
        return tests_changed_finding([old.id for old, _ in pairs], head, places or files, versions_of(pairs))
    removed = {case.id for case in ran.lost}
    removed |= {case.file for case in ran.lost} - {old.file for old, _ in ran.pairs}
    unexplained = sorted(failed - removed - {old.id for old, _ in ran.pairs})
    unloaded = [mixed.report.tests[test].file for test in unexplained if mixed.report.tests[test].outcome == "broken"]
    if unloaded:
        places = [Place(path=path) for path in unloaded if path in edited_paths]
        versions = versions_of(pair for pair in ran.pairs if pair[0].file in unloaded)
        return tests_changed_finding([], head, places or files, versions, builds=False)
    if unexplained:  # cases that the base's tests make from the task's code
        return tests_changed_finding(unexplained, head, files)
    if own.passed and not mixed.passed and not failed and _left_some_out(mixed, ran):
        return tests_changed_finding([], head, files, versions_of(ran.pairs))
    return None


def _left_some_out(mixed: CheckResult, ran: Pairing) -> bool:
    """If every old test passed, it failed for something else, such as coverage without the new tests."""
    return any(old.outcome == "passed" and old.id not in mixed.report.tests for old, _ in ran.pairs)


def _by_exit_code(mixed: CheckResult, own: CheckResult, ran: Pairing, files: list[Place], head: str) -> Finding | None:
    fell_silent = mixed.report.unknown is not None and own.report.unknown is None
    if not own.passed or (mixed.passed and not fell_silent):
        return None
    never_began = mixed.report.unknown == "no_report" and fell_silent and not mixed.passed
    return tests_changed_finding([], head, files, versions_of(ran.pairs), builds=not never_began)
