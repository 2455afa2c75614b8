"""Process trees that the engine started, on record so that none outlives a crash."""

import asyncio
import os
from contextlib import suppress
from functools import partial
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.engine.core.sandboxes import sandbox_for, sandbox_of_worktree
from quarterdeck.repos import git_guard
from quarterdeck.store.store import Store
from quarterdeck.store.tables.log import ProcessRow
from quarterdeck.store.tables.projects import ProjectRow
from quarterdeck.system.launcher import Scope
from quarterdeck.system.processes import OWN_MARK, STARTER, ProcessId, end_tree, identify, is_running, let_finish

_GIT_SECONDS = 20


class Children:
    """Records the processes that the engine starts, and ends those that an earlier engine left."""

    def __init__(self, store: Store) -> None:
        self._store = store
        # The engine's own record covers children that have no record: git, and any that have only just started.
        self._engine = identify(os.getpid(), OWN_MARK)

    async def take_over(self) -> None:
        """Ends whatever the last engine left running."""
        git_guard.watch(self._store.home, partial(sandbox_of_worktree, self._store))
        left = await self._on_record()
        engines = [each for each in left if each.mark.startswith(STARTER)]
        if any(each != self._engine and is_running(each) for each in engines):  # a copy of a folder that is in use
            await asyncio.gather(*map(self.forget, left))
        else:
            await asyncio.gather(*(self._end(each) for each in left if each not in engines))
            for engine in set(engines) - {self._engine}:
                # Wait for git: ending it could leave a checkout half changed, and ignoring it races with recovery.
                await let_finish(engine, "git", _GIT_SECONDS)
                await self._end(engine)
        await self.adopt(self._engine)

    async def scope(self, project: str | None, folder: Path, *, confined: bool = True) -> Scope:
        """For an agent or a command that works in `folder`. Only the checkout that it works in may lend it anything.

        It has the project's sandbox, if that is on. Only the person's own conversations are not `confined`.
        """
        projects = await self._store.read(lambda tx: tx.all(ProjectRow))
        checkouts = [Path(repository.path) for each in projects for repository in each.repositories]
        if not folder.is_relative_to(self._store.home):
            checkouts = [checkout for checkout in checkouts if not folder.is_relative_to(checkout)]
        owner = next((each for each in projects if each.id == project), None)
        sandbox = None
        if confined and owner and owner.rules.sandbox:
            sandbox = await asyncio.to_thread(sandbox_for, self._store.home, owner, projects, folder)
        return Scope(folder, project, tuple(checkouts), sandbox)

    async def adopt(self, process: ProcessId) -> None:
        row = ProcessRow(pid=process.pid, started=process.started, mark=process.mark)
        await self._store.write(lambda tx: tx.merge(row))

    async def forget(self, process: ProcessId) -> None:
        query = "DELETE FROM processes WHERE pid = ? AND started = ?"
        with suppress(KnownError):  # on a full disk the record stays, and matches nothing
            await self._store.write(lambda tx: tx.sql(query, process.pid, process.started).close())

    async def end_all(self) -> None:
        git_guard.unwatch(self._store.home)
        on_record = await self._on_record()
        if self._engine in on_record:
            await asyncio.gather(*(self._end(each) for each in on_record if each != self._engine))
            await self.forget(self._engine)

    async def _on_record(self) -> list[ProcessId]:
        rows = await self._store.read(lambda tx: tx.all(ProcessRow))
        return [ProcessId(row.pid, row.started, row.mark) for row in rows]

    async def _end(self, process: ProcessId) -> None:
        await end_tree(process)
        await self.forget(process)
