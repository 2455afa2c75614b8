"""Checks any set of finished tasks as one."""

from collections.abc import Sequence

from quarterdeck.engine.check_folders.service import CheckFolders
from quarterdeck.engine.tasks.context import TaskContext
from quarterdeck.repos.merges import Change, trial_landing
from quarterdeck.repos.refs import commit_tree


class Stacks:
    """Puts any of the tasks on the base's tip, each after what it builds on, and checks the result."""

    def __init__(
        self, folders: CheckFolders, tip: str, members: dict[str, TaskContext], earlier: dict[str, list[TaskContext]]
    ) -> None:
        self._folders = folders
        self._tip = tip
        self._members = members
        self._earlier = earlier
        self._failures: dict[frozenset[str], list[str] | None] = {}

    async def that_merge(self) -> list[str]:
        """A conflict in the text is no clash, so a task that has one with those before it stays out."""
        return (await self._stack(list(self._members)))[1]

    async def fails(self, tasks: Sequence[str]) -> bool:
        key = frozenset(tasks)
        if key not in self._failures:
            commit, stacked = await self._stack(tasks)
            first = self._members[stacked[0] if stacked else next(iter(self._members))]
            result = await self._folders.check(first, commit, priority="background", log="together")
            self._failures[key] = None if result.passed else result.report.failed
        return self._failures[key] is not None

    def failed_tests(self, tasks: Sequence[str]) -> list[str]:
        return self._failures.get(frozenset(tasks)) or []

    async def _stack(self, tasks: Sequence[str]) -> tuple[str, list[str]]:
        commit = self._tip
        applied: list[str] = []
        for id in (id for id in self._members if id in tasks):
            for context in (each for each in (*self._earlier[id], self._members[id]) if each.id not in applied):
                task = context.task
                assert task.origin is not None and task.head is not None
                trial = await trial_landing(context.root, commit, [Change(task.origin, task.head)])
                if trial.conflicts:
                    break
                commit = await commit_tree(context.root, trial.tree, [commit], context.label)
                applied.append(context.id)
        return commit, [id for id in applied if id in tasks]
