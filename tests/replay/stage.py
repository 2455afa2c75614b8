"""One engine and one project, on a scratch clone whose base can be set to any commit."""

from contextlib import asynccontextmanager
from itertools import count

from quarterdeck.api.methods.agents import AddAgent
from quarterdeck.api.methods.projects import AddProject, WaitForProject
from quarterdeck.api.methods.tasks import CancelTask
from tests.support.engine import Deck
from tests.support.repositories import run_git
from tests.support.tasks import Crew

_PATIENCE = 3600


class Stage:
    def __init__(self, deck):
        self._deck = deck
        self._crew = Crew(deck)
        self._numbers = count(1)
        self.repository = deck.repository

    async def play(self, base, *steps):
        """Returns the task as the engine left it: merged by rule, or not."""
        run_git(self.repository, "reset", "--quiet", "--hard", base)
        task = await self._crew.start(f"Change {next(self._numbers)}", *steps)
        await self._deck.call(WaitForProject(project="shop", timeout=_PATIENCE))
        task = await self._crew.get(task)
        if task.state != "merged":
            await self._crew.call(CancelTask, task)  # or it would be checked together with the next
        return task


@asynccontextmanager
async def open_stage(folder, source, **rules):
    deck = Deck(folder)
    run_git(folder, "clone", "--quiet", source, deck.repository)
    run_git(deck.repository, "remote", "remove", "origin")
    run_git(deck.repository, "config", "user.name", "Tester")
    run_git(deck.repository, "config", "user.email", "tester@example.com")
    try:
        await deck.start()
        await deck.call(AddAgent(name="scripted", command=deck.agent.command()))
        await deck.call(AddProject(source=str(deck.repository)))
        await deck.set(auto_merge=True, check_retries=0, **rules)
        yield Stage(deck)
    finally:
        await deck.stop()


def describe(task):
    """The check's result, then each finding with its evidence."""
    check = task.check
    if check is None:
        return f"{task.state}, not checked"
    tests = f"{check.tests.passed} passed, {check.tests.failed} failed" if check.tests else "exit code only"
    lines = [f"{task.state}, check {'passed' if check.passed else 'failed'}, {tests}"]
    for finding in task.findings:
        lines.append(f"  {'HOLDS' if finding.holds else 'notes'} {finding.kind}: {finding.text}")
        evidence = [*finding.tests, *dict.fromkeys(place.path for place in finding.places)]
        lines += [f"      {each}" for each in evidence]
    return "\n".join(lines)
