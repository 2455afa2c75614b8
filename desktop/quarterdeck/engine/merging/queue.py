"""The merge queue: one merge at a time for each repository, checked as it would land."""

import asyncio
from dataclasses import replace

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.commit_messages import tidy_message
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.task_states import require
from quarterdeck.domain.tasks import Landing, Task
from quarterdeck.engine.core.budget import person_acted
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.core.faults import known
from quarterdeck.engine.core.turns.messages import release
from quarterdeck.engine.evidence.overlaps import note_overlaps
from quarterdeck.engine.merging.attempt import Merger, landing_lock
from quarterdeck.engine.merging.refusals import WorkerCanFix, record_refusal
from quarterdeck.engine.tasks import transitions
from quarterdeck.engine.tasks.archive import Archive
from quarterdeck.engine.tasks.commands import TaskCommands
from quarterdeck.engine.tasks.context import (
    TaskContext,
    context_of,
    contexts_in,
    load_view,
)
from quarterdeck.engine.tasks.jobs import TaskJobs
from quarterdeck.engine.tasks.predecessors import unmerged_predecessors
from quarterdeck.engine.tasks.reports import report
from quarterdeck.repos.locks import exclusively
from quarterdeck.repos.refs import resolve
from quarterdeck.store.transaction import Tx


class MergeQueue:
    """Lands the tasks that wait to be merged, in the order of asking, and answers whoever asked."""

    def __init__(self, core: Core, merger: Merger, commands: TaskCommands, jobs: TaskJobs, archive: Archive) -> None:
        self._core = core
        self._store = core.store
        self._merger = merger
        self._commands = commands
        self._jobs = jobs
        self._archive = archive
        self._waiting: dict[str, list[asyncio.Future[KnownError | None]]] = {}

    async def merge(self, caller: Caller, context: TaskContext, commit: str | None, message: str | None = None) -> Task:
        """Returns once the task has landed, or raises. `commit` is the one that the person reviewed."""
        head = await resolve(context.root, f"refs/heads/{context.task.branch}") or context.task.head
        done: asyncio.Future[KnownError | None] = asyncio.get_running_loop().create_future()

        def ask(tx: Tx) -> None:
            current = context_of(tx, context.conversation)
            if current.task.phase == "merged":
                tx.then(lambda: done.set_result(None))
                return
            if message is not None:
                _set_message(current, message)
            self.enqueue(tx, caller, current, head, commit)
            tx.then(lambda: self._waiting.setdefault(context.conversation, []).append(done))

        await self._store.write(ask)
        if error := await done:
            raise error
        return await load_view(self._store, context.conversation)

    def enqueue(self, tx: Tx, caller: Caller, context: TaskContext, head: str | None, reviewed: str | None) -> None:
        if context.task.phase != "merging":
            _require_mergeable(tx, context, head)
            if reviewed and not (head or "").startswith(reviewed):
                raise KnownError("tasks.MOVED_ON", task=context.id)
            context.task.head = head
            context.task.returns = 0
            self._join(tx, context, by_rule=False)
        person_acted(tx, context.project.id, caller)
        release(tx, context.worker)
        context.worker.unread = False

    def ask_by_rule(self, tx: Tx, context: TaskContext) -> bool:
        """Joins the queue if the project merges by itself and this task has passed a check."""
        task = context.task
        passed = task.check is not None and task.check.passed and task.check.commit == task.head
        in_review = task.reviews or task.has_open_pull
        if not (context.project.rules.auto_merge and passed) or in_review or context.worker.held:
            return False
        if task.has_holding_finding:
            return False
        try:
            _require_mergeable(tx, context, task.head)
        except KnownError:
            return False
        self._join(tx, context, by_rule=True)
        return True

    def record_landing(self, tx: Tx, context: TaskContext, landing: Landing) -> None:
        """Also for a merge that was made on the forge."""
        task = context.task
        if accepted := [each.text.in_english() for each in task.findings or [] if each.holds]:
            context.note(tx, Phrase.of("findings.merged_despite"), "\n".join(accepted))
        transitions.landed(task, landing)
        task.landed_message = context.commit_message
        task.drafted_message = task.merge_message = None  # further work is another change
        context.worker.trouble = None
        context.worker.changed_at = tx.now
        context.note(tx, Phrase.of("tasks.merged", base=task.base, commit=landing.after[:10]))
        note_overlaps(tx, context)
        if task.unreported:
            report(tx, context)
        for other in contexts_in(tx, task.project, ["finished"]):
            if other.task.has_changes and (other.task.repository, other.task.base) == (task.repository, task.base):
                other.task.mark_stale()
            if task.number in other.task.built_on and other.worker.trouble is None:
                self.ask_by_rule(tx, other)
        tx.then(lambda: self._archive.tidy(context))
        tx.then(lambda: self._answer(context.conversation, None))

    def withdraw(self, tx: Tx, context: TaskContext) -> None:
        """Tells whoever waits for the merge that the task has left the queue."""
        tx.then(lambda: self._answer(context.conversation, KnownError("tasks.MERGE_WITHDRAWN", task=context.id)))

    def go_on(self, context: TaskContext) -> None:
        project = context.project.id
        repository = context.task.repository
        self._core.jobs.pump((self, project, repository), lambda: self._drain(project, repository), project=project)

    def _join(self, tx: Tx, context: TaskContext, *, by_rule: bool) -> None:
        transitions.merge_requested(context.task, tx.now, by_rule=by_rule)
        tx.then(lambda: self.go_on(context))

    def _answer(self, conversation: str, error: KnownError | None) -> None:
        for waiter in self._waiting.pop(conversation, []):
            if not waiter.done():
                waiter.set_result(error)

    async def _drain(self, project: str, repository: str) -> None:
        def first(tx: Tx) -> TaskContext | None:
            queued = [
                context for context in contexts_in(tx, project, ["merging"]) if context.task.repository == repository
            ]
            return min(queued, key=lambda context: context.task.merge_asked_at, default=None)

        def attempt(context: TaskContext) -> asyncio.Task[None]:
            return self._jobs.begin(context, lambda: self._attempt(context))

        while context := await self._store.read(first):
            await asyncio.wait([job := attempt(context)])
            if not job.cancelled():
                job.result()  # a store that cannot be written must not make this spin

    async def _attempt(self, context: TaskContext) -> None:
        result: Landing | WorkerCanFix | KnownError
        try:
            async with exclusively(landing_lock(context)):
                result = await self._merger.merge(context)
        except WorkerCanFix as refused:
            result = refused
        except Exception as error:
            result = known(error)
        failed_setup = isinstance(result, KnownError) and result.code.startswith("SETUP_")
        details = await self._commands.excerpt(context, "merge") if failed_setup else ""

        def record(tx: Tx, context: TaskContext) -> None:
            if isinstance(result, Landing):
                self.record_landing(tx, context, result)
            elif context.task.phase == "merging":
                error = record_refusal(tx, context, result, details)
                tx.then(lambda: self._answer(context.conversation, error))

        if fault := await self._jobs.conclude(context.conversation, record):
            self._answer(context.conversation, fault)


def _set_message(context: TaskContext, text: str) -> None:
    message = tidy_message(text)
    if not message:
        raise KnownError("merging.MESSAGE_EMPTY")
    if context.task.phase == "merging" and message != context.commit_message:
        raise KnownError("merging.MESSAGE_TOO_LATE", task=context.id)
    context.task.merge_message = message


def _require_mergeable(tx: Tx, context: TaskContext, head: str | None) -> None:
    facts = context.facts(tx)
    if head != context.task.head:  # somebody has committed to the branch since the check
        facts = replace(facts, has_changes=True)
    require("merge", facts)
    for earlier in unmerged_predecessors(tx, context):
        if earlier.task.phase != "merging":
            raise KnownError("tasks.MERGE_PREDECESSOR_FIRST", task=context.id, earlier=earlier.id)
