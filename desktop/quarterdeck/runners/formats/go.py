"""What `go test -v` prints, or `go test -json`."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from quarterdeck.runners.formats.run import Checkout, Run
from quarterdeck.runners.results import Outcome, Result, Unreadable

_TURN = re.compile(r"=== (RUN|CONT|NAME|PAUSE) +(\S*)$")
_VERDICT = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$")
_PACKAGE = re.compile(r"(ok  |FAIL)\t(\S+)(?: \[(\w+) failed\])?")
_COMPILER = re.compile(r"# (\S+?)(?:_test)?(?: \[.*)?$")
_FUNCTION = re.compile(r"func ((?:Test|Example|Fuzz)\w*)\(")
_MODULE = re.compile(r'^module\s+"?([^\s"]+)', re.MULTILINE)
_OUTCOMES: dict[str, Outcome] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}


def read_go(text: str, checkout: Checkout) -> Run:
    reader = _Reader(checkout)
    for line in _plain_lines(text.split("\n")):
        reader.take(line)
    if reader.outcomes:
        raise Unreadable("cut_short")
    return reader.run


def _plain_lines(lines: Iterable[str]) -> list[str]:
    """With `-json`, packages take turns, and each event carries a piece of what `-v` would print."""
    plain = []
    pieces = defaultdict(list)
    for line in lines:
        try:
            event = json.loads(line) if line.startswith(('{"Time"', '{"Action"', '{"ImportPath"')) else None
        except (ValueError, RecursionError):
            event = None
        if event is None:
            plain.append(line)
        else:
            pieces[str(event.get("Package", ""))].append(str(event.get("Output", "")))
    return plain + [line for package in sorted(pieces) for line in "".join(pieces[package]).split("\n")]


class _Reader:
    """A package is named only after its tests."""

    def __init__(self, checkout: Checkout) -> None:
        self.run = Run("go")
        self.outcomes: dict[str, Outcome | None] = {}
        self._checkout = checkout
        self._printed: defaultdict[str, list[str]] = defaultdict(list)  # by test, or by `# package` for the compiler
        self._speaker = ""

    def take(self, line: str) -> None:
        if turn := _TURN.search(line):
            self._speaker = turn[2]
            if turn[1] == "RUN":
                self.outcomes.setdefault(turn[2], None)
        elif (verdict := _VERDICT.search(line)) and verdict[2] in self.outcomes:
            if self.outcomes[verdict[2]] != "failed":  # with `-count`, one failure is enough
                self.outcomes[verdict[2]] = _OUTCOMES[verdict[1]]
        elif package := _PACKAGE.match(line):
            self._end_package(package[2], failed=package[1] == "FAIL", built=not package[3])
        elif not self.outcomes and (compiler := _COMPILER.match(line)):
            self._speaker = f"# {compiler[1]}"
        elif line not in ("PASS", "FAIL"):
            self._printed[self._speaker].append(line)
            self.run.stopped_early |= line.startswith("panic: ")

    def _end_package(self, package: str, *, failed: bool, built: bool) -> None:
        folder = self._folder_of(package)
        functions = self._functions_in(folder)
        results = []
        for name, outcome in self.outcomes.items():
            if outcome is None and not failed:
                raise Unreadable("cut_short")
            file, line = functions.get(name.partition("/")[0], (folder, None))
            message = "\n".join(self._printed.pop(name, []))
            results.append(Result(file, name, outcome or "failed", message, line))
            self.run.stopped_early |= outcome is None
        if failed and not any(result.outcome == "failed" for result in results):
            compiled = [line for speaker, lines in self._printed.items() if speaker.startswith("#") for line in lines]
            message = "\n".join(self._printed.get(f"# {package}", compiled) if not built else self._printed[""])
            files = sorted({file for file, _ in functions.values()}) or [folder]
            results += [Result(file, "", "broken", message) for file in files]
        self.run.results += results
        self.outcomes = {}
        self._speaker = ""
        self._printed.pop("", None)

    def _folder_of(self, package: str) -> str:
        for module in sorted(self._modules, key=len, reverse=True):
            if f"{package}/".startswith(f"{module}/"):
                return f"{self._modules[module]}{package.removeprefix(module)}".strip("/")
        if package == "command-line-arguments":
            return self._checkout.folder
        if self._modules:
            return package.lstrip("./")
        # With no go.mod in the commit, only the end of a package's path tells where it lies.
        folders = [folder for folder in self._test_files if not folder or package.endswith(f"/{folder}")]
        return max(folders, key=len, default=package.lstrip("./"))

    def _functions_in(self, folder: str) -> dict[str, tuple[str, int | None]]:
        return {
            found[1]: (path, number)
            for path in self._test_files.get(folder, [])
            for number, line in enumerate(self._checkout.text(path).split("\n"), 1)
            if (found := _FUNCTION.match(line))
        }

    @cached_property
    def _modules(self) -> dict[str, str]:
        found = {path: _MODULE.search(self._checkout.text(path)) for path in self._checkout.named("go.mod")}
        return {module[1]: posixpath.dirname(path) for path, module in found.items() if module}

    @cached_property
    def _test_files(self) -> dict[str, list[str]]:
        by_folder = defaultdict(list)
        for path in sorted(self._checkout.files):
            if path.endswith("_test.go"):
                by_folder[posixpath.dirname(path)].append(path)
        return by_folder
