"""Warns of tasks that touch the same files."""

import json
import re

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.entries import WakeItem
from quarterdeck.domain.fences import fenced
from quarterdeck.domain.task_states import OPEN
from quarterdeck.engine.core.results import add_result
from quarterdeck.engine.tasks.context import TaskContext, contexts_in
from quarterdeck.repos.wording import name_some
from quarterdeck.store.tables.tasks import TaskRow
from quarterdeck.store.transaction import Tx
from quarterdeck.text.names import name_few

PATHS_KEPT = 2000
# A card names only its nearest neighbours, so that one more task changes a few cards and not all of them.
_NAMED_ON_A_CARD = 3
_SUBJECT = "overlap "
_CHANGELOG = re.compile(r"(?:^|/)(?:changelog|changes|history|news)(?:\.(?:md|rst|txt|adoc))?$", re.IGNORECASE)

BEGUN = "project = ? AND phase IN ('working', 'checking', 'asking', 'finished', 'merging')"

_Claims = list[tuple[TaskRow, set[str]]]


def note_overlaps(tx: Tx, context: TaskContext) -> None:
    """Brings the warnings on its card and its neighbours' up to date. For a task that is closed, it withdraws them."""
    task = context.task
    concerned = _concerned(tx, task)
    others = contexts_in(tx, task.project, OPEN) if concerned else []
    claims = [(each.task, set(each.task.paths)) for each in others if each.task.phase != "queued"]
    before = set(task.warnings)
    mine = next((paths for each, paths in claims if each is task), set())
    neighbours = _neighbours(task, mine, claims)
    _warn(task, neighbours)
    for other, paths in claims:
        if other.number in concerned:
            _warn(other, _neighbours(other, paths, claims))
    # Once either has finished, its result carries the warning, and no further wake is spent.
    news = [each for each in neighbours if _SUBJECT + each[0].id not in before and each[0].phase == "working"]
    news = _worth_a_wake(task, news, claims)
    if news and context.project.coordinator and task.phase == "working":
        _tell_coordinator(tx, context, news)


def _worth_a_wake(task: TaskRow, neighbours: _Claims, claims: _Claims) -> _Claims:
    """Without changelogs, and files that two other tasks share already: the coordinator expects those."""
    others = [paths for other, paths in claims if other is not task and other.repository == task.repository]

    def is_news(path: str) -> bool:
        return not _CHANGELOG.search(path) and sum(path in paths for paths in others) < 2

    return [(other, news) for other, shared in neighbours if (news := set(filter(is_news, shared)))]


def _concerned(tx: Tx, task: TaskRow) -> set[int]:
    """The tasks that share a file with this one, or are warned of it."""
    tx.flush()
    shares = "EXISTS (SELECT 1 FROM json_each(paths) WHERE value IN (SELECT value FROM json_each(?)))"
    warned = "EXISTS (SELECT 1 FROM json_each(warnings) WHERE key = ?)"
    query = f"SELECT number FROM tasks WHERE {BEGUN} AND number != ? AND ({shares} OR {warned})"
    found = tx.sql(query, task.project, task.number, json.dumps(task.paths), _SUBJECT + task.id)
    return {number for (number,) in found}


def _neighbours(task: TaskRow, mine: set[str], claims: _Claims) -> _Claims:
    """With the files that each shares. A file that many tasks touch must not hide one that only two do."""
    telling: _Claims = []
    repeating: _Claims = []
    named: set[str] = set()
    for other, paths in sorted(claims, key=lambda claim: abs(claim[0].number - task.number)):
        chained = other.number in task.built_on or task.number in other.built_on
        shared = mine & paths
        if shared and other is not task and other.repository == task.repository and not chained:
            (repeating if shared <= named else telling).append((other, shared))
            named |= shared
    return sorted([*telling, *repeating][:_NAMED_ON_A_CARD], key=lambda claim: claim[0].number)


def _warn(task: TaskRow, neighbours: _Claims) -> None:
    warnings = {subject: phrase for subject, phrase in task.warnings.items() if not subject.startswith(_SUBJECT)}
    for other, shared in neighbours:
        warnings[_SUBJECT + other.id] = Phrase.of("tasks.overlap", task=other.id, files=name_few(sorted(shared)))
    if warnings != task.warnings:
        task.warnings = warnings


def _tell_coordinator(tx: Tx, context: TaskContext, neighbours: _Claims) -> None:
    others = ", ".join(other.id for other, _ in neighbours)
    files = name_some(sorted({path for _, shared in neighbours for path in shared}))
    summary = Phrase.of("tasks.result_overlap", task=others, other=context.id)
    text = f"{others} and {context.id} are changing these same files, so their merges may conflict:"
    item = WakeItem(kind="overlap", summary=summary, task=context.id, conversation=context.conversation)
    add_result(tx, context.project.id, item, f"{text}\n{fenced('file names', files)}")
