"""Checks finished tasks as one, and marks those that pass alone and fail together."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from sqlmodel import col

from quarterdeck.domain.finding_kinds import clash_finding
from quarterdeck.domain.findings import Finding
from quarterdeck.domain.task_states import ACTIVE
from quarterdeck.engine.check_folders.service import CheckFolders
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.core.faults import known
from quarterdeck.engine.evidence.clashes import find_clashes
from quarterdeck.engine.evidence.stacks import Stacks
from quarterdeck.engine.tasks.context import TaskContext, contexts_in, task_named
from quarterdeck.engine.tasks.predecessors import unmerged_predecessors
from quarterdeck.engine.tasks.reports import report
from quarterdeck.engine.tasks.worktrees import TaskWorktrees
from quarterdeck.store import announcements as news
from quarterdeck.store.tables.projects import ProjectRow
from quarterdeck.store.tables.tasks import TaskRow
from quarterdeck.store.transaction import Tx

log = logging.getLogger(__name__)

_MAY_MAKE_IT_DUE = (
    news.TaskMoved,
    news.TaskReprioritized,
    news.EvidenceRecorded,
    news.ConversationArchived,
    news.RequestOpened,
    news.TurnEnded,
)
_UNPAIRED = """
    SELECT 1 FROM tasks JOIN conversations ON id = conversation
    WHERE tasks.project = ? AND phase = 'finished' AND NOT archived
    AND repository = ? AND base = ? AND unpaired_since <= ?
"""
_MAY_BE_OWED = """
    SELECT 1 FROM tasks WHERE project = ? AND phase = 'finished'
    AND (unpaired_since IS NOT NULL OR findings LIKE '%"clash"%')
"""
_ABOUT_TO_FINISH = """
    SELECT phase FROM tasks AS t JOIN conversations AS c ON c.id = t.conversation
    WHERE t.project = ? AND NOT c.archived AND (
        phase = 'checking'
        OR (c.turn != 'idle' AND c.id NOT IN (SELECT conversation FROM requests WHERE is_open))
        OR (phase = 'queued' AND NOT c.held AND json_extract(t.waiting, '$.key') = 'tasks.waiting_for_slot')
    )
"""


def may_yet_clash(tx: Tx, context: TaskContext, approved_at: float) -> bool:
    """Whether a run is still owed that could mark this task. Tasks that finished after its approval do not count."""
    task = context.task
    if task.unpaired_since is not None:
        return True
    tx.flush()
    return tx.sql(_UNPAIRED, task.project, task.repository, task.base, approved_at).fetchone() is not None


class Together:
    """Does what `unpaired_since` says is owed, so a restart loses nothing. A cleared task goes to `merge_by_rule`."""

    def __init__(
        self,
        core: Core,
        worktrees: TaskWorktrees,
        folders: CheckFolders,
        merge_by_rule: Callable[[Tx, TaskContext], bool],
    ) -> None:
        self._core = core
        self._store = core.store
        self._worktrees = worktrees
        self._folders = folders
        self._merge_by_rule = merge_by_rule
        self._stirred: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)

    async def start(self) -> None:
        self._store.bus.on_any(_MAY_MAKE_IT_DUE, self._on_news)
        owed = await self._store.read(lambda tx: tx.all(TaskRow, col(TaskRow.unpaired_since).is_not(None)))
        for project in {task.project for task in owed if task.phase == "finished"}:
            self._nudge(project)

    def _on_news(self, announcement: news.Announcement) -> None:
        if announcement.kind == "worker":
            self._nudge(announcement.project)

    def _nudge(self, project: str) -> None:
        self._stirred[project].set()
        self._core.jobs.pump((self, project), lambda: self._work_off(project), project=project)

    async def _work_off(self, project: str) -> None:
        stirred = self._stirred[project]
        while True:
            stirred.clear()
            owed = await self._store.read(partial(_owed, project=project, patience=self._core.timings.together))
            if not owed:
                return
            seconds, contexts = min(owed, key=lambda each: each[0])
            if seconds > 0:
                with suppress(TimeoutError):
                    await asyncio.wait_for(stirred.wait(), seconds)
                continue
            findings = await self._examine(contexts)
            await self._store.write_eventually(partial(self._record, seen=contexts, findings=findings))

    async def _examine(self, contexts: list[TaskContext]) -> dict[str, list[Finding]] | None:
        """By task. None if the runs could not be made, which leaves it to the check before the landing."""
        members = {context.id: context for context in contexts if _takes_part(context)}
        if len(members) < 2:
            return {}
        earlier = await self._store.read(
            lambda tx: {id: unmerged_predecessors(tx, context) for id, context in members.items()}
        )
        try:
            stacks = Stacks(self._folders, (await self._worktrees.base_tip(contexts[0]))[1], members, earlier)
            built_on = {id: [each.id for each in earlier[id]] for id in members}
            findings: dict[str, list[Finding]] = {}
            for group in await find_clashes(await stacks.that_merge(), built_on, stacks.fails):
                tests = stacks.failed_tests(group)
                for id in group:
                    others = [other for other in members if other in group and other != id]
                    findings.setdefault(id, []).append(clash_finding(others, tests, members[id].task.head or ""))
        except Exception as error:
            log.info("Tasks were not checked together: %s", known(error))
            return None
        return findings

    def _record(self, tx: Tx, seen: list[TaskContext], findings: dict[str, list[Finding]] | None) -> None:
        project = seen[0].project.id
        if tx.get(ProjectRow, project) is None:
            return
        examined = {context.id: _version(context) for context in seen}
        unchanged = [each for each in contexts_in(tx, project, ["finished"]) if examined.get(each.id) == _version(each)]
        for context in unchanged:
            task = context.task
            task.unpaired_since = None
            before = _clashes_of(task)
            kept = [finding for finding in before if _outlasts_the_run(tx, context, finding, findings is not None)]
            after = {finding.id: finding for finding in (*(findings or {}).get(task.id, []), *kept)}
            if set(after) == {finding.id for finding in before}:
                continue
            task.set_findings(["clash"], after.values())
            if not after and context.worker.trouble is None:
                self._merge_by_rule(tx, context)
            elif not before and not task.unreported:  # a result that waits for its landing is reported when that ends
                report(tx, context)


def _owed(tx: Tx, project: str, patience: float) -> list[tuple[float, list[TaskContext]]]:
    """The finished tasks of each base that is owed a run, with the seconds for which that can wait."""
    if tx.sql(_MAY_BE_OWED, project).fetchone() is None:
        return []
    by_base: dict[tuple[str, str], list[TaskContext]] = {}
    for context in sorted(contexts_in(tx, project, ["finished"]), key=lambda each: len(each.task.built_on)):
        by_base.setdefault((context.task.repository, context.task.base), []).append(context)
    owed = []
    for contexts in by_base.values():
        if any(_partner_is_gone(tx, each, finding) for each in contexts for finding in _clashes_of(each.task)):
            owed.append((0.0, contexts))
        elif since := [each.task.unpaired_since for each in contexts if each.task.unpaired_since is not None]:
            seconds = min(min(since) + patience - tx.now, patience)
            owed.append((seconds if _is_worth_waiting(tx, contexts, len(since)) else 0, contexts))
    return owed


def _is_worth_waiting(tx: Tx, contexts: list[TaskContext], unpaired: int) -> bool:
    """For a task that is about to finish, so that both share one run. A person's approval does not wait."""
    if any(each.task.approval and not each.task.approval.by_rule for each in contexts):
        return False
    phases = [phase for (phase,) in tx.sql(_ABOUT_TO_FINISH, contexts[0].project.id)]
    if "checking" in phases:
        return True
    members = [each.task for each in contexts if _takes_part(each)]
    moved = [task for task in members if task.approval and task.evidence and task.evidence.base_commit != task.origin]
    needs_a_run = len(members) > 1 or bool(moved)
    return bool(phases) and unpaired < 2 and needs_a_run


def _takes_part(context: TaskContext) -> bool:
    task = context.task
    has_passed = task.check is not None and task.check.passed and task.check.commit == task.head
    return has_passed and task.has_changes and not task.reviews and bool(context.repository.check)


def _version(context: TaskContext) -> tuple[object, ...]:
    return context.task.origin, context.task.head, context.task.unpaired_since


def _clashes_of(task: TaskRow) -> list[Finding]:
    return [finding for finding in task.findings or [] if finding.kind == "clash"]


def _partner_is_gone(tx: Tx, context: TaskContext, clash: Finding) -> bool:
    """Its work will not land as it stands."""
    partner = task_named(tx, context.project.id, clash.task or "")
    if partner is None:
        return True
    if partner.landed or partner.phase in ACTIVE or partner.phase == "merging":
        return not partner.landed and tx.conversation(partner.conversation).archived
    has_passed = partner.check is not None and partner.check.passed
    return partner.phase != "finished" or not has_passed or tx.conversation(partner.conversation).archived


def _outlasts_the_run(tx: Tx, context: TaskContext, clash: Finding, was_run: bool) -> bool:
    """A run says nothing of a task that has landed, or that its worker has taken up again."""
    if _partner_is_gone(tx, context, clash):
        return False
    partner = task_named(tx, context.project.id, clash.task or "")
    return not was_run or (partner is not None and partner.phase != "finished")
