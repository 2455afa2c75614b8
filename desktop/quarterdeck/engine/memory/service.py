"""Project memory for the person: reading, writing, history, proposals and syncing."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import ListChanged, ProjectChanged
from quarterdeck.domain.memory import MemoryChange, MemoryHit, MemoryIndex, MemoryText, Writer
from quarterdeck.engine.core.core import Core, Service
from quarterdeck.engine.core.lookup import find_project
from quarterdeck.engine.memory import files
from quarterdeck.engine.memory.for_agents import ForAgents, guides_in
from quarterdeck.engine.memory.proposals import find_proposal, proposals_of, settle
from quarterdeck.engine.memory.repository import MemoryRepository
from quarterdeck.engine.memory.sync import sync
from quarterdeck.store.tables.projects import ProjectRow

_FRESH_SECONDS = 5 * 60  # using the memory fetches again after this long; at rest nothing does
_HITS = 200
_HIT_CHARACTERS = 240


class Memory(Service):
    """The person's access to project memory, and its syncing."""

    def __init__(self, core: Core) -> None:
        super().__init__(core)
        self.for_agents = ForAgents(core, self._repository)
        self._repositories: dict[str, MemoryRepository] = {}
        self._remotes: dict[str, str] = {}
        self._synced_at: dict[str, float] = {}
        self._sync_problems: dict[str, Phrase | None] = {}
        self._syncing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._reviewing = asyncio.Lock()

    async def start(self) -> None:
        self.store.bus.on(
            ProjectChanged, lambda event: self._follow(event.project.id, event.project.rules.memory_remote)
        )
        for project in await self.store.read(lambda tx: tx.all(ProjectRow)):
            self._follow(project.id, project.rules.memory_remote)

    async def has_work(self) -> bool:
        return any(lock.locked() for lock in self._syncing.values())

    async def index(self, project: str) -> MemoryIndex:
        owner = await self._project(project)
        folder = self._repository(owner.id).folder

        def look() -> MemoryIndex:
            folder.mkdir(parents=True, exist_ok=True)  # so that an editor can be pointed at it
            guides = [
                f"{each.name}/{name}" if len(owner.repositories) > 1 else name
                for each in owner.repositories
                for name in guides_in(Path(each.path))
            ]
            return MemoryIndex(folder=str(folder), files=[each.file for each in files.scan(folder)], guides=guides)

        index = await asyncio.to_thread(look)
        index.proposals = [each.view() for each in await self.store.read(lambda tx: proposals_of(tx, owner.id))]
        index.sync_problem = self._sync_problems.get(owner.id)
        return index

    async def read(self, project: str, path: str) -> MemoryText:
        repository = await self._open(project)
        path = await repository.path(path)
        if found := await repository.read(path):
            return found
        raise KnownError("memory.MEMORY_NOT_FOUND", path=path)

    async def write(self, caller: Caller, project: str, path: str, text: str, version: str | None) -> MemoryText:
        repository = await self._open(project)
        path = await repository.path(path)
        return await repository.write(path, files.checked_text(path, text), version, _person(caller))

    async def remove(self, caller: Caller, project: str, path: str) -> MemoryChange:
        repository = await self._open(project)
        return await repository.remove(await repository.path(path), _person(caller))

    async def history(self, project: str, path: str | None, limit: int) -> list[MemoryChange]:
        repository = await self._open(project)
        changes = await repository.history(None if path is None else await repository.path(path), limit)
        if path is not None and not changes:
            raise KnownError("memory.MEMORY_NOT_FOUND", path=path)
        return changes

    async def patch(self, project: str, commit: str) -> str:
        return await (await self._open(project)).patch(commit)

    async def undo(self, caller: Caller, project: str, commit: str) -> MemoryChange:
        return await (await self._open(project)).undo(commit, _person(caller))

    async def search(self, project: str, text: str) -> list[MemoryHit]:
        folder = (await self._open(project)).folder
        return await asyncio.to_thread(lambda: _search(files.read_all(folder), text))

    async def review(self, project: str, proposal: str, *, accept: bool) -> None:
        """An accepted proposal is the worker's write, joined with whatever has changed since."""
        owner = await self._project(project)
        async with self._reviewing:
            row = await self.store.read(lambda tx: find_proposal(tx, owner.id, proposal))
            if accept:
                repository = self._repository(owner.id)
                try:
                    await repository.write(await repository.path(row.path), row.text, row.version, row.writer)
                except KnownError as error:
                    if error.code != "MEMORY_CONFLICT":
                        raise
                    raise KnownError("memory.PROPOSAL_CONFLICT", path=row.path) from error
            await self.store.write(lambda tx: settle(tx, owner.id, row.id))

    async def sync(self, project: str) -> MemoryIndex:
        owner = await self._project(project)
        if not owner.rules.memory_remote:
            raise KnownError("memory.NO_MEMORY_REMOTE", project=owner.name)
        if problem := await self._sync(owner.id):
            raise problem.to_error()
        return await self.index(owner.id)

    async def _project(self, named: str) -> ProjectRow:
        return await self.store.read(lambda tx: find_project(tx, named))

    async def _open(self, project: str) -> MemoryRepository:
        return self._repository((await self._project(project)).id)

    def _repository(self, project: str) -> MemoryRepository:
        def on_commit() -> None:
            self._announce(project)
            self._sync_soon(project)

        if project not in self._repositories:
            self._repositories[project] = MemoryRepository(self.core.home / "memory" / project, on_commit)
        if time.time() - self._synced_at.get(project, 0) > _FRESH_SECONDS:
            self._sync_soon(project)
        return self._repositories[project]

    def _announce(self, project: str) -> None:
        event = ListChanged(name="memory", project=project)
        self.core.jobs.pump((self, project), lambda: self.store.write_eventually(lambda tx: tx.emit(event)))

    def _follow(self, project: str, remote: str | None) -> None:
        if not remote:
            self._remotes.pop(project, None)
            self._sync_problems.pop(project, None)
        elif self._remotes.get(project) != remote:
            self._remotes[project] = remote
            self._sync_soon(project)

    def _sync_soon(self, project: str) -> None:
        if project in self._remotes:
            self.core.jobs.pump((self, "sync", project), lambda: self._sync(project))

    async def _sync(self, project: str) -> Phrase | None:
        """Returns the problem, if there is one. The memory works on regardless, and the next change tries again."""
        async with self._syncing[project]:
            self._synced_at[project] = time.time()
            received = False
            problem = None
            try:
                if remote := self._remotes.get(project):
                    received = await sync(self._repository(project), remote)
            except KnownError as error:
                problem = Phrase.from_error(error)
            if received or problem != self._sync_problems.get(project):
                self._sync_problems[project] = problem
                self._announce(project)
            return problem


def _person(caller: Caller) -> Writer:
    return Writer(kind="person", name=caller.account)


def _search(memory: Iterable[MemoryText], text: str) -> list[MemoryHit]:
    words = text.casefold().split()
    hits: list[MemoryHit] = []
    for file in memory:
        for number, line in enumerate(file.text.split("\n"), 1):
            folded = line.casefold()
            if words and len(hits) < _HITS and all(word in folded for word in words):
                start = max(folded.index(words[0]) - _HIT_CHARACTERS // 4, 0) if len(line) > _HIT_CHARACTERS else 0
                hits.append(MemoryHit(path=file.path, line=number, text=line[start:][:_HIT_CHARACTERS].strip()))
    return hits
