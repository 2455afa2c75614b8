"""Builds the services, starts them in order and ends them."""

from contextlib import AsyncExitStack
from pathlib import Path
from typing import Self

from quarterdeck.domain.agents import Agent
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.projects import Project
from quarterdeck.domain.requests import Request
from quarterdeck.engine.check_folders.disk import CheckFolderDisk
from quarterdeck.engine.conversations.forks import Forks
from quarterdeck.engine.conversations.imports import Imports
from quarterdeck.engine.conversations.search import Search
from quarterdeck.engine.conversations.service import Conversations
from quarterdeck.engine.conversations.titles import Titles
from quarterdeck.engine.conversations.unused_attachments import UnusedAttachments
from quarterdeck.engine.coordinator.service import Coordinators
from quarterdeck.engine.core.agents import all_agents
from quarterdeck.engine.core.core import Core, Service
from quarterdeck.engine.core.drafts import Drafts
from quarterdeck.engine.core.hooks import ToolEndpoint
from quarterdeck.engine.core.presets import Presets
from quarterdeck.engine.core.registry import Registry
from quarterdeck.engine.core.requests.transactions import open_requests
from quarterdeck.engine.core.timings import Timings
from quarterdeck.engine.lifecycle.adopting import Adopting
from quarterdeck.engine.lifecycle.going_back import GoingBack
from quarterdeck.engine.lifecycle.parts import TaskParts
from quarterdeck.engine.lifecycle.reviews import Reviews
from quarterdeck.engine.lifecycle.service import Tasks
from quarterdeck.engine.memory.service import Memory
from quarterdeck.engine.notifications.service import Notifications
from quarterdeck.engine.projects.boards import Boards, current_conversations
from quarterdeck.engine.projects.service import Projects, all_projects
from quarterdeck.engine.pulls.service import Pulls
from quarterdeck.engine.triggers.service import Triggers
from quarterdeck.engine.usage.service import UsageService
from quarterdeck.engine.web.service import Web
from quarterdeck.store.event_log import last_seq
from quarterdeck.store.store import Store

State = tuple[int, list[Project], list[Conversation], list[Request], list[Agent]]


class Engine:
    """The core with every feature's service built on it."""

    def __init__(self, core: Core) -> None:
        self.core = core
        self.store = core.store
        self.agents = core.agents
        self.models = core.models
        self.requests = core.requests
        self.presets = Presets(core.store)
        self.drafts = Drafts(core.store)
        self.registry = Registry(core)
        self.projects = Projects(core)
        self.boards = Boards(core)
        self.conversations = Conversations(core)
        self.titles = Titles(core)
        self.forks = Forks(core)
        self.imports = Imports(core)
        self.search = Search(core)
        self.unused_attachments = UnusedAttachments(core)
        task_parts = TaskParts(core)
        self.tasks = Tasks(core, task_parts)
        self.disk = CheckFolderDisk(core, task_parts.checkouts)  # after the tasks, which it must outlast
        self.reviews = Reviews(core, task_parts)
        self.going_back = GoingBack(core, task_parts.worktrees, task_parts.jobs, task_parts.checks)
        self.adopting = Adopting(core, task_parts.worktrees, task_parts.checks)
        self.following = task_parts.following
        self.pulls = Pulls(core, task_parts.forge_merges, task_parts.folders)
        self.memory = Memory(core)
        self.usage = UsageService(core)
        self.coordinators = Coordinators(core)
        self.triggers = Triggers(core)
        self.web = Web(core)
        self.notifications = Notifications(core, self.web)
        self._services = [each for each in vars(self).values() if isinstance(each, Service)]

    @classmethod
    async def open(cls, home: Path, tools: ToolEndpoint, timings: Timings | None = None) -> Self:
        engine = cls(Core(await Store.open(home), tools, timings or Timings()))
        try:
            await engine._start()
        except BaseException:
            await engine.close()
            raise
        return engine

    async def close(self) -> None:
        """Running turns are left as they are, and the next engine marks them interrupted, as after a crash."""
        async with AsyncExitStack() as steps:  # runs them last to first, each even if the one before failed
            steps.push_async_callback(self.store.close)
            steps.push_async_callback(self.core.children.end_all)
            steps.push_async_callback(self.core.recorder.flush)
            for service in self._services:
                steps.push_async_callback(service.close)
            steps.push_async_callback(self.core.sessions.close_all)
            steps.push_async_callback(self.core.jobs.close)

    async def has_work(self) -> bool:
        core = self.core
        if core.turns.any_running or core.jobs.is_busy() or core.sessions.has_background_work():
            return True
        return any([await service.has_work() for service in self._services])

    async def snapshot(self) -> State:
        return await self.store.read(
            lambda tx: (last_seq(tx), all_projects(tx), current_conversations(tx), open_requests(tx), all_agents(tx))
        )

    async def _start(self) -> None:
        await self.core.children.take_over()
        await self.core.turns.end_dead_turns()
        await self.agents.start()
        for service in self._services:
            await service.start()
        await self.core.turns.start()
