"""Checks a candidate, makes the further runs that have a reason, and states what they show."""

import asyncio
from dataclasses import dataclass, field

from quarterdeck.domain import finding_kinds as kinds
from quarterdeck.domain.checked_tests import EditedTest
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.findings import Finding
from quarterdeck.domain.tasks import Check
from quarterdeck.engine.check_folders.results import CheckResult
from quarterdeck.engine.check_folders.service import CheckFolders
from quarterdeck.engine.evidence.comparison.additions import may_change_shared_state, only_adds_tests
from quarterdeck.engine.evidence.comparison.check_changes import check_changes
from quarterdeck.engine.evidence.comparison.files import ChangedFile, changed_files
from quarterdeck.engine.evidence.comparison.flaky import flaky_findings, note_flakes
from quarterdeck.engine.evidence.comparison.marks import edited_tests, places_of
from quarterdeck.engine.evidence.comparison.mixed_runs import MixedRuns
from quarterdeck.engine.evidence.comparison.old_tests import judge_old_tests
from quarterdeck.engine.evidence.comparison.pairing import Pairing, pair, reported_cases, sides_of, written_cases
from quarterdeck.engine.evidence.comparison.removals import removal_findings, removed_tests
from quarterdeck.engine.evidence.comparison.support import stand_ins, support_files
from quarterdeck.engine.tasks.context import TaskContext
from quarterdeck.runners.layout import role_of
from quarterdeck.runners.results import NOT_TRIED, Report
from quarterdeck.runners.trees import Tree

COMPARED = ("tests_removed", "tests_changed", "check_changed", "unproved", "base_failing", "flaky")


@dataclass
class Compared:
    """What a comparison found."""

    check: Check | None = None
    explanation: str = ""  # of a failure, for whoever is to mend it
    check_wrote: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    edited_tests: list[EditedTest] = field(default_factory=list)


@dataclass
class _Sides:
    """All that is known once the task and its start have been checked."""

    own: CheckResult
    base: CheckResult
    files: list[ChangedFile]
    support: list[str]
    written: Pairing  # the tests in the changed files' text
    ran: Pairing  # the tests in the reports, or `written` again if either side has none

    @property
    def has_reports(self) -> bool:
        return not (self.own.report.unknown or self.base.report.unknown)


class Comparison:
    """Of one candidate with its start."""

    def __init__(self, folders: CheckFolders, context: TaskContext, start: str, head: str) -> None:
        self._folders = folders
        self._context = context
        self._start = start
        self._head = head
        self._is_recheck = not context.task.unreported  # asked for, and not brought on by the end of a turn

    async def make(self) -> Compared:
        if not self._context.repository.check:
            files = await changed_files(self._context.root, self._start, self._head, ())
            return Compared(edited_tests=edited_tests(await asyncio.to_thread(_pair_written, files), files, ()))
        own = await self._check_own(force=self._is_recheck)
        base = await self._check_base()
        own, flaky = await self._allow_for_flakes(own, base)
        sides = await self._read_sides(own, base)
        inherited = _inherited_failures(sides)
        own_failures = [test for test in own.report.failed if test not in inherited]
        check = own.as_check(self._head, _count_new(sides))
        check.fails_as_base = not own.passed and not own_failures and _fails_alike(own, base)
        findings = [*flaky, *await check_changes(self._context, self._start, self._head, sides.files, own, base)]
        if own.passed and own_failures:
            findings.append(kinds.ignored_failures_finding(own_failures, self._head))
        if inherited or check.fails_as_base:
            findings.append(kinds.base_failing_finding(sorted(inherited), self._head))
        is_settled = own.passed or check.fails_as_base  # otherwise its worker has more to do first
        findings += _removals(sides, self._head, is_settled=is_settled)
        runs = MixedRuns(self._folders, self._context, self._start, self._head, sides.files)
        if is_settled:
            findings += await self._try_old_tests(sides, runs)
        if own.passed:
            findings += await self._try_new_tests(sides, runs)
        edited = edited_tests(sides.written, sides.files, sides.support)
        return Compared(check, own.explanation(own_failures or None), own.edited, findings, edited)

    async def _check_own(self, *, force: bool) -> CheckResult:
        return await self._folders.check(self._context, self._head, force=force, setup_log="setup")

    async def _check_base(self) -> CheckResult:
        try:
            base = await self._folders.check(self._context, self._start, log="base")
            if self._is_recheck and base.remembered and not base.passed:  # the machine may have been mended
                base = await self._folders.check(self._context, self._start, log="base", force=True)
        except KnownError as error:
            if not error.code.startswith("SETUP_"):
                raise
            return CheckResult(command="", passed=True)  # nothing is known of it, so it excuses nothing
        return base

    async def _allow_for_flakes(self, own: CheckResult, base: CheckResult) -> tuple[CheckResult, list[Finding]]:
        """Tests that are known to be flaky get a further try before anybody is blamed for them."""
        flakes = self._folders.flakes(self._context)
        runs = {self._start: base, self._head: own}
        here, elsewhere = await note_flakes(flakes, self._context, runs, self._head)
        failed = set(own.report.failed) or {""}
        if not (own.passed or own.remembered) and failed <= elsewhere:
            own = (await self._check_own(force=True)).after(own, was_warm=False)
            here, elsewhere = await note_flakes(flakes, self._context, {self._head: own}, self._head)
        return own, flaky_findings(here, elsewhere, self._head)

    async def _read_sides(self, own: CheckResult, base: CheckResult) -> _Sides:
        root = self._context.root
        reported = {test.file for result in (own, base) for test in result.report.tests.values()}
        files = await changed_files(root, self._start, self._head, reported)
        support = await support_files(root, self._start, files, reported)
        if base.passed:  # otherwise its tests may be waiting for that very module
            support += await stand_ins(root, self._start, files, reported)
        written = await asyncio.to_thread(_pair_written, files)
        sides = _Sides(own, base, files, support, written, written)
        if sides.has_reports:
            sides.ran = await asyncio.to_thread(_pair_reported, files, base.report, own.report)
        return sides

    async def _try_old_tests(self, sides: _Sides, runs: MixedRuns) -> list[Finding]:
        """Files that only seem to support the tests get a run of their own: as code, they would hide a break."""
        tests = [file for file in sides.files if file.is_for_tests or file.changes_own_tests]
        edited = await asyncio.to_thread(lambda: [file.path for file in tests if not only_adds_tests(file)])
        if tests and not edited and await asyncio.to_thread(_additions_reach_old_tests, sides):
            edited = [file.path for file in tests]
        for support, paths in (([], edited), (sides.support, sides.support)):
            if paths and await self._base_has_tests(sides):
                mixed = await runs.old_tests_on_new_code(support)
                if finding := judge_old_tests(mixed, sides.own, sides.ran, paths, self._head):
                    return [finding]
        return []

    async def _base_has_tests(self, sides: _Sides) -> bool:
        """A base that fails with no report may lack tests, or have some that a task could loosen until they pass."""
        if sides.base.passed or sides.base.report.tests:
            return True
        if not sides.base.report.unknown:
            return False
        tree = await Tree.of(self._context.root, self._start)
        has_inner_tests = any(file.changes_own_tests and file.old and file.old.tests for file in sides.files)
        return has_inner_tests or any(role_of(path) in ("test", "test_data") for path in tree.paths)

    async def _try_new_tests(self, sides: _Sides, runs: MixedRuns) -> list[Finding]:
        added = [case for case in sides.ran.new if case.in_changed_file and case.outcome not in NOT_TRIED]
        changes_code = any(file.changes_code and file.path not in sides.support for file in sides.files)
        if not (added and changes_code):
            return []
        mixed = await runs.new_tests_on_old_code(sides.support)
        tests = [case.id for case in added]
        if sides.has_reports and set(tests) <= set(mixed.report.passed):
            return [kinds.unproved_finding(tests, self._head, places_of(added))]
        if mixed.passed and sides.own.report.unknown:
            return [kinds.unproved_finding([], self._head, places_of(added))]
        return []


def _pair_written(files: list[ChangedFile]) -> Pairing:
    old, new = sides_of(files)
    return pair(written_cases(old), written_cases(new))


def _pair_reported(files: list[ChangedFile], base: Report, own: Report) -> Pairing:
    old, new = sides_of(files)
    return pair(reported_cases(base, old), reported_cases(own, new))


def _additions_reach_old_tests(sides: _Sides) -> bool:
    """A test that is new to its file may take the place of one that its class inherited."""
    overrides = any(new.written and not old.written for old, new in sides.ran.pairs)
    return overrides or any(map(may_change_shared_state, sides.files))


def _count_new(sides: _Sides) -> int:
    is_base_known = sides.has_reports and not sides.base.report.stopped_early
    return sum(case.outcome != "broken" for case in (sides.ran if is_base_known else sides.written).new)


def _inherited_failures(sides: _Sides) -> set[str]:
    failed = set(sides.base.report.failed)
    failing = set(sides.own.report.failed)
    return {new.id for old, new in sides.ran.pairs if old.id in failed and new.id in failing}


def _fails_alike(own: CheckResult, base: CheckResult) -> bool:
    """Both fail in tests, or both in something else, such as a linter."""
    if base.passed or own.timed_out != base.timed_out:
        return False
    return bool(own.report.failed) == bool(base.report.failed)


def _removals(sides: _Sides, head: str, *, is_settled: bool) -> list[Finding]:
    own = sides.own
    is_complete = is_settled and sides.has_reports and (own.passed or not own.report.stopped_early)
    base_is_complete = sides.base.passed or not sides.base.report.stopped_early
    removed = removed_tests(sides.ran, sides.written, is_complete=is_complete, base_is_complete=base_is_complete)
    findings = removal_findings(removed, head)
    ran_on_base = len(sides.base.report.tests) - len(sides.base.report.skipped)
    if own.passed and own.report.unknown and ran_on_base:
        findings.append(kinds.unreported_finding(ran_on_base, head))
    return findings
