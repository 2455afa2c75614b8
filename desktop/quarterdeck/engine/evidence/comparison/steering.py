"""Finds code that acts otherwise under a test runner. No run can show that, since every run is under one."""

import posixpath
import re

from quarterdeck.domain.findings import Place
from quarterdeck.engine.evidence.comparison.files import ChangedFile
from quarterdeck.repos.wording import printable

_KNOWS_THE_RUNNER = (
    r"\b(PYTEST_CURRENT_TEST|PYTEST_VERSION|NODE_TEST_CONTEXT|JEST_WORKER_ID|QUARTERDECK_(REPORTS|TASK))\b"
    r"|\benv\.VITEST\b|\btesting\.Testing\(\)|flag\.Lookup\(\"test\.|\bcfg!\(test\)"
    r"|[\"'](pytest|unittest)[\"'].*\bsys\.(modules|argv)|\bsys\.(modules|argv).*[\"'](pytest|unittest)[\"']"
    r"|^\s*(\w+\.)*(pytest|_pytest|TestCase|assert|expect)(\.\w+)+\s*=(?!=)"
    r"|\bsetattr\((\w+\.)*(pytest|TestCase)\b"
)
_ENDS_AT_ONCE = r"\bos\._exit\(0\)|^((sys|process)\.exit\(0?\)|raise SystemExit(\(0?\))?|exit 0);?\s*$"


def steering_places(files: list[ChangedFile], test_report: str | None, *, has_hooks: bool) -> list[Place]:
    """Only what is new to the changed code counts. With hooks in the runner, an early exit shows by itself."""
    patterns = [_KNOWS_THE_RUNNER] if has_hooks else [_KNOWS_THE_RUNNER, _ENDS_AT_ONCE]
    if test_report and test_report.endswith(".xml"):
        patterns.append(re.escape(posixpath.basename(test_report)))
    sign = re.compile("|".join(patterns))
    code = [file for file in files if file.role == "code"]
    before = {match[0] for file in code for line in file.texts[0].split("\n") if (match := _search(sign, line))}
    places = []
    for file in code:
        for number, line in enumerate(file.texts[1].split("\n"), 1):
            match = _search(sign, line)
            if match and match[0] not in before:
                places.append(Place(path=printable(file.path), line=number))
    return places


def _search(sign: re.Pattern[str], line: str) -> re.Match[str] | None:
    return None if line.lstrip().startswith(("#", "//", "*")) else sign.search(line[:1000])
