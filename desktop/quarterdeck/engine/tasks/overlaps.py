"""Notices tasks that touch the same files, and workers that edit the person's checkout."""

import asyncio
import json
from contextlib import suppress
from pathlib import Path

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.entries import WakeItem
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import ConversationChanged
from quarterdeck.domain.fences import fenced
from quarterdeck.domain.task_states import OPEN
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.core.results import add_result
from quarterdeck.engine.tasks.context import TaskContext, case_of, cases_in, cases_numbered
from quarterdeck.repos.diffs import touched_paths
from quarterdeck.repos.wording import name_some, printable
from quarterdeck.store.entries import Transcript
from quarterdeck.store.store import Store
from quarterdeck.store.transaction import Tx

PATHS_KEPT = 2000

_BEGUN = "project = ? AND phase IN ('working', 'checking', 'asking', 'finished', 'merging')"


class Overlaps:
    """Looks at running workers' files when a worker shows life or ends a turn, so never while all is at rest."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._last_active: dict[str, float] = {}

    def start(self) -> None:
        self._core.store.bus.on(ConversationChanged, self._on_changed)

    def _on_changed(self, event: ConversationChanged) -> None:
        worker = event.conversation
        if worker.task is None:
            return
        earlier = self._last_active.pop(worker.id, None)
        if worker.turn == "running":
            self._last_active[worker.id] = worker.active_at
        if earlier is not None and (worker.turn != "running" or worker.active_at != earlier or worker.asking):
            self._core.jobs.pump((self, worker.project), lambda: self._look(worker.project), project=worker.project)

    async def _look(self, project: str) -> None:
        store = self._core.store
        cases = await store.read(lambda tx: cases_in(tx, project, ["working"]) if _several_begun(tx, project) else [])
        touched = {}
        for case in cases:
            if case.worker.turn == "running" and case.task.take_in is None:
                with suppress(KnownError):
                    paths = await touched_paths(case.folder, case.task.origin)
                    touched[case.conversation] = [printable(path) for path in paths if "__pycache__/" not in path]

        def record(tx: Tx) -> None:
            for conversation, paths in touched.items():
                case = case_of(tx, conversation)
                # While it takes in the base, the base's files would pass for its own.
                if case.task.phase == "working" and "returned" not in case.task.warnings:
                    case.task.paths = paths[:PATHS_KEPT]
                    note_overlaps(tx, case)

        if touched:
            await store.write_eventually(record)


def _several_begun(tx: Tx, project: str) -> bool:
    return len(tx.sql(f"SELECT 1 FROM tasks WHERE {_BEGUN} LIMIT 2", project).fetchall()) > 1


def _claimed(case: TaskContext) -> set[str]:
    return set(case.task.paths) if case.task.phase in OPEN and not case.worker.archived else set()


def _touching(tx: Tx, project: str, paths: set[str]) -> list[int]:
    tx.flush()
    shares = "EXISTS (SELECT 1 FROM json_each(paths) WHERE value IN (SELECT value FROM json_each(?)))"
    found = tx.sql(f"SELECT number FROM tasks WHERE {_BEGUN} AND {shares}", project, json.dumps(list(paths)))
    return [number for (number,) in found]


def note_overlaps(tx: Tx, case: TaskContext) -> None:
    """Brings the warnings on both cards up to date. For a task that is closed, it withdraws them."""
    task = case.task
    mine = _claimed(case)
    warned_of = [int(name.removeprefix("overlap T")) for name in task.warnings if name.startswith("overlap")]
    for other in cases_numbered(tx, task.project, sorted({*warned_of, *_touching(tx, task.project, mine)})):
        chained = other.task.number in task.built_on or task.number in other.task.built_on
        if other.task is task or other.task.repository != task.repository or chained:
            continue
        files = name_some(sorted(mine & _claimed(other)))
        is_news = files and f"overlap {other.id}" not in task.warnings
        for one, another in ((case, other), (other, case)):
            phrase = Phrase.of("tasks.overlap", task=another.id, files=files) if files else None
            one.task.warn(f"overlap {another.id}", phrase)
        # Once either has finished, its result carries the warning, and no further wake is spent.
        if is_news and case.project.coordinator and task.phase == other.task.phase == "working":
            summary = Phrase.of("tasks.result_overlap", task=other.id, other=case.id)
            text = f"{other.id} and {case.id} are both changing these files, so their merges may conflict:"
            item = WakeItem(kind="overlap", summary=summary, task=case.id, conversation=case.conversation)
            add_result(tx, task.project, item, f"{text}\n{fenced('file names', files)}")


def _modified_since(root: Path, paths: list[str], moment: float) -> list[str]:
    found = []
    for path in paths:
        with suppress(OSError):
            if (root / path).lstat().st_mtime >= moment:
                found.append(path)
    return found


async def strayed(store: Store, case: TaskContext, *, unchanged: bool) -> Phrase | None:
    """The person edits their checkout too, so it takes a second sign: a tool call that names it, or no other work."""

    def names_checkout(tx: Tx) -> bool:
        entries = Transcript(tx, case.conversation).of_roles("tool", start=case.worker.turn_start, last=500)
        calls = (entry.tool for entry in entries if entry.tool and entry.tool.kind not in ("read", "search"))
        texts = (text for call in calls for text in (call.input, *call.paths, *(edit.path for edit in call.edits)))
        return any(str(case.root) in text.replace(str(case.folder), "") for text in texts)

    named = await store.read(names_checkout)
    if not (named or unchanged):
        return None
    edited = await asyncio.to_thread(_modified_since, case.root, await touched_paths(case.root), case.task.turn_began)
    key = "tasks.edited_checkout" if named else "tasks.checkout_changed"
    return Phrase.of(key, folder=case.root, files=name_some(edited)) if edited else None
