"""The parts that run agents, which every feature builds on."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from quarterdeck.engine.core.agents import Agents, Models
from quarterdeck.engine.core.children import Children
from quarterdeck.engine.core.hooks import Hooks, ToolEndpoint
from quarterdeck.engine.core.jobs import Jobs
from quarterdeck.engine.core.timings import Timings
from quarterdeck.engine.core.turns.inbox import Requests
from quarterdeck.engine.core.turns.recorder import Recorder
from quarterdeck.engine.core.turns.runner import Turns
from quarterdeck.engine.core.turns.sessions import Sessions
from quarterdeck.store.store import Store

T = TypeVar("T")


class Core:
    """Builds and holds the parts that run agents. Every service is given it."""

    def __init__(self, store: Store, tools: ToolEndpoint, timings: Timings) -> None:
        self.home = store.home
        self.store = store
        self.jobs = Jobs()
        self.hooks = Hooks()
        self.children = Children(store)
        self.agents = Agents(store, self.jobs, self.children)
        self.models = Models(store, self.agents)
        self.timings = timings
        self.recorder = Recorder(store, self.jobs, timings)
        self.requests = Requests(store, self.recorder, self.hooks)
        self.sessions = Sessions(
            store, self.jobs, self.hooks, self.agents, self.children, self.recorder, self.requests, tools, timings
        )
        self.turns = Turns(
            store, self.jobs, self.hooks, self.agents, self.sessions, self.recorder, self.requests, timings
        )

    async def until(self, look: Callable[[], Awaitable[T | None]]) -> T:
        """Looks again after every event and every finished job, until `look` finds something."""
        changed = asyncio.Event()
        unfollow = self.store.bus.follow(lambda _: changed.set())
        self.jobs.on_finished.append(changed.set)
        try:
            while not (found := await look()):
                await changed.wait()
                changed.clear()
            return found
        finally:
            unfollow()
            self.jobs.on_finished.remove(changed.set)


class Service:
    """A feature. Its constructor registers hooks and does no I/O."""

    def __init__(self, core: Core) -> None:
        self.core = core
        self.store = core.store

    async def start(self) -> None:
        """Recovers from the last run. By now its processes are gone and its dead turns are marked interrupted."""

    async def close(self) -> None:
        """Called after every job has been cancelled."""

    async def has_work(self) -> bool:
        """Whether the engine must stay up for this service, apart from turns and jobs."""
        return False
