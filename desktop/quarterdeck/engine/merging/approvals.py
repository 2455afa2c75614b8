"""Gives and withdraws approvals, and ends those that no longer hold."""

from collections.abc import Sequence

from quarterdeck.domain.approvals import Decisions, PassedOver, SeenTask
from quarterdeck.domain.base import Phrase
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.task_states import is_repeat, require
from quarterdeck.engine.core.budget import person_acted
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.core.lookup import find_project
from quarterdeck.engine.core.turns import messages
from quarterdeck.engine.evidence.checks import Checks
from quarterdeck.engine.merging import line
from quarterdeck.engine.merging.queue import MergeQueue
from quarterdeck.engine.merging.readiness import why_not_ready
from quarterdeck.engine.merging.restarting import take_up_again
from quarterdeck.engine.tasks.context import (
    TaskContext,
    context_of,
    contexts_in,
    find_context,
    require_person,
    task_named,
)
from quarterdeck.engine.tasks.worktrees import TaskWorktrees
from quarterdeck.repos.merges import Change
from quarterdeck.repos.resolutions import Comparison, compare_candidates
from quarterdeck.store import announcements as news
from quarterdeck.store.tables.tasks import TaskRow
from quarterdeck.store.transaction import Tx
from quarterdeck.text.names import name_few

_AFFECTS_THE_LINE = (
    news.TaskMoved,
    news.EvidenceRecorded,
    news.PullRequestChanged,
    news.TroubleRaised,
    news.ConversationHeld,
    news.ConversationReleased,
    news.ConversationArchived,
    news.MessageWithdrawn,
)


class Approvals:
    """Keeps the line true. `MergeQueue` lands what is in it."""

    def __init__(self, core: Core, worktrees: TaskWorktrees, checks: Checks, merges: MergeQueue) -> None:
        self._core = core
        self._store = core.store
        self._worktrees = worktrees
        self._checks = checks
        self._merges = merges

    async def start(self) -> None:
        self._store.bus.on_any(_AFFECTS_THE_LINE, self._on_news)
        for project in await take_up_again(self._store, self._worktrees):
            self.nudge(project)

    def nudge(self, project: str) -> None:
        self._core.jobs.pump((self, project), lambda: self._review_line(project), project=project)

    async def approve(self, caller: Caller, project: str, named: Sequence[SeenTask], *, ready: bool) -> Decisions:
        """A task that is refused does not keep the others from being approved."""
        require_person(caller)
        if not (named or ready):
            raise KnownError("approvals.NONE_NAMED")
        edited = await self._recheck_edited(project, named, ready)

        def approve(tx: Tx) -> Decisions:
            project_id = find_project(tx, project).id
            decisions = Decisions()
            taken: dict[str, TaskContext] = {}
            for seen in named:
                try:
                    context = find_context(tx, project_id, seen.task)
                    _approve(tx, context, seen.commit, edited)
                    taken[context.id] = context
                except KnownError as error:
                    decisions.refused.append(PassedOver(task=seen.task, reason=Phrase.from_error(error)))
            if ready:
                spoken_of = {row.id for seen in named if (row := task_named(tx, project_id, seen.task))}
                for context in _undecided(tx, project_id, edited):
                    if context.id in spoken_of:
                        continue
                    reason = _edited(context) if context.id in edited else None
                    if why := (Phrase.from_error(reason) if reason else why_not_ready(tx, context)):
                        decisions.not_ready.append(PassedOver(task=context.id, reason=why))
                    else:
                        _approve(tx, context, None, edited)
                        taken[context.id] = context
            return self._conclude(tx, caller, project_id, decisions, list(taken.values()))

        return await self._store.write(approve)

    async def withdraw(self, caller: Caller, project: str, named: Sequence[str]) -> Decisions:
        require_person(caller)

        def withdraw(tx: Tx) -> Decisions:
            project_id = find_project(tx, project).id
            decisions = Decisions()
            taken = []
            for name in named:
                try:
                    context = find_context(tx, project_id, name)
                    require("unapprove", context.facts(tx))
                except KnownError as error:
                    decisions.refused.append(PassedOver(task=name, reason=Phrase.from_error(error)))
                    continue
                if context.task.approval:
                    context.note(tx, Phrase.of("approvals.ended_by_person"))
                    self._end(tx, context, None)
                taken.append(context)
            return self._conclude(tx, caller, project_id, decisions, taken)

        return await self._store.write(withdraw)

    def _conclude(
        self, tx: Tx, caller: Caller, project: str, decisions: Decisions, taken: list[TaskContext]
    ) -> Decisions:
        line.renumber(tx, project)
        if taken:
            person_acted(tx, project, caller)
            tx.then(lambda: self.nudge(project))
        decisions.tasks = [context.view(tx) for context in taken]
        return decisions

    async def _recheck_edited(self, project: str, named: Sequence[SeenTask], ready: bool) -> set[str]:
        """The ids of the tasks whose worktree or branch holds more than their candidate."""

        def concerned(tx: Tx) -> list[TaskContext]:
            project_id = find_project(tx, project).id
            ids = {row.id for seen in named if (row := task_named(tx, project_id, seen.task))}
            return [each for each in _undecided(tx, project_id, set()) if ready or each.id in ids]

        edited = set()
        for context in await self._store.read(concerned):
            if await self._worktrees.is_edited(context):
                edited.add(context.id)
                await self._checks.recheck_if_edited(context)
        return edited

    def _on_news(self, announcement: news.Announcement) -> None:
        if announcement.may_affect_landing:
            self.nudge(announcement.project)

    async def _review_line(self, project: str) -> None:
        approved = await self._store.read(lambda tx: line.approved_in(tx, project))
        if not approved:
            return
        moved = [each for each in approved if each.task.phase == "finished" and line.has_moved_on(each)]
        comparisons = [(context, await _compare(context)) for context in moved]

        def review(tx: Tx) -> list[TaskContext]:
            for seen, comparison in comparisons:
                self._follow_candidate(tx, seen, comparison)
            for context in line.approved_in(tx, project):
                if context.task.landing is None and (why := line.why_it_ends(tx, context)):
                    self._end(tx, context, why)
            line.renumber(tx, project)
            return line.approved_in(tx, project)

        for context in await self._store.write_eventually(review):
            self._merges.go_on(context)

    def _follow_candidate(self, tx: Tx, seen: TaskContext, comparison: Comparison | None) -> None:
        """Passes the approval on to a later candidate that holds the same change, or ends it."""
        row = tx.get(TaskRow, seen.conversation)
        if row is None or row.approval is None or (row.phase, row.head) != ("finished", seen.task.head):
            return
        context = context_of(tx, seen.conversation)
        approval = row.approval
        if approval.commit != line.approval_of(seen).commit:  # it was approved again meanwhile
            return
        if comparison is None:
            self._end(tx, context, Phrase.of("approvals.ended_lost"))
            return
        if comparison.changed:
            self._end(tx, context, Phrase.of("approvals.ended_changed", files=name_few(comparison.changed)))
            return
        row.update_approval(start=row.origin, commit=row.head, follows=False)
        if approval.follows and not approval.by_rule:
            row.unreported = False
        if comparison.resolved:
            context.note(tx, Phrase.of("approvals.resolved", files=name_few(comparison.resolved)), comparison.patch)
        took_in_the_tip = row.origin == approval.sent_back_at and row.origin != approval.start
        if comparison.resolved or took_in_the_tip:
            row.drafted_message = approval.message  # its worker may have drafted one about the conflict
            row.unreported = False
            context.worker.unread = False

    def _end(self, tx: Tx, context: TaskContext, why: Phrase | None) -> None:
        line.leave_and_report(tx, context, why)
        if context.task.phase != "merging":  # the person's own merge goes on
            self._merges.call_off(tx, context)


def _undecided(tx: Tx, project: str, edited: set[str]) -> list[TaskContext]:
    contexts = contexts_in(tx, project, ["finished", "checking"])
    resting = [each for each in contexts if each.task.phase == "finished" or each.id in edited]
    return [each for each in resting if each.task.has_changes and each.task.approval is None]


def _edited(context: TaskContext) -> KnownError:
    return KnownError("approvals.EDITED", task=context.id)


def _approve(tx: Tx, context: TaskContext, commit: str | None, edited: set[str]) -> None:
    task = context.task
    facts = context.facts(tx)
    if context.id in edited:
        raise KnownError("tasks.MOVED_ON", task=context.id) if commit else _edited(context)
    is_rules = task.approval is not None and task.approval.by_rule and task.phase == "finished"
    again = is_repeat("approve", facts) and not is_rules
    if not again:
        require("approve", facts)
    known_as = [task.head, task.reviewed] if again else [task.head]
    if commit is not None and not any(commit and (each or "").startswith(commit.lower()) for each in known_as):
        raise KnownError("tasks.MOVED_ON", task=context.id)
    if again:
        return
    assert task.head is not None
    line.join(tx, context, by_rule=False)
    task.reviewed = task.head  # so that a later change, or a resolution, can be read by itself
    context.note(tx, Phrase.of("approvals.approved_at", commit=task.head[:10]))
    messages.release(tx, context.worker)
    context.worker.unread = False


async def _compare(context: TaskContext) -> Comparison | None:
    """None if git cannot tell, as when the approved commit is gone."""
    approval = line.approval_of(context)
    task = context.task
    assert task.origin is not None and task.head is not None
    try:
        return await compare_candidates(
            context.root, Change(approval.start, approval.commit), Change(task.origin, task.head)
        )
    except KnownError:
        return None
