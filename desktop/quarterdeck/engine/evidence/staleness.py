"""When a base moves, the trial merge is made again. When a task's branch moves, its evidence is out of date."""

from contextlib import suppress

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.tasks import Evidence
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.core.lookup import find_project
from quarterdeck.engine.tasks.context import TaskContext, context_of, contexts_in
from quarterdeck.engine.tasks.predecessors import changes_before
from quarterdeck.repos.merges import Change, trial_landing
from quarterdeck.repos.refs import branch_tips
from quarterdeck.store.announcements import TaskMoved
from quarterdeck.store.store import Store
from quarterdeck.store.transaction import Tx


def follow_landings(core: Core) -> None:
    """A landing moves the base under every other task, and a task may finish its check on a base that has moved."""

    def look(news: TaskMoved) -> None:
        project = news.project
        if news.may_affect_landing:
            core.jobs.pump((notice_moves, project), lambda: _notice_if_there(core.store, project), project=project)

    core.store.bus.on(TaskMoved, look)


async def _notice_if_there(store: Store, project: str) -> None:
    with suppress(KnownError):  # the project was removed meanwhile
        await notice_moves(store, project)


async def notice_moves(store: Store, project: str) -> None:
    finished = await store.read(lambda tx: contexts_in(tx, find_project(tx, project).id, ["finished"]))
    updates: list[tuple[TaskContext, Evidence]] = []
    for root in {context.root for context in finished}:
        tips = None
        with suppress(KnownError):  # a repository that is out of reach is reported by whatever needs it
            tips = await branch_tips(root)
        for context in finished:
            if tips is not None and context.root == root:
                evidence = await _brought_up_to_date(store, context, tips)
                if evidence and evidence != context.task.evidence:
                    updates.append((context, evidence))

    def record(tx: Tx) -> None:
        for seen, evidence in updates:
            task = context_of(tx, seen.conversation).task
            if task.phase == "finished" and task.evidence == seen.task.evidence:
                task.evidence = evidence

    if updates:
        await store.write(record)


async def _brought_up_to_date(store: Store, context: TaskContext, tips: dict[str, str]) -> Evidence | None:
    task = context.task
    evidence = task.evidence
    if evidence is None or task.origin is None:
        return None
    out_of_date = evidence.model_copy(update={"stale": True, "tried_on": None})
    tip = tips.get(task.base)
    if tips.get(task.branch, evidence.commit) != evidence.commit:
        return out_of_date
    if not evidence.files:
        return evidence
    if tip is None:
        return out_of_date
    if tip == (evidence.tried_on if evidence.stale else evidence.base_commit):
        return evidence
    earlier = await store.read(lambda tx: changes_before(tx, context))
    try:
        trial = await trial_landing(context.root, tip, [*earlier, Change(task.origin, evidence.commit)])
    except KnownError:
        return out_of_date
    moved = tip != evidence.base_commit
    return evidence.model_copy(
        update={"stale": moved, "tried_on": tip if moved else None, "conflicts": trial.conflicts}
    )
