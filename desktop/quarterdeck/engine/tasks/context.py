"""A task together with its worker and its project."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import bindparam
from sqlmodel import col, select

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.conversations import Trouble
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.projects import Repository
from quarterdeck.domain.task_states import Phase, TaskFacts
from quarterdeck.domain.tasks import Task
from quarterdeck.engine.core.lookup import find_project, find_repository
from quarterdeck.repos.candidate_refs import TaskRefs
from quarterdeck.store.cards import conversation_view, views
from quarterdeck.store.entries import Transcript
from quarterdeck.store.store import Store
from quarterdeck.store.tables.conversations import CardRow, ConversationRow
from quarterdeck.store.tables.projects import ProjectRow
from quarterdeck.store.tables.tasks import TaskRow
from quarterdeck.store.transaction import Tx

T = TypeVar("T")

_ID = re.compile(r"[Tt#]?([0-9]{1,9})")

# Built once: that costs more than running them, and several services run them after every change.
_OF_PROJECT = (
    select(TaskRow, ConversationRow)
    .join(ConversationRow)
    .where(TaskRow.project == bindparam("project"))
    .order_by(col(TaskRow.number))
)
_IN_PHASES = _OF_PROJECT.where(col(TaskRow.phase).in_(bindparam("among")), ~col(ConversationRow.archived))
_NUMBERED = _OF_PROJECT.where(col(TaskRow.number).in_(bindparam("among")))


@dataclass(frozen=True)
class TaskContext:
    """The rows of one task. Change them only in the transaction that read them."""

    task: TaskRow
    worker: ConversationRow
    project: ProjectRow

    @property
    def id(self) -> str:
        return self.task.id

    @property
    def conversation(self) -> str:
        return self.worker.id

    @property
    def label(self) -> str:
        return f"{self.id}: {self.worker.title}"

    @property
    def commit_message(self) -> str:
        """For the commit that holds what the worker left uncommitted."""
        return self.task.commit_message(self.worker.title)

    @property
    def repository(self) -> Repository:
        return find_repository(self.project, self.task.repository)

    @property
    def root(self) -> Path:
        """The person's checkout."""
        return Path(self.repository.path)

    @property
    def working_folder(self) -> Path:
        """Where the worker starts: the worktree, or the project's folder in it."""
        return self.repository.working_folder(self.folder)

    @property
    def folder(self) -> Path:
        """Where the worktree is, or will be."""
        assert self.worker.folder is not None
        return Path(self.worker.folder)

    def ref(self, name: str) -> str:
        return f"refs/quarterdeck/tasks/{self.id}-{self.conversation}/{name}"

    @property
    def refs(self) -> TaskRefs:
        return TaskRefs(self.ref(""), self.id)

    def view(self, tx: Tx) -> Task:
        return self.task.view(conversation_view(tx, self.worker))

    def facts(self, tx: Tx, caller: Caller | None = None) -> TaskFacts:
        """What the guards go by. Without a caller, they answer as for the person."""
        facts = self.task.facts(conversation_view(tx, self.worker))
        return replace(facts, by_person=caller is None or caller.is_person)

    def note(self, tx: Tx, phrase: Phrase, details: str = "") -> None:
        Transcript(tx, self.conversation).note(phrase, details=details)

    def needs_person(self, tx: Tx, reason: Phrase, details: str = "") -> None:
        self.worker.trouble = Trouble(kind="failed", reason=reason)
        Transcript(tx, self.conversation).note(reason, role="error", details=details)


def context_of(tx: Tx, conversation: str) -> TaskContext:
    worker = tx.conversation(conversation)
    task = tx.by_id(TaskRow, conversation)
    assert task is not None, "every worker has a task"
    return TaskContext(task, worker, tx.project(worker.project))


async def load_context(store: Store, conversation: str) -> TaskContext:
    return await store.read(lambda tx: context_of(tx, conversation))


async def load_named(store: Store, project: str, named: str) -> TaskContext:
    return await store.read(lambda tx: find_context(tx, project, named))


async def load_view(store: Store, conversation: str) -> Task:
    return await store.read(lambda tx: context_of(tx, conversation).view(tx))


async def change_task(store: Store, conversation: str, change: Callable[[Tx, TaskContext], T]) -> T:
    """Records something that has already happened, so it waits for a store that cannot be written just now."""
    return await store.write_eventually(lambda tx: change(tx, context_of(tx, conversation)))


def require_person(caller: Caller) -> None:
    if not caller.is_person:
        raise KnownError("tasks.PERSON_ONLY")


def task_named(tx: Tx, project: str, named: str) -> TaskRow | None:
    """By id, or by the key that it was started with. `T3` is an id first, and a bare `3` a key first."""
    named = named.strip()
    match = _ID.fullmatch(named)
    by_id = [TaskRow.number == int(match[1])] if match else []
    tries = [TaskRow.key == named, *by_id] if named.isdigit() else [*by_id, TaskRow.key == named]
    return next(filter(None, (tx.first(TaskRow, TaskRow.project == project, each) for each in tries)), None)


def find_context(tx: Tx, project: str, named: str) -> TaskContext:
    row = find_project(tx, project)
    if task := task_named(tx, row.id, named):
        return context_of(tx, task.conversation)
    raise KnownError("tasks.TASK_NOT_FOUND", task=named, project=row.name)


def _contexts(tx: Tx, project: str, query: Any, among: Iterable[object]) -> list[TaskContext]:
    owner = tx.project(project)
    rows = tx.exec(query, params={"project": project, "among": list(among)})
    return [TaskContext(task, worker, owner) for task, worker in rows]


def contexts_in(tx: Tx, project: str, phases: Iterable[Phase]) -> list[TaskContext]:
    """Those that are not archived, by number."""
    return _contexts(tx, project, _IN_PHASES, phases)


def contexts_numbered(tx: Tx, project: str, numbers: list[int]) -> list[TaskContext]:
    return _contexts(tx, project, _NUMBERED, numbers) if numbers else []


def all_tasks(tx: Tx, project: str) -> list[Task]:
    tasks = [card.task for card in views(tx, CardRow.project == project) if card.task]
    return sorted(tasks, key=lambda task: int(task.id[1:]))


def has_queued_message(tx: Tx, conversation: str) -> bool:
    tx.flush()
    query = "SELECT 1 FROM messages WHERE state = 'queued' AND conversation = ?"
    return tx.sql(query, conversation).fetchone() is not None
