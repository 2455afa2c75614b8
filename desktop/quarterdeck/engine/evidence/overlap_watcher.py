"""Follows which files running workers touch, so that an overlap shows before either has finished."""

from contextlib import suppress

from quarterdeck.domain.errors import KnownError
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.evidence.overlaps import BEGUN, PATHS_KEPT, note_overlaps
from quarterdeck.engine.tasks.context import context_of, contexts_in
from quarterdeck.repos.diffs import touched_paths
from quarterdeck.repos.wording import printable
from quarterdeck.store.announcements import Announcement, RequestOpened, TurnEnded, TurnProgressed
from quarterdeck.store.transaction import Tx


class OverlapWatcher:
    """Looks at running workers' files when a worker shows life or ends a turn, so never while all is at rest."""

    def __init__(self, core: Core) -> None:
        self._core = core

    def start(self) -> None:
        self._core.store.bus.on_any((TurnProgressed, RequestOpened, TurnEnded), self._on_activity)

    def _on_activity(self, news: Announcement) -> None:
        if news.kind == "worker":
            self._core.jobs.pump((self, news.project), lambda: self._look(news.project), project=news.project)

    async def _look(self, project: str) -> None:
        store = self._core.store
        contexts = await store.read(
            lambda tx: contexts_in(tx, project, ["working"]) if _several_begun(tx, project) else []
        )
        touched = {}
        for context in contexts:
            if context.worker.turn == "running" and context.task.take_in is None:
                with suppress(KnownError):
                    paths = await touched_paths(context.folder, context.task.origin)
                    touched[context.conversation] = [printable(path) for path in paths if "__pycache__/" not in path]

        def record(tx: Tx) -> None:
            for conversation, paths in touched.items():
                context = context_of(tx, conversation)
                # While it takes in the base, the base's files would pass for its own.
                if context.task.phase == "working" and "returned" not in context.task.warnings:
                    context.task.paths = paths[:PATHS_KEPT]
                    note_overlaps(tx, context)

        if touched:
            await store.write_eventually(record)


def _several_begun(tx: Tx, project: str) -> bool:
    return len(tx.sql(f"SELECT 1 FROM tasks WHERE {BEGUN} LIMIT 2", project).fetchall()) > 1
