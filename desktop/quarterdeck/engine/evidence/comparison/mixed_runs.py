"""Runs the tests of one side on the code of the other."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass

from quarterdeck.domain.errors import KnownError
from quarterdeck.engine.check_folders.results import CheckResult
from quarterdeck.engine.check_folders.service import CheckFolders
from quarterdeck.engine.evidence.comparison.files import ChangedFile
from quarterdeck.engine.tasks.context import TaskContext
from quarterdeck.repos.mixed_trees import mix
from quarterdeck.runners.embedded import with_tests_of


@dataclass(frozen=True)
class MixedRuns:
    """`support` names further files that go with the tests."""

    folders: CheckFolders
    context: TaskContext
    start: str
    head: str
    files: list[ChangedFile]

    async def old_tests_on_new_code(self, support: Collection[str]) -> CheckResult:
        """The task's new tests are left out, since one of them could be what makes the others pass."""
        texts = {}
        for file in (file for file in self.files if file.changes_own_tests and file.new):
            old, new = file.texts
            texts[file.path] = await asyncio.to_thread(with_tests_of, file.path, new, old)
        commit = await mix(self.context.root, self.head, self.start, self._paths(support), texts)
        return await self._run(commit, "old-tests", confirm=True)

    async def new_tests_on_old_code(self, support: Collection[str]) -> CheckResult:
        texts = {}
        for file in (file for file in self.files if file.changes_own_tests and file.old):
            old, new = file.texts
            texts[file.path] = await asyncio.to_thread(with_tests_of, file.path, old, new)
        commit = await mix(self.context.root, self.start, self.head, self._paths(support), texts)
        return await self._run(commit, "new-tests", confirm=False)  # a failure is what one hopes for

    def _paths(self, support: Collection[str]) -> list[str]:
        return [file.path for file in self.files if file.is_for_tests or file.path in support]

    async def _run(self, commit: str, log: str, *, confirm: bool) -> CheckResult:
        try:
            return await self.folders.check(self.context, commit, log=log, confirm=confirm)
        except KnownError as error:
            if not error.code.startswith("SETUP_"):
                raise
            return CheckResult(command="", passed=False)  # `setup` may be what builds the tests
