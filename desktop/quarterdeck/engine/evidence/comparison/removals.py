"""Finds the tests that ran on the base and do not run on the task."""

from typing import Literal

from quarterdeck.domain.finding_kinds import tests_removed_finding
from quarterdeck.domain.findings import Finding
from quarterdeck.engine.evidence.comparison.marks import places_of
from quarterdeck.engine.evidence.comparison.pairing import Case, Pairing
from quarterdeck.runners.results import NOT_TRIED

How = Literal["gone", "skipped", "expected_to_fail", "not_run"]


def removed_tests(
    ran: Pairing, written: Pairing, *, is_complete: bool, base_is_complete: bool
) -> dict[How, list[Case]]:
    """Unless the task's run `is_complete`, a test that is absent from it counts only if its source is gone too."""
    removed: dict[How, list[Case]] = {"gone": [], "skipped": [], "expected_to_fail": [], "not_run": []}
    for old, new in ran.pairs:
        if old.outcome not in NOT_TRIED and new.outcome in NOT_TRIED:
            removed["skipped" if new.outcome == "skipped" else "expected_to_fail"].append(new)
    deleted = {case.id: case for case in written.lost}
    reported = set()
    for case in [*ran.lost, *(old for old, _ in ran.pairs)]:
        if case.written:
            reported.add(f"{case.file}::{case.written.name}")
    for case in ran.lost:
        if case.outcome in ("skipped", "broken"):
            continue
        if case.written and f"{case.file}::{case.written.name}" in deleted:
            removed["gone"].append(case)
        elif is_complete:
            removed["not_run"].append(case)
    # A base that stopped early, or whose file did not load, has tests that no report names.
    unloaded = {case.file for case in ran.lost if case.outcome == "broken"}
    unnamed = [case for id, case in deleted.items() if id not in reported]
    removed["gone"] += [case for case in unnamed if case.file in unloaded or not base_is_complete]
    return removed


def removal_findings(removed: dict[How, list[Case]], head: str) -> list[Finding]:
    findings = []
    for how, cases in removed.items():
        if cases:
            places = places_of(cases, "old" if how in ("gone", "not_run") else "new")
            findings.append(tests_removed_finding(how, [case.id for case in cases], head, places))
    return findings
