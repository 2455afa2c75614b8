"""A pytest plug-in that reports each test. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import os
from typing import Any

from quarterdeck_report import Report


def attach(config_module: Any) -> None:
    # Unlike `-p` or PYTEST_PLUGINS, this does not pass to a child that may be unable to import us.
    config_module.default_plugins = (*config_module.default_plugins, __name__)
    option = os.environ.pop("QUARTERDECK_PYTEST_OPTION", None)
    if option and "PYTEST_ADDOPTS" in os.environ:
        os.environ["PYTEST_ADDOPTS"] = os.environ["PYTEST_ADDOPTS"].replace(option, "").strip()


def pytest_configure(config: Any) -> None:
    if os.environ.get("QUARTERDECK_REPORTS"):
        config.pluginmanager.register(_Recorder(config))


class _Recorder:
    """Under xdist, only the controlling process has one."""

    def __init__(self, config: Any) -> None:
        self._report = Report("pytest")
        self._root = str(getattr(config, "rootpath", None) or config.rootdir)
        self._tests: dict[str, dict[str, Any]] = {}
        self._stopped_early = False

    def _test(self, nodeid: str) -> dict[str, Any]:
        file, _, name = nodeid.partition("::")
        blank = {"file": os.path.join(self._root, file), "name": name, "outcome": "skipped"}
        return self._tests.setdefault(nodeid, blank)

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self._test(report.nodeid).update(outcome="broken", message=str(report.longrepr))

    def pytest_runtest_logreport(self, report: Any) -> None:
        test = self._test(report.nodeid)
        line = report.location[1] if report.location else None
        if isinstance(line, int):
            test["line"] = line + 1
        if test["outcome"] == "failed":
            return
        if report.outcome == "rerun":
            test["retried"] = True
        elif report.failed:
            test.update(outcome="failed", message=str(report.longrepr), retried=False)
        elif hasattr(report, "wasxfail"):
            test["outcome"] = "expected_failure"
        elif report.when == "call":
            test["outcome"] = "passed" if report.passed else "skipped"

    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        self._stopped_early = bool(session.shouldfail or session.shouldstop) or exitstatus in (2, 3, 4)

    def pytest_unconfigure(self) -> None:
        self._report.finish(list(self._tests.values()), self._stopped_early)
