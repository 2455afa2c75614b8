"""Which waiting workers may start a turn now, and why the others may not."""

from dataclasses import dataclass, field

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.task_states import CLOSED
from quarterdeck.engine.core.budget import may_work
from quarterdeck.engine.tasks.context import TaskContext, context_of, contexts_in, contexts_numbered, has_queued_message
from quarterdeck.store.tables.agents import AgentRow
from quarterdeck.store.tables.projects import ProjectRow
from quarterdeck.store.tables.tasks import TaskRow
from quarterdeck.store.transaction import Tx

DEPENDENCY_TROUBLES = ("DEPENDENCY_FAILED", "DEPENDENCY_DROPPED")

_QUEUED = "SELECT conversation FROM messages WHERE state = 'queued'"
# Follow-ups and reviews go before tasks that have not begun, which go in the person's order, or the oldest first.
_WAITING = f"""
    SELECT c.id,
        EXISTS ({_QUEUED} AND conversation = c.id AND role = 'user'),
        json_extract(t.waiting, '$.key') IS 'tasks.waiting_for_slot' AND t."after" = '[]' AND NOT c.held
            AND c.agent NOT IN (SELECT name FROM agents WHERE limited_until IS NOT NULL)
    FROM conversations AS c JOIN tasks AS t ON t.conversation = c.id
    WHERE c.id IN ({_QUEUED}) AND c.project = ? AND c.turn = 'idle' AND NOT c.archived AND t.phase != 'merging'
    ORDER BY t.phase = 'queued' AND t.reviews IS NULL, coalesce(t.rank, t.number), t.number
"""
_RUNNING = f"""
    SELECT count(*), coalesce(sum(c.id IN (SELECT conversation FROM requests WHERE is_open)), 0)
    FROM tasks AS t JOIN conversations AS c ON c.id = t.conversation
    WHERE t.project = ? AND t.phase IN ('working', 'checking', 'cancelled')
    AND (c.turn != 'idle' OR (t.phase = 'checking' AND c.id NOT IN ({_QUEUED})))
"""


@dataclass
class Admission:
    admitted: list[TaskContext] = field(default_factory=list)
    delayed: list[tuple[TaskContext, Phrase | None]] = field(default_factory=list)


def free_slots(tx: Tx, project: ProjectRow) -> int:
    """A worker that waits for the person frees its slot, up to twice `max_workers`."""
    tx.flush()
    running, asking = tx.sql(_RUNNING, project.id).fetchone()
    most = project.rules.max_workers
    return int(min(most - (running - asking), 2 * most - running))


def admit(tx: Tx, project: ProjectRow) -> Admission:
    """Tasks that already say they wait for a slot, and still do, are left out: a long queue stays cheap."""
    free = free_slots(tx, project)
    result = Admission()
    for conversation, by_person, only_lacks_slot in tx.sql(_WAITING, project.id).fetchall():
        if only_lacks_slot and free <= 0 and project.paused is None:
            continue
        context = context_of(tx, conversation)
        reason = dependency_hold(tx, context)
        if reason or context.worker.held or context.worker.trouble:
            result.delayed.append((context, reason))
            continue
        if not (context.task.urged or by_person):
            reason = _limit_hold(tx, context) or _pause_hold(tx, context, starting=free > 0)
        if reason or free <= 0:
            result.delayed.append((context, reason or Phrase.of("tasks.waiting_for_slot")))
        else:
            result.admitted.append(context)
            free -= 1
    return result


def was_dropped(context: TaskContext) -> bool:
    return context.task.phase == "cancelled" or (context.worker.archived and context.task.phase not in CLOSED)


def dependency_hold(tx: Tx, context: TaskContext) -> Phrase | None:
    if context.task.start is not None:
        return None
    unfinished = []
    for earlier in contexts_numbered(tx, context.project.id, context.task.after):
        task = earlier.task
        trouble = earlier.worker.trouble
        if task.phase in CLOSED:
            continue
        going_on = has_queued_message(tx, earlier.conversation)
        if was_dropped(earlier) and not going_on:
            return Phrase.of("tasks.DEPENDENCY_DROPPED", task=earlier.id)
        broke_check = task.check and not task.check.passed and not task.check.fails_as_base
        failed_check = task.phase == "finished" and broke_check and not going_on
        if failed_check or (trouble and trouble.kind == "failed" and task.phase != "finished"):
            return Phrase.of("tasks.DEPENDENCY_FAILED", task=earlier.id)
        if going_on or task.phase not in ("finished", "merging"):
            unfinished.append(earlier.id)
    return Phrase.of("tasks.waiting_for_tasks", tasks=", ".join(unfinished)) if unfinished else None


def _limit_hold(tx: Tx, context: TaskContext) -> Phrase | None:
    agent = tx.get(AgentRow, context.worker.agent)
    if agent is None or agent.limited_until is None:
        return None
    return Phrase.of("tasks.waiting_for_limit", agent=agent.name)


def _pause_hold(tx: Tx, context: TaskContext, *, starting: bool) -> Phrase | None:
    project = context.project
    if starting and context.task.phase == "queued" and not context.task.reviews and project.paused is None:
        _cap_unreviewed(tx, project)
    return None if may_work(tx, project) else Phrase.of("tasks.waiting_for_project")


def _unreviewed(tx: Tx, project: ProjectRow) -> list[TaskRow]:
    finished = [context.task for context in contexts_in(tx, project.id, ["finished"])]
    return [task for task in finished if task.has_changes and task.approval is None]


def _cap_unreviewed(tx: Tx, project: ProjectRow) -> None:
    """Each result counts towards one pause only, so that Continue lets another batch through."""
    if (cap := project.rules.max_unreviewed) is None:
        return
    fresh = [task for task in _unreviewed(tx, project) if not task.counted]
    if len(fresh) >= max(cap, 1):
        project.paused = Phrase.of("tasks.UNREVIEWED_CAP", count=len(fresh))
        for task in fresh:
            task.counted = True


def lift_unreviewed_cap(tx: Tx, project: ProjectRow) -> None:
    """Reviewing, or raising the cap, ends that pause too."""
    if project.paused and project.paused.code == "UNREVIEWED_CAP":
        cap = project.rules.max_unreviewed
        unreviewed = _unreviewed(tx, project)
        if cap is None or len(unreviewed) < max(cap, 1):
            project.paused = None
            for task in unreviewed:
                task.counted = False
