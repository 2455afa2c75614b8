"""Runs the tests of real agents and rewrites the table in docs/agents.md: `python -m tests.real.table`."""

import re
import sys
from pathlib import Path

import pytest

from quarterdeck.agents.catalogue import catalogue

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs" / "agents.md"
TESTS = (
    "real/test_main_job.py",
    "real/test_adapters.py",
    "slow/real/test_workers_only.py",
    "slow/real/test_own_adapters.py",
    "slow/real/test_pi.py",
)


class Results:
    def __init__(self):
        self.passed = []
        self.complete = True

    def pytest_runtest_logreport(self, report):
        self.complete &= report.passed
        if report.when == "call" and report.passed:
            self.passed += report.user_properties

    def table(self):
        headings = {
            f"{entry.name} v{protocol}": f"{entry.label} {re.split('@|==', entry.packages[0])[-1]}, ACP v{protocol}"
            for entry in catalogue()
            for protocol in (1, 2)
            if any(agent == f"{entry.name} v{protocol}" for agent, _ in self.passed)
        }
        rows = [["", *headings.values()], ["---"] * (len(headings) + 1)]
        for check in dict.fromkeys(check for _, check in self.passed):
            rows.append([check, *("✓" if (agent, check) in self.passed else "" for agent in headings)])
        return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def main():
    results = Results()
    status = pytest.main(["-q", *(str(ROOT / "tests" / name) for name in TESTS)], plugins=[results])
    if status or not results.complete:
        return "The table is unchanged, because a test failed or was skipped."
    page = PAGE.read_text(encoding="utf-8")
    table = re.compile(r"(<!-- table -->\n).*?(<!-- end of table -->)", re.DOTALL)
    PAGE.write_text(table.sub(lambda found: f"{found[1]}\n{results.table()}\n{found[2]}", page), encoding="utf-8")
    return None


if __name__ == "__main__":
    sys.exit(main())
