"""Looks at a project's repositories when they change or somebody asks, and never polls."""

import asyncio
import logging
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from sqlmodel import col, select

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import ProjectChanged, ProjectRemoved
from quarterdeck.domain.projects import Notice, Project, Repository
from quarterdeck.domain.task_states import OPEN
from quarterdeck.domain.tasks import Landing
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.core.lookup import find_project, find_repository
from quarterdeck.engine.evidence.staleness import notice_moves
from quarterdeck.engine.following.hand_merges import find_hand_merge, may_be_merged_by_hand
from quarterdeck.engine.following.lost_work import LostWork, show_loss, trouble_after
from quarterdeck.engine.following.updating import update_base
from quarterdeck.engine.merging.queue import MergeQueue
from quarterdeck.engine.tasks.context import (
    TaskContext,
    context_of,
    contexts_in,
    has_queued_message,
    load_context,
    require_person,
)
from quarterdeck.repos.layout import common_folder
from quarterdeck.repos.outside import Branches, commits_behind, read_branches
from quarterdeck.repos.watching import RepositoryWatcher
from quarterdeck.store.announcements import ConversationCreated
from quarterdeck.store.tables.projects import ProjectRow
from quarterdeck.store.tables.tasks import TaskRow
from quarterdeck.store.transaction import Tx

_QUIET_SECONDS = 0.4  # one git command changes many files

log = logging.getLogger(__name__)


class Following:
    """Notices merges made by hand, a repository that went or was cloned again, and a base behind its remote."""

    def __init__(self, core: Core, merges: MergeQueue, lost_work: LostWork) -> None:
        self._core = core
        self._store = core.store
        self._merges = merges
        self._lost_work = lost_work
        self._loop = asyncio.get_running_loop()
        self._watcher = RepositoryWatcher(lambda root: self._loop.call_soon_threadsafe(self._changed, root))
        self._repositories: dict[str, list[Repository]] = {}  # by project
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._compared: dict[str, object] = {}  # by task: the commits that showed no merge

    async def start(self) -> None:
        bus = self._store.bus
        bus.on(ProjectChanged, lambda event: self._follow(event.project))
        bus.on(ProjectRemoved, lambda event: self._unfollow(event.project))
        bus.on(ConversationCreated, self._created)
        for row in await self._store.read(lambda tx: tx.all(ProjectRow)):
            self._follow(row.view())

    async def close(self) -> None:
        await asyncio.to_thread(self._watcher.close)

    async def look(self, named: str) -> None:
        project = await self._store.read(lambda tx: find_project(tx, named).id)
        async with self._turns[project]:
            try:
                await self._look(project)
            except KnownError as error:  # whatever needs the repository reports it
                log.warning("Could not follow a repository: %s", error.in_english())
        await notice_moves(self._store, project)

    async def update(self, caller: Caller, project: str, repository: str | None) -> Project:
        require_person(caller)
        await update_base(await self._store.read(lambda tx: find_repository(find_project(tx, project), repository)))
        await self.look(project)
        return await self._store.read(lambda tx: find_project(tx, project).view())

    def _follow(self, project: Project) -> None:
        if self._repositories.get(project.id) != project.repositories:
            self._repositories[project.id] = project.repositories
            self._look_soon(project.id)

    def _unfollow(self, project: str) -> None:
        self._repositories.pop(project, None)
        self._look_soon(project)

    def _changed(self, root: Path) -> None:
        for project, repositories in self._repositories.items():
            if any(Path(repository.path) == root for repository in repositories):
                self._look_soon(project)

    def _look_soon(self, project: str) -> None:
        async def look() -> None:
            await asyncio.sleep(_QUIET_SECONDS)
            roots = {Path(each.path) for repositories in self._repositories.values() for each in repositories}
            await asyncio.to_thread(self._watcher.watch, roots)
            if project in self._repositories:
                with suppress(KnownError):  # it was removed meanwhile
                    await self.look(project)

        self._core.jobs.pump(("following", project), look)

    def _created(self, news: ConversationCreated) -> None:
        if news.kind == "worker":
            self._core.jobs.spawn(self._tell_of_old_base(news), project=news.project)

    async def _tell_of_old_base(self, news: ConversationCreated) -> None:
        with suppress(KnownError):  # the task itself says what is wrong
            context = await load_context(self._store, news.conversation)
            if notice := await _behind(context.repository, await read_branches(context.root)):
                await self._store.write(lambda tx: context_of(tx, news.conversation).note(tx, notice.text))

    async def _look(self, project: str) -> None:
        def read(tx: Tx) -> tuple[ProjectRow, list[TaskContext]]:
            return tx.project(project), contexts_in(tx, project, [*OPEN, "cancelled"])

        row, contexts = await self._store.read(read)
        notices = []
        for repository in row.repositories:
            tasks = [context for context in contexts if context.task.repository == repository.name]
            if notice := await self._look_at(repository, tasks):
                notices.append(notice)

        def record(tx: Tx) -> None:
            tx.project(project).notices = notices

        if notices != row.notices:
            await self._store.write(record)

    async def _look_at(self, repository: Repository, tasks: list[TaskContext]) -> Notice | None:
        root = Path(repository.path)
        try:
            await common_folder(root)
        except KnownError:
            missing = Phrase.of("repositories.REPOSITORY_MISSING", path=root)
            for context in tasks:
                await self._show_loss(context, missing)
            return Notice(repository=repository.name, kind="missing", text=missing)
        branches = await read_branches(root)
        if branches.tip(repository.base) is None:  # or a clone is still under way
            text = Phrase.of("repositories.base_missing", base=repository.base, path=root)
            return Notice(repository=repository.name, kind="no_base", text=text)
        is_landing = any(context.task.landing for context in tasks)
        for context in tasks:
            loss = await self._lost_work.loss_of(context, branches)
            await self._show_loss(context, loss)
            if loss is None and may_be_merged_by_hand(context) and not is_landing:
                with suppress(KnownError):  # it has only just been recovered, and is being checked
                    await self._notice_merge(context, branches)
        return await _behind(repository, branches)

    async def _show_loss(self, context: TaskContext, loss: Phrase | None) -> None:
        if loss and not (context.task.phase == "finished" and context.task.has_changes):
            return
        if trouble_after(context, loss) != context.worker.trouble:
            await self._store.write(lambda tx: show_loss(context_of(tx, context.conversation), loss))

    async def _notice_merge(self, context: TaskContext, branches: Branches) -> None:
        task = context.task
        commits = (branches.tip(task.base), branches.tip(task.branch), task.origin, task.head)
        if self._compared.get(context.conversation) == commits or branches.tip(task.base) == task.origin:
            return
        landing = await find_hand_merge(context, branches, await self._store.read(_queues_commits))
        if landing is None:
            self._compared[context.conversation] = commits
        else:
            await self._store.write(lambda tx: self._record_merge(tx, context, landing))

    def _record_merge(self, tx: Tx, seen: TaskContext, landing: Landing) -> None:
        context = context_of(tx, seen.conversation)
        unchanged = may_be_merged_by_hand(context) and context.task.head == seen.task.head
        if unchanged and not has_queued_message(tx, seen.conversation):
            context.worker.unread = False
            self._merges.record_landing(tx, context, landing)


def _queues_commits(tx: Tx) -> set[str]:
    query = select(col(TaskRow.landed), col(TaskRow.landing))
    return {each.after for pair in tx.exec(query) for each in pair if each and each.before}


async def _behind(repository: Repository, branches: Branches) -> Notice | None:
    ours = branches.tip(repository.base)
    theirs = branches.upstream_tip(repository.base)
    count = await commits_behind(Path(repository.path), ours, theirs) if ours and theirs else 0
    if not count:
        return None
    upstream = branches.upstream(repository.base)
    text = Phrase.of("repositories.behind", base=repository.base, upstream=upstream, count=count)
    return Notice(repository=repository.name, kind="behind", text=text)
