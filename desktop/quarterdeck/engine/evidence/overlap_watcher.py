"""Follows which files running workers touch, so that an overlap shows before either has finished."""

import asyncio
from contextlib import suppress

from quarterdeck.domain.errors import KnownError
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.evidence.overlaps import BEGUN, PATHS_KEPT, note_overlaps
from quarterdeck.engine.tasks.context import TaskContext, context_of, contexts_in
from quarterdeck.repos.by_products import in_cache, rewritten_files, without_by_products
from quarterdeck.repos.diffs import touched_paths
from quarterdeck.repos.layout import git_folder
from quarterdeck.repos.wording import printable
from quarterdeck.store.announcements import Announcement, RequestOpened, TaskMoved, TurnEnded, TurnProgressed
from quarterdeck.store.transaction import Tx

_LOOK_AGAIN_SECONDS = 30  # progress is announced no more often, so an edit followed by silence would go unseen


class OverlapWatcher:
    """Looks at running workers' files when a worker shows life or ends a turn, so never while all is at rest."""

    def __init__(self, core: Core) -> None:
        self._core = core

    def start(self) -> None:
        self._core.store.bus.on_any((TurnProgressed, RequestOpened, TurnEnded), self._on_activity)
        self._core.store.bus.on_any((TaskMoved, TurnProgressed), self._look_later)

    def _on_activity(self, news: Announcement) -> None:
        if news.kind == "worker":
            self._core.jobs.pump((self, news.project), lambda: self._look(news.project), project=news.project)

    def _look_later(self, news: Announcement) -> None:
        async def look() -> None:
            await asyncio.sleep(_LOOK_AGAIN_SECONDS)
            await self._look(news.project)

        self._core.jobs.pump((self, news.project, "later"), look)

    async def _look(self, project: str) -> None:
        store = self._core.store
        contexts = await store.read(
            lambda tx: contexts_in(tx, project, ["working"]) if _several_begun(tx, project) else []
        )
        touched = {}
        for context in contexts:
            if context.worker.turn == "running" and context.task.take_in is None:
                with suppress(KnownError):
                    touched[context.conversation] = await _work_so_far(context)

        def record(tx: Tx) -> None:
            for conversation, paths in touched.items():
                context = context_of(tx, conversation)
                # While it takes in the base, the base's files would pass for its own.
                if context.task.phase == "working" and "returned" not in context.task.warnings:
                    context.task.paths = paths[:PATHS_KEPT]
                    note_overlaps(tx, context)

        if touched:
            await store.write_eventually(record)


async def _work_so_far(context: TaskContext) -> list[str]:
    """Without what `setup` and tools wrote, which every worktree has."""
    folder = context.folder
    paths = await touched_paths(folder, context.task.origin)
    git_dir = await git_folder(folder)
    paths = await asyncio.to_thread(without_by_products, folder, git_dir, paths)
    rewritten = await asyncio.to_thread(rewritten_files, folder, git_dir)
    return [printable(path) for path in paths if not in_cache(path) and path not in rewritten]


def _several_begun(tx: Tx, project: str) -> bool:
    return len(tx.sql(f"SELECT 1 FROM tasks WHERE {BEGUN} LIMIT 2", project).fetchall()) > 1
