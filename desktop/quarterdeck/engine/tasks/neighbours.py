"""What a new worker is told of the other tasks: what its predecessors did, and what its siblings own."""

from quarterdeck.domain.fences import fenced
from quarterdeck.domain.task_states import OPEN
from quarterdeck.engine.tasks.answers import whole_report
from quarterdeck.engine.tasks.context import TaskContext, contexts_in, contexts_numbered
from quarterdeck.store.transaction import Tx
from quarterdeck.text.names import name_few

_PREDECESSORS = 4
_SIBLINGS = 10


def about_neighbours(tx: Tx, context: TaskContext) -> list[str]:
    task = context.task
    parts = []
    for earlier in contexts_numbered(tx, task.project, task.after)[-_PREDECESSORS:]:
        parts += ["This task comes after:", fenced("earlier task", _line(earlier)), *whole_report(tx, earlier)[:1]]
    siblings = [each for each in contexts_in(tx, task.project, OPEN) if _is_sibling(each, context)]
    siblings.sort(key=lambda each: abs(each.task.number - task.number))
    if siblings:
        listing = fenced("other tasks", "\n".join(map(_line, siblings[:_SIBLINGS])))
        parts.append(f"Other workers have these tasks. Leave their work to them:\n{listing}")
    return parts


def _is_sibling(other: TaskContext, context: TaskContext) -> bool:
    task = context.task
    is_related = other.task.number in (task.number, *task.after, *task.built_on)
    return not is_related and other.task.reviews is None and other.task.repository == task.repository


def _line(context: TaskContext) -> str:
    return f"{context.label} ({name_few(context.task.paths)})" if context.task.paths else context.label
