"""The results of checks, remembered so that no tree is checked twice without a reason."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from pydantic import JsonValue, ValidationError

from quarterdeck.domain.base import Model
from quarterdeck.domain.tasks import Check

_KEPT = 200  # for each repository


class CheckResult(Model):
    """How one run of a check ended."""

    command: str
    passed: bool
    timed_out: bool = False
    seconds: float = 0
    excerpt: str = ""  # the useful part of a failure's log
    edited: list[str] = []  # tracked files that it changed
    report: JsonValue = None  # what the caller's `Reporter` collected
    failed_warm: "CheckResult | None" = None  # the failure in a warm folder that led to this run in a new one
    remembered: bool = False  # nothing ran this time

    def as_check(self, commit: str) -> Check:
        return Check(
            passed=self.passed, commit=commit, command=self.command, seconds=self.seconds, timed_out=self.timed_out
        )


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
            for old in sorted(self._folder.glob("*.log"), key=lambda path: path.stat().st_mtime_ns)[:-_KEPT]:
                self._forget(old.stem)

    def _forget(self, key: str) -> None:
        for suffix in ("json", "log"):
            (self._folder / f"{key}.{suffix}").unlink(missing_ok=True)
