"""Runs the tests of real agents and rewrites the table in docs/agents.md: `python -m tests.real.table [AGENT]...`.

If agents are named, the others keep their columns.
"""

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
TABLE = re.compile(r"(?<=<!-- table -->\n).*?(?=<!-- end of table -->)", re.DOTALL)


class Results:
    def __init__(self, names):
        self.names = names
        self.passed = []
        self.complete = True

    def pytest_collection_modifyitems(self, items):
        items[:] = [item for item in items if item.callspec.params["adapter"].split()[0] in self.names]

    def pytest_runtest_logreport(self, report):
        self.complete &= report.passed
        if report.when == "call" and report.passed:
            self.passed += report.user_properties


def headings():
    return {
        f"{entry.name} v{protocol}": f"{entry.label} {re.split('@|==', entry.packages[0])[-1]}, ACP v{protocol}"
        for entry in catalogue()
        for protocol in (1, 2)
        if entry.packages
    }


def read_table(text):
    """Each agent with a check that it passed. A column of another version than today's is dropped."""
    agents = {heading: agent for agent, heading in headings().items()}
    top, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in text.strip().splitlines())
    cells = [(heading, row[0], cell) for row in rows for heading, cell in zip(top, row, strict=True)]
    return [(agents[heading], check) for heading, check, cell in cells if cell and heading in agents]


def write_table(passed):
    columns = {agent: heading for agent, heading in headings().items() if agent in dict(passed)}
    rows = [["", *columns.values()], ["---"] * (len(columns) + 1)]
    for check in dict.fromkeys(check for _, check in passed):
        rows.append([check, *("✓" if (agent, check) in passed else "" for agent in columns)])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def main():
    results = Results(sys.argv[1:] or [entry.name for entry in catalogue()])
    status = pytest.main(["-q", *(str(ROOT / "tests" / name) for name in TESTS)], plugins=[results])
    if status or not results.complete:
        return "The table is unchanged, because a test failed or was skipped."
    page = PAGE.read_text(encoding="utf-8")
    kept = [each for each in read_table(TABLE.search(page)[0]) if each[0].split()[0] not in results.names]
    PAGE.write_text(TABLE.sub(lambda _: f"\n{write_table(kept + results.passed)}\n", page), encoding="utf-8")
    return None


if __name__ == "__main__":
    sys.exit(main())
