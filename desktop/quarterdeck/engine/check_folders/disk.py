"""Measures and removes what the engine keeps on disk for a project's checks and Try it."""

from contextlib import suppress
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.projects import DiskUse
from quarterdeck.engine.core.core import Core, Service
from quarterdeck.engine.core.lookup import find_project
from quarterdeck.engine.core.sandboxes import sandbox_folder
from quarterdeck.engine.tasks.checkouts import Checkouts, RepositoryCheckouts
from quarterdeck.repos.folders import delete_folder, delete_set_aside, folder_size, folders_set_aside
from quarterdeck.store.tables.projects import ProjectRow

_BUSY = "SELECT 1 FROM conversations WHERE project = ? AND turn != 'idle'"


class CheckFolderDisk(Service):
    """Nothing here is anybody's work, so all that is idle may go at any time."""

    def __init__(self, core: Core, checkouts: Checkouts) -> None:
        super().__init__(core)
        self._checkouts = checkouts
        core.hooks.removing_project.append(self._remove_all)

    async def measure(self, project: str) -> DiskUse:
        row = await self._find(project)
        kept = self._kept_for(row)
        pools = [pool for each in kept for pool in (each.checks, each.previews)]
        return DiskUse(
            bytes=await folder_size(self._checkouts.home(row.id)) + await folder_size(self._caches(row)),
            folders=sum([len(await pool.numbers()) for pool in pools]),
            in_use=sum(pool.in_use for pool in pools),
            undeletable=[str(folder) for each in kept for folder in await folders_set_aside(each.home)],
        )

    async def clean(self, project: str) -> DiskUse:
        before = await self.measure(project)
        row = await self._find(project)
        await self._remove_idle(row)
        if not (before.in_use or await self.store.read(lambda tx: tx.sql(_BUSY, row.id).fetchone())):
            await self.core.sessions.close_idle(row.id, sandboxed=True)  # they have the folder mounted
            await delete_folder(self._caches(row))
        after = await self.measure(project)
        return after.model_copy(update={"freed_bytes": max(before.bytes - after.bytes, 0)})

    async def _remove_idle(self, project: ProjectRow) -> None:
        for each in self._kept_for(project):
            await each.checks.remove_idle()
            await each.previews.remove_idle()
            await delete_folder(each.results)
            if not each.checks.in_use:
                await delete_folder(each.reports)
            await delete_set_aside(each.home)

    async def _remove_all(self, project: ProjectRow) -> None:
        """Its tasks have been stopped by now. Files that cannot be deleted do not keep a project."""
        with suppress(KnownError, OSError):
            await self._remove_idle(project)
            await delete_folder(self._checkouts.home(project.id))

    def _caches(self, project: ProjectRow) -> Path:
        """Those of its sandbox's package managers."""
        return sandbox_folder(self.core.home, project.id) / "caches"

    def _kept_for(self, project: ProjectRow) -> list[RepositoryCheckouts]:
        return [self._checkouts.of(project.id, repository) for repository in project.repositories]

    async def _find(self, project: str) -> ProjectRow:
        return await self.store.read(lambda tx: find_project(tx, project))
