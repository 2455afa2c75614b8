"""Reports each test that unittest's own runner runs, as Django's does too."""

from __future__ import annotations

import os
import re
import sys
from contextlib import suppress
from typing import Any

from quarterdeck_report import Report

_FIXTURE = re.compile(r"(\w+) \((.+)\)$")  # such as `setUpClass (tests.test_cart.Cart)`


def attach(runner_module: Any) -> None:
    runner = runner_module.TextTestRunner
    run = runner.run

    def run_and_report(self: Any, suite: Any) -> Any:
        report = Report("unittest")
        if not report.is_outermost:
            return run(self, suite)
        started: list[Any] = []
        self._makeResult = _noting_starts(self._makeResult, started)
        try:
            result = run(self, suite)
        finally:
            del self._makeResult
        with suppress(Exception):  # a result class of the project's own
            report.finish(_tests(started, result), bool(result.shouldStop))
        return result

    runner.run = run_and_report


def _noting_starts(make_result: Any, started: list[Any]) -> Any:
    def make() -> Any:
        result = make_result()
        start = result.startTest

        def start_and_note(test: Any) -> Any:
            with suppress(Exception):
                started.append(_place(test))  # not the test, which the suite lets go of once it has run
            return start(test)

        result.startTest = start_and_note
        return result

    return make


def _tests(started: list[tuple[str, str]], result: Any) -> list[dict[str, object]]:
    outcomes = dict.fromkeys(started, ("passed", ""))
    for test, _ in result.skipped:
        if not hasattr(test, "test_case"):  # one skipped subtest does not skip its test
            outcomes[_place(test)] = ("skipped", "")
    for test, _ in result.expectedFailures:
        outcomes[_place(test)] = ("expected_failure", "")
    for test in result.unexpectedSuccesses:
        outcomes[_place(test)] = ("failed", "Unexpected success")
    for test, message in [*result.failures, *result.errors]:
        place = _place(getattr(test, "test_case", test))
        outcomes[place] = ("failed" if place[1] and hasattr(test, "assertEqual") else "broken", message)
    return [
        {"file": file, "name": name, "outcome": outcome, "message": message}
        for (file, name), (outcome, message) in outcomes.items()
    ]


def _place(test: Any) -> tuple[str, str]:
    """Its file, and its name there."""
    dotted = test.id()
    fixture = _FIXTURE.match(dotted)
    if fixture:
        dotted = fixture.group(2) + "." + fixture.group(1)
    if type(test).__module__ == "unittest.loader":  # it stands for a module that failed to load, or was skipped
        return _file_of_unloaded(test._testMethodName)
    parts = dotted.split(".")
    for length in range(len(parts) - 1, 0, -1):
        file = getattr(sys.modules.get(".".join(parts[:length])), "__file__", None)
        if file:
            return os.path.abspath(file), "::".join(parts[length:])
    return "", dotted


def _file_of_unloaded(module: str) -> tuple[str, str]:
    packages = [folder for each in list(sys.modules.values()) for folder in _folders_of(each)]
    for folder in [*sys.path, *packages]:
        file = os.path.abspath(os.path.join(folder, *module.split(".")) + ".py")
        if os.path.isfile(file):
            return file, ""
    return "", module


def _folders_of(module: Any) -> list[str]:
    folders = getattr(module, "__dict__", {}).get("__path__")
    return folders if isinstance(folders, list) else []
