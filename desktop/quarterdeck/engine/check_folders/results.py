"""The results of checks, remembered so that no tree is checked twice without a reason."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from quarterdeck.domain.base import Model
from quarterdeck.domain.checked_tests import FAILED_NAMES_KEPT, CheckedTests
from quarterdeck.domain.fences import shortened
from quarterdeck.domain.limits import MB
from quarterdeck.domain.tasks import Check
from quarterdeck.runners.results import Report

_KEPT = 200  # for each repository
_KEPT_BYTES = 256 * MB
_FAILURES_EXPLAINED = 8
_EXPLANATION_CHARACTERS = 4800


class CheckResult(Model):
    """How one run of a check ended."""

    command: str
    passed: bool
    timed_out: bool = False
    seconds: float = 0
    excerpt: str = ""  # the useful part of a failure's log
    edited: list[str] = []  # tracked files that it changed
    report: Report = Report(unknown="no_report")
    flaked: list[str] = []  # tests that failed in the run before this one, and passed in this; "" is the whole check
    remembered: bool = False  # nothing ran this time

    def after(self, failure: "CheckResult", *, was_warm: bool) -> "CheckResult":
        """This run as the second of its tree. A warm folder is blamed for a failure that is no single test's."""
        passed = set(self.report.passed)
        flaked = [test for test in failure.report.failed if test in passed]
        if self.passed and not flaked and not was_warm:
            flaked = [""]
        return self.model_copy(update={"flaked": flaked})

    def as_check(self, commit: str, new_tests: int = 0) -> Check:
        report = self.report
        tests = CheckedTests(
            passed=len(report.passed),
            failed=len(report.failed),
            skipped=len(report.skipped),
            new=new_tests,
            failed_names=report.failed[:FAILED_NAMES_KEPT],
        )
        return Check(
            passed=self.passed,
            commit=commit,
            command=self.command,
            seconds=self.seconds,
            timed_out=self.timed_out,
            tests=None if report.unknown else tests,
        )

    def explanation(self, tests: list[str] | None = None) -> str:
        """Why it failed: these failed tests, or all, with their messages. If there are none, the log's useful part."""
        failed = self.report.failed if tests is None else tests
        if not failed:
            return self.excerpt
        explained = failed[:_FAILURES_EXPLAINED]
        named = failed[_FAILURES_EXPLAINED:][:FAILED_NAMES_KEPT]
        room = _EXPLANATION_CHARACTERS // len(explained)
        parts = [f"FAILED {test}\n{shortened(self.report.tests[test].message, room)}\n" for test in explained]
        parts += [f"FAILED {test}" for test in named]
        if rest := len(failed) - len(explained) - len(named):
            parts.append(f"… (+{rest})")
        return "\n".join(parts).strip()


def result_key(*parts: str | None) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


class Results:
    """One repository's latest results, each with the end of its log. Only a cache, so any of it may be lost."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def recall(self, key: str, log: Path, *, failure_too: bool) -> CheckResult | None:
        """Also copies its output to `log`."""
        try:
            result = CheckResult.model_validate_json((self._folder / f"{key}.json").read_bytes())
            if not (result.passed or failure_too):
                return None
            output = (self._folder / f"{key}.log").read_bytes()
            log.parent.mkdir(parents=True, exist_ok=True)
            log.write_bytes(output)
        except (OSError, ValidationError):
            return None
        return result.model_copy(update={"remembered": True})

    def remember(self, key: str, result: CheckResult, output: str) -> None:
        with suppress(OSError):
            self._forget(key)
            if result.timed_out:  # that says as much about the machine and the limit as about the tree
                return
            self._folder.mkdir(parents=True, exist_ok=True)
            (self._folder / f"{key}.log").write_bytes(output.encode())
            (self._folder / f"{key}.json").write_bytes(result.model_dump_json().encode())
            self._forget_oldest()

    def _forget_oldest(self) -> None:
        newest_first = sorted(self._folder.glob("*.json"), key=lambda path: -path.stat().st_mtime_ns)
        size = 0
        for count, path in enumerate(newest_first):
            size += path.stat().st_size
            if count >= _KEPT or size > _KEPT_BYTES:
                self._forget(path.stem)

    def _forget(self, key: str) -> None:
        for suffix in ("json", "log"):
            (self._folder / f"{key}.{suffix}").unlink(missing_ok=True)
