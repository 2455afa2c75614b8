"""The merge queue: one merge at a time for each repository, checked as it would land."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.fences import defused, fenced, from_engine
from quarterdeck.domain.tasks import Landing, Task
from quarterdeck.engine.core.budget import person_acted
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.core.faults import known
from quarterdeck.engine.core.turns.messages import release
from quarterdeck.engine.tasks.archive import Archive
from quarterdeck.engine.tasks.context import (
    TaskContext,
    case_of,
    cases_in,
    cases_numbered,
    has_queued_message,
    landed_heads,
)
from quarterdeck.engine.tasks.overlaps import note_overlaps
from quarterdeck.engine.tasks.reports import report
from quarterdeck.engine.tasks.send_back import send_back
from quarterdeck.engine.tasks.staleness import mark_stale
from quarterdeck.engine.tasks.workshop import Workshop
from quarterdeck.repos.landing import land, require_clear_way
from quarterdeck.repos.locks import exclusively
from quarterdeck.repos.merges import commits_included_files, prepare_merge
from quarterdeck.repos.refs import is_ancestor, resolve, tree_of
from quarterdeck.repos.worktrees import create_worktree, remove_worktree
from quarterdeck.store.transaction import Tx

_TRIES = 5  # the person may commit to the base while the check runs


@dataclass
class _Refused(Exception):
    """A merge that the worker can put right, by taking in `tip`."""

    error: KnownError
    tip: str
    excerpt: str = ""


def require_person(caller: Caller) -> None:
    if not caller.is_person:
        raise KnownError("tasks.PERSON_ONLY")


def landing_lock(case: TaskContext) -> Path:
    """Projects may share a repository, so the queue's turn-taking is not enough."""
    return case.root / "landing"


class MergeQueue:
    def __init__(self, core: Core, workshop: Workshop, archive: Archive) -> None:
        self._core = core
        self._store = core.store
        self._workshop = workshop
        self._archive = archive
        self._waiting: dict[str, list[asyncio.Future[KnownError | None]]] = {}

    async def merge(self, caller: Caller, case: TaskContext, commit: str | None) -> Task:
        """Returns once the task has landed, or raises. `commit` is the one that the person reviewed."""
        head = await resolve(case.root, f"refs/heads/{case.task.branch}") or case.task.head
        done: asyncio.Future[KnownError | None] = asyncio.get_running_loop().create_future()

        def ask(tx: Tx) -> None:
            current = case_of(tx, case.conversation)
            if current.task.phase == "merged":
                tx.then(lambda: done.set_result(None))
                return
            self.enqueue(tx, caller, current, head, commit)
            tx.then(lambda: self._waiting.setdefault(case.conversation, []).append(done))

        await self._store.write(ask)
        if error := await done:
            raise error
        return await self._store.read(lambda tx: case_of(tx, case.conversation).view(tx))

    def enqueue(self, tx: Tx, caller: Caller, case: TaskContext, head: str | None, reviewed: str | None) -> None:
        if case.task.phase != "merging":
            _require_mergeable(tx, case, head)
            if reviewed and not (head or "").startswith(reviewed):
                raise KnownError("tasks.MOVED_ON", task=case.id)
            case.task.head, case.task.returns = head, 0
            self._join(tx, case, by_rule=False)
        person_acted(tx, case.project.id, caller)
        release(tx, case.worker)
        case.worker.unread = False

    def ask_by_rule(self, tx: Tx, case: TaskContext) -> bool:
        """Joins the queue if the project merges by itself and this task has passed a check."""
        task = case.task
        passed = task.check is not None and task.check.passed and task.check.commit == task.head
        in_review = task.reviews or (task.pull_request and task.pull_request.state in ("open", "draft"))
        if not (case.project.rules.auto_merge and passed) or in_review or case.worker.held:
            return False
        try:
            _require_mergeable(tx, case, task.head)
        except KnownError:
            return False
        self._join(tx, case, by_rule=True)
        return True

    def record_landing(self, tx: Tx, case: TaskContext, landing: Landing) -> None:
        """Also for a merge that was made on the forge."""
        task = case.task
        task.phase, task.landed, task.landing = "merged", landing, None
        task.head = task.start = landing.head  # any further work begins here
        task.warnings, case.worker.trouble, case.worker.changed_at = {}, None, tx.now
        task.evidence = task.evidence and task.evidence.model_copy(update={"stale": False, "conflicts": []})
        case.note(tx, Phrase.of("tasks.merged", base=task.base, commit=landing.after[:10]))
        note_overlaps(tx, case)
        if task.unreported:
            report(tx, case)
        for other in cases_in(tx, task.project, ["finished"]):
            if (other.task.repository, other.task.base) == (task.repository, task.base):
                mark_stale(other.task)
            if task.number in other.task.built_on and other.worker.trouble is None:
                self.ask_by_rule(tx, other)
        tx.then(lambda: self._archive.tidy(case))
        tx.then(lambda: self._answer(case.conversation, None))

    def withdraw(self, tx: Tx, case: TaskContext) -> None:
        """Call it before changing the phase of a task that may be in the queue."""
        if case.task.landing:
            raise KnownError("tasks.LANDING_NOW", task=case.id)
        tx.then(lambda: self._answer(case.conversation, KnownError("tasks.MERGE_WITHDRAWN", task=case.id)))

    def go_on(self, case: TaskContext) -> None:
        project, repository = case.project.id, case.task.repository
        self._core.jobs.pump((self, project, repository), lambda: self._drain(project, repository), project=project)

    def _join(self, tx: Tx, case: TaskContext, *, by_rule: bool) -> None:
        case.task.phase, case.task.merge_asked_at, case.task.merge_by_rule = "merging", tx.now, by_rule
        tx.then(lambda: self.go_on(case))

    def _answer(self, conversation: str, error: KnownError | None) -> None:
        for waiter in self._waiting.pop(conversation, []):
            if not waiter.done():
                waiter.set_result(error)

    async def _drain(self, project: str, repository: str) -> None:
        def first(tx: Tx) -> TaskContext | None:
            queued = [case for case in cases_in(tx, project, ["merging"]) if case.task.repository == repository]
            return min(queued, key=lambda case: case.task.merge_asked_at, default=None)

        def attempt(case: TaskContext) -> asyncio.Task[None]:
            return self._workshop.begin(case, lambda: self._attempt(case))

        while case := await self._store.read(first):
            await asyncio.wait([job := attempt(case)])
            if not job.cancelled():
                job.result()  # a store that cannot be written must not make this spin

    async def _attempt(self, case: TaskContext) -> None:
        result: Landing | _Refused | KnownError
        try:
            async with exclusively(landing_lock(case)):
                result = await self._land(case)
        except _Refused as refused:
            result = refused
        except Exception as error:
            result = known(error)
        failed_setup = isinstance(result, KnownError) and result.code.startswith("SETUP_")
        details = await self._workshop.excerpt(case, "merge") if failed_setup else ""

        def record(tx: Tx, case: TaskContext) -> None:
            if isinstance(result, Landing):
                self.record_landing(tx, case, result)
            elif case.task.phase == "merging":
                error = _record_refusal(tx, case, result, details)
                tx.then(lambda: self._answer(case.conversation, error))

        if fault := await self._workshop.conclude(case.conversation, record):
            self._answer(case.conversation, fault)

    async def _land(self, case: TaskContext) -> Landing:
        root, head, rules = case.root, case.task.head, case.project.rules
        assert head is not None
        await remove_worktree(root, _trial_folder(case))  # left by a crash
        if earlier := case.task.landing:  # the engine died about here
            tip = (await self._workshop.base_tip(case))[1]
            if await resolve(root, f"{earlier.after}^{{commit}}") and await is_ancestor(root, earlier.after, tip):
                return earlier
        landed = await self._store.read(lambda tx: _predecessors_landed(tx, case))
        for _ in range(_TRIES):
            base, tip = await self._workshop.base_tip(case)
            method = "squash" if await commits_included_files(root, case.folder, tip, head) else rules.merge_method
            try:
                result = await prepare_merge(root, tip, head, method, case.label, landed)
            except KnownError as error:
                raise _Refused(error, tip) if error.code == "MERGE_CONFLICT" else error from None
            await self._check_result(case, base, tip, result)
            landing = Landing(before=tip, after=result, head=head)
            await self._workshop.change(case.conversation, _intend(landing, base))
            if result == tip or await land(root, base, tip, result):
                return landing
            await self._workshop.save(case, landing=None)
        raise KnownError("tasks.BASE_KEEPS_MOVING", base=case.task.base)

    async def _check_result(self, case: TaskContext, base: str, tip: str, result: str) -> None:
        command, own = case.repository.check, case.task.check
        if not command or result == tip:
            return
        passed_alone = own is not None and own.passed and own.command == command
        if own and passed_alone and await tree_of(case.root, own.commit) == await tree_of(case.root, result):
            return
        await require_clear_way(case.root, base, tip, result)  # rather than find out after a long check
        folder = _trial_folder(case)
        try:
            await create_worktree(case.root, folder, result)
            await self._workshop.set_up(case, folder, "merge")
            outcome = await self._workshop.launch(case, command, folder, "merge", case.project.rules.check_minutes * 60)
        finally:
            await remove_worktree(case.root, folder)
        if not outcome.passed:
            error = KnownError("tasks.MERGED_CHECK_FAILED", task=case.id, base=base, command=command)
            raise _Refused(error, tip, await self._workshop.excerpt(case, "merge"))


def _trial_folder(case: TaskContext) -> Path:
    return case.folder.with_name(f"{case.folder.name}-merged")


def _intend(landing: Landing, base: str) -> Callable[[Tx, TaskContext], None]:
    def intend(_: Tx, case: TaskContext) -> None:
        if case.task.phase != "merging":
            raise KnownError("tasks.MERGE_WITHDRAWN", task=case.id)
        case.task.landing, case.task.base = landing, base

    return intend


def _unmerged_predecessors(tx: Tx, case: TaskContext) -> list[TaskContext]:
    earlier = cases_numbered(tx, case.project.id, case.task.built_on)
    return [each for each in earlier if each.task.landed is None and each.task.has_changes]


def _predecessors_landed(tx: Tx, case: TaskContext) -> list[str]:
    for earlier in _unmerged_predecessors(tx, case):
        raise KnownError("tasks.MERGE_PREDECESSOR_FIRST", task=case.id, earlier=earlier.id)
    return landed_heads(tx, case)


def _require_mergeable(tx: Tx, case: TaskContext, head: str | None) -> None:
    task = case.task
    if case.worker.archived:
        raise KnownError("tasks.TASK_ARCHIVED", task=case.id)
    if task.phase == "accepted" and not has_queued_message(tx, case.conversation):
        raise KnownError("tasks.ALREADY_CLOSED", task=case.id)
    if task.phase != "finished" or has_queued_message(tx, case.conversation):
        raise KnownError("tasks.NOT_FINISHED", task=case.id)
    if not task.has_changes and head == task.head:
        raise KnownError("tasks.NOTHING_TO_MERGE", task=case.id)
    for earlier in _unmerged_predecessors(tx, case):
        if earlier.task.phase != "merging":
            raise KnownError("tasks.MERGE_PREDECESSOR_FIRST", task=case.id, earlier=earlier.id)


def _record_refusal(tx: Tx, case: TaskContext, refusal: _Refused | KnownError, details: str) -> KnownError:
    task = case.task
    task.phase, task.landing = "finished", None
    error = refusal.error if isinstance(refusal, _Refused) else refusal
    if isinstance(refusal, _Refused):
        details = refusal.excerpt
        if sent := _return_to_worker(tx, case, refusal):
            task.take_in = refusal.tip
            case.note(tx, Phrase.from_error(sent), details)
            return sent
    if task.merge_by_rule or isinstance(refusal, _Refused):
        case.needs_person(tx, Phrase.from_error(error), details)
    else:
        case.note(tx, Phrase.from_error(error), details)
    if task.unreported:
        report(tx, case, Phrase.from_error(error), details)
    return error


def _return_to_worker(tx: Tx, case: TaskContext, refusal: _Refused) -> KnownError | None:
    base, taken_in = case.task.base, f"`{case.task.base}` has been merged into your worktree"
    if refusal.error.code == "MERGE_CONFLICT":
        files = str(refusal.error.params["files"])
        message = from_engine(
            f"Your work conflicts with what has landed since. {taken_in}, with conflicts in: {defused(files)}. "
            "Edit those files so that both sides' intent is kept and no marker is left. Quarterdeck commits the merge."
        )
        why = Phrase.of("tasks.returned_conflict", base=base, files=files)
        sent = send_back(tx, case, why, message, regardless=not case.task.merge_by_rule)
        return KnownError("tasks.MERGE_CONFLICT", task=case.id, base=base, files=files) if sent else None
    message = from_engine(
        f"The project's check fails when your work is merged, so it has not landed. {taken_in}, so that you can "
        "see the failure. Fix it without undoing the others' work.",
        fenced("check log", refusal.excerpt, 6500),
    )
    return refusal.error if send_back(tx, case, Phrase.of("tasks.returned_merged_check", base=base), message) else None
