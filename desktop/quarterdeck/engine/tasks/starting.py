"""Adds new tasks: all of a call, or none."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from graphlib import CycleError, TopologicalSorter

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.limits import TASKS_IN_ONE_CALL
from quarterdeck.domain.task_states import OPEN
from quarterdeck.domain.tasks import TaskSpec
from quarterdeck.domain.titles import required_title, tidy_title
from quarterdeck.engine.core.agents import choose_model
from quarterdeck.engine.core.lookup import find_repository
from quarterdeck.engine.core.roles import find_role, take_role
from quarterdeck.engine.core.turns.messages import check_text, earlier_tries, queue_message
from quarterdeck.engine.tasks.context import TaskContext, context_of, contexts_in, task_named
from quarterdeck.engine.tasks.staffing import agent_for, take_usual_model
from quarterdeck.store.tables.conversations import ConversationRow
from quarterdeck.store.tables.projects import ProjectRow
from quarterdeck.store.tables.tasks import TaskCountRow, TaskRow
from quarterdeck.store.transaction import Tx

_ALIKE = 0.9
_TITLES_COMPARED = 100


@dataclass(frozen=True)
class Started:
    context: TaskContext
    existing: bool = False  # its key had been used before
    like: TaskContext | None = None  # an open task with much the same title


def start_tasks(tx: Tx, caller: Caller, project: ProjectRow, specs: Sequence[TaskSpec]) -> list[Started]:
    if not 1 <= len(specs) <= TASKS_IN_ONE_CALL:
        raise KnownError("tasks.TOO_MANY_TASKS", limit=TASKS_IN_ONE_CALL, count=len(specs))
    if earlier := earlier_tries(tx, caller):
        return [Started(context_of(tx, brief.conversation), existing=True) for brief in earlier]
    running = contexts_in(tx, project.id, OPEN)[-_TITLES_COMPARED:]
    started = []
    for spec in specs:
        key = (spec.key or "").strip() or None
        if key and (task := tx.first(TaskRow, TaskRow.project == project.id, TaskRow.key == key)):
            started.append(Started(context_of(tx, task.conversation), existing=True))
            continue
        context = _add(tx, caller, project, spec, key)
        like = next((other for other in running if _alike(other.worker.title, context.worker.title)), None)
        if like:
            context.task.warn("alike", Phrase.of("tasks.alike", task=like.id))
        started.append(Started(context, like=like))
    _link(tx, [(each.context, spec) for each, spec in zip(started, specs, strict=True) if not each.existing])
    return started


def _add(tx: Tx, caller: Caller, project: ProjectRow, spec: TaskSpec, key: str | None) -> TaskContext:
    title = required_title(spec.title)
    if not spec.brief.strip():
        raise KnownError("tasks.BRIEF_EMPTY", title=title)
    check_text(spec.brief)
    repository = find_repository(project, spec.repository)
    role = find_role(tx, spec.role) if spec.role else None
    coordinator = tx.conversation(project.coordinator) if project.coordinator else None
    agent = agent_for(tx, project, spec)
    number = next_number(tx, project)
    worker = ConversationRow(
        project=project.id,
        kind="worker",
        title=title,
        title_fixed=True,
        agent=agent,
        assignee=coordinator.assignee if coordinator and caller.origin == "agent" else caller.account,
        created_at=tx.now + number % 1000 / 1e6,  # keeps the tasks of one call in order on the board
        changed_at=tx.now,
    )
    worker.folder = str(tx.home / "worktrees" / project.id / f"T{number}-{worker.id[:4]}")
    take_role(worker, role)
    choose_model(worker, spec.model, spec.effort)
    take_usual_model(tx, project, worker)
    tx.insert(worker)
    task = TaskRow(
        conversation=worker.id,
        project=project.id,
        number=number,
        key=key,
        brief=spec.brief,
        repository=repository.name,
        base=repository.base,
        branch=branch_name(number, title),
    )
    tx.insert(task)
    queue_message(tx, worker, spec.brief, caller=caller)
    return TaskContext(task, worker, project)


def next_number(tx: Tx, project: ProjectRow) -> int:
    count = tx.get(TaskCountRow, project.id) or tx.insert(TaskCountRow(project=project.id))
    highest = tx.sql("SELECT coalesce(max(number), 0) FROM tasks WHERE project = ?", project.id).fetchone()[0]
    count.last = 1 + max(count.last, highest)
    return count.last


def branch_name(number: int, title: str) -> str:
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    words = "-".join([f"t{number}", *re.findall(r"[a-z0-9]+", plain)])
    return "quarterdeck/" + (words if len(words) <= 44 else words[:45].rpartition("-")[0])


def _alike(one: str, other: str) -> bool:
    if re.findall(r"\d+", one) != re.findall(r"\d+", other):  # "Part 1" and "Part 2"
        return False
    matcher = SequenceMatcher(None, one.casefold(), other.casefold())
    return matcher.quick_ratio() >= _ALIKE and matcher.ratio() >= _ALIKE


def _link(tx: Tx, new: list[tuple[TaskContext, TaskSpec]]) -> None:
    """`after` may name a task further down the same call, by its key or title."""
    by_title = {context.worker.title: context.task for context, _ in new}
    for context, spec in new:
        numbers = set()
        for named in spec.after:
            earlier = task_named(tx, context.project.id, named) or by_title.get(tidy_title(named))
            if earlier is None:
                raise KnownError("tasks.TASK_NOT_FOUND", task=named, project=context.project.name)
            numbers.add(earlier.number)
        context.task.after = sorted(numbers)
    try:
        TopologicalSorter({context.task.number: context.task.after for context, _ in new}).prepare()
    except CycleError as error:
        titles = {context.task.number: context.worker.title for context, _ in new}
        raise KnownError("tasks.DEPENDENCY_CYCLE", tasks=" → ".join(titles[each] for each in error.args[1])) from None
