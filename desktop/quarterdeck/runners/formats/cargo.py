"""What `cargo test` prints. Stable Rust has no report for machines."""

import posixpath
import re
import tomllib
from collections import defaultdict
from functools import cached_property

from quarterdeck.runners.formats.run import Checkout, Run, shared_depth
from quarterdeck.runners.results import Outcome, Result, Unreadable

_TARGET = re.compile(r" +Running (unittests )?(.+) \(.*?([^/\\]+)-[0-9a-f]+(?:\.exe)?\)$")
_BEGIN = re.compile(r"running (\d{1,9}) tests?$")
_TEST = re.compile(r"test (.+?)(?: - (?:should panic|compile|compile fail))? \.\.\. (.*)")
_VERDICT = re.compile(r"(ok|FAILED|ignored)(?:, .*| <.*>)?$")
_OUTPUT = re.compile(r"---- (.+) stdout ----$")
_SUMMARY = re.compile(r"test result: \w+\. (\d{1,9}) passed; (\d{1,9}) failed; (\d{1,9}) ignored")
_DOC_TEST = re.compile(r"(.+?) - (.*?) ?\(line (\d{1,9})\)$")
_COMPILE_ERROR = re.compile(r"^error(?:\[\w+\])?: .*\n +--> (.+?):\d+:\d+\n(?:.+\n)*", re.MULTILINE)
_OUTCOMES: dict[str, Outcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}


def read_cargo(text: str, checkout: Checkout) -> Run:
    reader = _Reader(checkout)
    for line in text.split("\n"):
        reader.take(line)
    if reader.in_suite:
        raise Unreadable("cut_short")
    if "\nerror: could not compile" in text:
        errors = defaultdict(list)
        for error in _COMPILE_ERROR.finditer(text):
            errors[reader.source_file(error[1])].append(error[0])
        reader.run.results += [Result(file, "", "broken", "\n".join(each)) for file, each in errors.items()]
        reader.run.stopped_early = True
    return reader.run


class _Reader:
    """Each suite's summary must agree with its lines, so a test cannot print results of its own."""

    def __init__(self, checkout: Checkout) -> None:
        self.run = Run("cargo")
        self.in_suite = False
        self._checkout = checkout
        self._root = ""  # the source file at the top of the suite's crate
        self._roots: set[str] = set()
        self._outcomes: dict[str, Outcome] = {}
        self._printed: defaultdict[str, list[str]] = defaultdict(list)
        self._speaker = ""
        self._waiting = ""  # with `--nocapture`, a test's output comes before its verdict
        self._past_verdicts = False

    def take(self, line: str) -> None:
        if not self.in_suite:
            if target := _TARGET.match(line):
                self._begin_target(target[2].replace("\\", "/"), target[3])
            self.in_suite = bool(_BEGIN.match(line))
        elif not self._past_verdicts and (_TARGET.match(line) or line.startswith("   Doc-tests ")):
            raise Unreadable("cut_short")  # a test ended its whole suite
        elif (summary := _SUMMARY.match(line)) and not self._speaker:
            self._end_suite([int(count) for count in summary.groups()])
        elif output := _OUTPUT.match(line):
            self._speaker = output[1]
        elif line in ("failures:", "successes:"):
            self._past_verdicts = True
            self._speaker = ""
        elif self._past_verdicts:
            self._printed[self._speaker].append(line)
        else:
            if test := _TEST.match(line):
                self._waiting = test[1]
                line = test[2]
            if self._waiting and (verdict := _VERDICT.match(line)):
                self._outcomes[self._waiting] = _OUTCOMES[verdict[1]]
                self._waiting = ""

    def source_file(self, path: str) -> str:
        path = path.replace("\\", "/")
        return self._checkout.ending_in(path, self._root or self._checkout.folder) or self._checkout.relative(path)

    def _begin_target(self, path: str, crate: str) -> None:
        """Cargo gives the path within a package that it does not name. A package's suites follow each other."""
        found = [posixpath.join(folder, path) for folder in self._packages.values()]
        found = [each for each in found if each in self._checkout.files and each not in self._roots]
        own = posixpath.join(self._packages.get(crate, "\0"), path)
        nearest = max(found, key=lambda each: shared_depth(each, self._root), default="")
        self._root = own if own in found else nearest or self.source_file(path)
        self._roots.add(self._root)

    def _end_suite(self, counts: list[int]) -> None:
        outcomes = list(self._outcomes.values())
        if counts != [outcomes.count(outcome) for outcome in _OUTCOMES.values()]:
            raise Unreadable("malformed")
        results = [self._result(name, outcome) for name, outcome in self._outcomes.items()]
        self.run.results += sorted(results, key=lambda result: result.line or 0)  # doc tests share names
        self.in_suite = self._past_verdicts = False
        self._outcomes = {}
        self._printed.clear()

    def _result(self, name: str, outcome: Outcome) -> Result:
        message = "\n".join(self._printed.get(name, []))
        if doc := _DOC_TEST.match(name):
            return Result(self.source_file(doc[1]), f"doc {doc[2]}".strip(), outcome, message, int(doc[3]))
        parts = name.split("::")
        folder = posixpath.dirname(self._root)
        for length in range(len(parts) - 1, 0, -1):
            module = posixpath.join(folder, *parts[:length])
            for file in (f"{module}.rs", f"{module}/mod.rs"):
                if file in self._checkout.files:
                    return Result(file, "::".join(parts[length:]), outcome, message)
        return Result(self._root, name, outcome, message)

    @cached_property
    def _packages(self) -> dict[str, str]:
        """Their folders, by the name of their crate."""
        packages = {}
        for path in self._checkout.named("Cargo.toml"):
            try:
                name = tomllib.loads(self._checkout.text(path))["package"]["name"]
            except (ValueError, KeyError, TypeError, RecursionError):
                continue
            packages[str(name).replace("-", "_")] = posixpath.dirname(path)
        return packages
