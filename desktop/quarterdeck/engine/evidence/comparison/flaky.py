"""Decides whose fault a flaky test may be."""

import asyncio

from quarterdeck.domain.finding_kinds import flaky_finding
from quarterdeck.domain.findings import Finding
from quarterdeck.engine.check_folders.flakes import Flake, Flakes
from quarterdeck.engine.check_folders.results import CheckResult
from quarterdeck.engine.tasks.context import TaskContext
from quarterdeck.repos.locks import exclusively
from quarterdeck.repos.refs import tree_of


async def note_flakes(
    flakes: Flakes, context: TaskContext, runs: dict[str, CheckResult], head: str
) -> tuple[set[str], set[str]]:
    """`runs` are by commit. Returns the tests that have flaked on `head`, and those that have without this task."""
    earlier = [f"T{number}" for number in context.task.built_on]
    head_tree = await tree_of(context.root, head)
    seen = []
    for commit, result in runs.items():
        tests = [*result.flaked, *(id for id, test in result.report.tests.items() if test.retried)]
        if commit == head:
            tests += _failed_last_time(context, result, head)
        tasks = [*earlier, context.id] if commit == head else earlier
        if tests:
            tree = await tree_of(context.root, commit)
            seen += [Flake(test=test, tree=tree, tasks=tasks) for test in tests]
    async with exclusively(context.root / "flakes"):
        known = await asyncio.to_thread(flakes.add, seen)
    here = {flake.test for flake in known if flake.tree == head_tree}
    elsewhere = {flake.test for flake in known if flake.tree != head_tree and context.id not in flake.tasks}
    return here, elsewhere


def flaky_findings(here: set[str], elsewhere: set[str], head: str) -> list[Finding]:
    groups = {False: here - elsewhere, True: here & elsewhere}
    return [flaky_finding(sorted(tests - {""}), head, known=known) for known, tests in groups.items() if tests]


def _failed_last_time(context: TaskContext, result: CheckResult, head: str) -> list[str]:
    """And pass now, on a recheck. Those that failed on the base too were the machine's doing."""
    last = context.task.check
    if (
        last is None
        or last.tests is None
        or last.fails_as_base
        or (last.commit, last.command) != (head, result.command)
    ):
        return []
    passed = set(result.report.passed)
    return [test for test in last.tests.failed_names if test in passed]
