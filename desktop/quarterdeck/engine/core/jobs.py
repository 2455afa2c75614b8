"""Background work, each piece with an owner who ends it."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine, Hashable
from typing import Any, TypeVar

T = TypeVar("T")

log = logging.getLogger(__name__)


class Jobs:
    """Runs the engine's background tasks, and knows which projects they keep busy."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[Any]] = set()
        self._working: Counter[str] = Counter()
        self._again: dict[Hashable, bool] = {}
        self._closed = False
        self.on_finished: list[Callable[[], object]] = []

    def spawn(self, work: Coroutine[Any, Any, T], *, project: str | None = None) -> asyncio.Task[T]:
        """With `project`, that project counts as busy until the work ends: `wait` waits and the engine stays up."""
        task = asyncio.create_task(work, name=getattr(work, "__qualname__", None))
        self._tasks.add(task)
        if project:
            self._working[project] += 1
        task.add_done_callback(lambda _: self._finished(task, project))
        if self._closed:
            task.cancel()
        return task

    def pump(self, key: Hashable, work: Callable[[], Awaitable[object]], *, project: str | None = None) -> None:
        """Runs `work` soon. Calls made while it runs become one more run afterwards, so none is missed."""
        if key not in self._again:
            self.spawn(self._pump(key, work), project=project)
        self._again[key] = True

    def is_busy(self, project: str | None = None) -> bool:
        return project in self._working if project else bool(self._working)

    async def close(self) -> None:
        self._closed = True
        while self._tasks:
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks)

    async def _pump(self, key: Hashable, work: Callable[[], Awaitable[object]]) -> None:
        try:
            while self._again[key]:
                self._again[key] = False
                try:
                    await work()
                except Exception:  # a call made meanwhile still gets its run
                    log.exception("%s failed", getattr(work, "__qualname__", work))
        finally:
            del self._again[key]

    def _finished(self, task: asyncio.Task[Any], project: str | None) -> None:
        self._tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if error:
            log.error("%s failed", task.get_name(), exc_info=error)
        if project:
            self._working -= Counter([project])
            for callback in list(self.on_finished):
                callback()
