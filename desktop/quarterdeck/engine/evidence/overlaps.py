"""Warns of tasks that touch the same files."""

import json

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.entries import WakeItem
from quarterdeck.domain.fences import fenced
from quarterdeck.domain.task_states import OPEN
from quarterdeck.engine.core.results import add_result
from quarterdeck.engine.tasks.context import TaskContext, contexts_numbered
from quarterdeck.repos.wording import name_some
from quarterdeck.store.transaction import Tx

PATHS_KEPT = 2000

BEGUN = "project = ? AND phase IN ('working', 'checking', 'asking', 'finished', 'merging')"


def _claimed(context: TaskContext) -> set[str]:
    return set(context.task.paths) if context.task.phase in OPEN and not context.worker.archived else set()


def _touching(tx: Tx, project: str, paths: set[str]) -> list[int]:
    tx.flush()
    shares = "EXISTS (SELECT 1 FROM json_each(paths) WHERE value IN (SELECT value FROM json_each(?)))"
    found = tx.sql(f"SELECT number FROM tasks WHERE {BEGUN} AND {shares}", project, json.dumps(list(paths)))
    return [number for (number,) in found]


def note_overlaps(tx: Tx, context: TaskContext) -> None:
    """Brings the warnings on both cards up to date. For a task that is closed, it withdraws them."""
    task = context.task
    mine = _claimed(context)
    warned_of = [int(name.removeprefix("overlap T")) for name in task.warnings if name.startswith("overlap")]
    for other in contexts_numbered(tx, task.project, sorted({*warned_of, *_touching(tx, task.project, mine)})):
        chained = other.task.number in task.built_on or task.number in other.task.built_on
        if other.task is task or other.task.repository != task.repository or chained:
            continue
        files = name_some(sorted(mine & _claimed(other)))
        is_news = files and f"overlap {other.id}" not in task.warnings
        for one, another in ((context, other), (other, context)):
            phrase = Phrase.of("tasks.overlap", task=another.id, files=files) if files else None
            one.task.warn(f"overlap {another.id}", phrase)
        # Once either has finished, its result carries the warning, and no further wake is spent.
        if is_news and context.project.coordinator and task.phase == other.task.phase == "working":
            summary = Phrase.of("tasks.result_overlap", task=other.id, other=context.id)
            text = f"{other.id} and {context.id} are both changing these files, so their merges may conflict:"
            item = WakeItem(kind="overlap", summary=summary, task=context.id, conversation=context.conversation)
            add_result(tx, task.project, item, f"{text}\n{fenced('file names', files)}")
