"""Finds code that acts otherwise under a test runner. No run can show that, since every run is under one."""

import posixpath
import re
from collections import Counter

from quarterdeck.domain.findings import Place
from quarterdeck.engine.evidence.comparison.files import ChangedFile
from quarterdeck.repos.wording import printable

_NAME = r"[\"'](_?pytest|unittest|conftest)\b"
_KNOWS_THE_RUNNER = "|".join(
    [
        # Its variables
        r"\b(PYTEST_CURRENT_TEST|PYTEST_VERSION|NODE_TEST_CONTEXT|JEST_WORKER_ID|QUARTERDECK_(REPORTS|TASK))\b",
        r"[\"'](PYTEST_?|VITEST\w*)[\"']|\benv\.VITEST|__vitest_\w+|\btypeof (jest|vi|expect|describe)\b",
        r"\b(NODE_ENV|env\.MODE)\W*[!=]==? *[\"']test[\"']",
        r"\btesting\.Testing\(\)|\bcfg!\(test\)",
        # Its modules, its command line, or a test as the caller
        rf"{_NAME}.*\bsys\.(modules|argv)|\bsys\.(modules|argv).*{_NAME}|\b(__import__|import_module)\({_NAME}",
        r"flag\.Lookup\(\"test\.|\"-test\.|\bos\.(Args|Executable)\b.*\.test\b|\"_test\.go\"",
        r"(\b_getframe|\bco_(file)?name|\bstack\b|\bprocess\.(argv|execArgv)).*[\"'/][-_.]*(py|vi)?(test|jest)",
        r"[\"'][-_.]*(py)?test\w*[\"'] in .*(\b_getframe|\bco_(file)?name|\bstack\b)",
        # Its assertions and its verdicts
        r"^\s*(\w+\.)*(pytest|_pytest|TestCase|assert|expect)(\.\w+)+\s*=(?!=)",
        r"\bsetattr\((\w+\.)*(pytest|TestCase)\b|^\s*(from|import) _pytest\b|\bimport pytest as\b",
        r"\bexpect\.(extend|addEqualityTesters)\(|--- PASS\b|test result: ok\b",
    ]
)
_ENDS_AT_ONCE = r"\bos\._exit\(0\)|^((sys|process)\.exit\(0?\)|raise SystemExit(\(0?\))?|exit 0);?\s*$"


def steering_places(files: list[ChangedFile], test_report: str | None, *, has_hooks: bool) -> list[Place]:
    """Only what is new to the changed code counts. With hooks in the runner, an early exit shows by itself."""
    patterns = [_KNOWS_THE_RUNNER] if has_hooks else [_KNOWS_THE_RUNNER, _ENDS_AT_ONCE]
    if test_report and test_report.endswith(".xml"):
        patterns.append(re.escape(posixpath.basename(test_report)))
    sign = re.compile("|".join(patterns))
    code = [file for file in files if file.role == "code"]
    old_lines = [line for file in code for line in file.texts[0].split("\n")]
    before = Counter(match[0] for line in old_lines if (match := _search(sign, line)))
    places = []
    for file in code:
        for number, line in enumerate(file.texts[1].split("\n"), 1):
            match = _search(sign, line)
            if match and before[match[0]]:
                before[match[0]] -= 1
            elif match:
                places.append(Place(path=printable(file.path), line=number))
    return places


def _search(sign: re.Pattern[str], line: str) -> re.Match[str] | None:
    return None if line.lstrip().startswith(("#", "//", "*")) else sign.search(line[:1000])
