"""Gathers a task's evidence after a turn: its changes, a trial merge and the project's check."""

from collections.abc import Callable
from dataclasses import dataclass, field

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.fences import defused, fenced, from_engine
from quarterdeck.domain.findings import Finding
from quarterdeck.domain.tasks import Check, Evidence
from quarterdeck.engine.check_folders.service import CheckFolders
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.core.faults import known
from quarterdeck.engine.evidence.comparison.verdict import COMPARED, Compared, Comparison
from quarterdeck.engine.evidence.detectors import DETECTED, detect
from quarterdeck.engine.evidence.left_out import KINDS, left_out
from quarterdeck.engine.evidence.overlaps import PATHS_KEPT, note_overlaps
from quarterdeck.engine.tasks import transitions
from quarterdeck.engine.tasks.archive import Archive
from quarterdeck.engine.tasks.commands import TaskCommands
from quarterdeck.engine.tasks.context import TaskContext, change_task, has_queued_message, load_context
from quarterdeck.engine.tasks.jobs import TaskJobs
from quarterdeck.engine.tasks.predecessors import changes_before, outdated_successors
from quarterdeck.engine.tasks.reports import report
from quarterdeck.engine.tasks.send_back import send_back
from quarterdeck.engine.tasks.worktrees import TaskWorktrees
from quarterdeck.repos.diffs import changes_between
from quarterdeck.repos.merges import trial_landing
from quarterdeck.repos.refs import tree_of
from quarterdeck.repos.wording import name_some, printable
from quarterdeck.store.transaction import Tx

_EDITED_TESTS_KEPT = 1000


@dataclass
class Gathered:
    """All that one check found, before any of it is stored."""

    base: str
    origin: str
    evidence: Evidence
    paths: list[str]
    settled: str
    compared: Compared = field(default_factory=Compared)
    detected: list[Finding] = field(default_factory=list)
    warnings: dict[str, Phrase | None] = field(default_factory=dict)


class Checks:
    """Checks a task's work and records the result. It is reported, unless `takes_over` has more to do first."""

    def __init__(
        self,
        core: Core,
        worktrees: TaskWorktrees,
        commands: TaskCommands,
        folders: CheckFolders,
        jobs: TaskJobs,
        archive: Archive,
        takes_over: Callable[[Tx, TaskContext], bool],
    ) -> None:
        self._store = core.store
        self._worktrees = worktrees
        self._commands = commands
        self._folders = folders
        self._jobs = jobs
        self._archive = archive
        self._takes_over = takes_over

    def ask_for(self, tx: Tx, context: TaskContext) -> None:
        transitions.check_requested(context.task)
        tx.then(lambda: self.begin(context))

    def begin(self, context: TaskContext) -> None:
        self._jobs.begin(context, lambda: self._check(context.conversation))

    def update_successors(self, tx: Tx, context: TaskContext) -> None:
        """Has the tasks that build on this one take in its present work, and checks them again."""
        for successor in outdated_successors(tx, context):
            successor.task.unreported = True  # so that a conflict or a failure goes to its worker
            successor.task.update_approval(follows=True)
            successor.worker.trouble = None
            self.ask_for(tx, successor)

    async def recheck_if_edited(self, context: TaskContext, *, by_worker: bool = False) -> None:
        def again(tx: Tx, context: TaskContext) -> None:
            if context.task.phase == "finished" or (by_worker and context.task.phase == "checking"):
                context.task.unreported = by_worker
                context.worker.trouble = None
                self.ask_for(tx, context)

        if context.task.phase in ("finished", "checking") and await self._worktrees.is_edited(context):
            await change_task(self._store, context.conversation, again)

    async def _check(self, conversation: str) -> None:
        context = await load_context(self._store, conversation)
        if context.task.phase != "checking":
            return
        began = context.task.turn_began
        found: Gathered | KnownError
        try:
            found = await self._gather(context)
        except Exception as error:
            found = known(error)
        failed_setup = isinstance(found, KnownError) and found.code.startswith("SETUP_")
        details = await self._commands.excerpt(context, "setup") if failed_setup else ""

        def record(tx: Tx, context: TaskContext) -> None:
            if (context.task.phase, context.task.turn_began) != ("checking", began):
                return
            if isinstance(found, KnownError):
                _could_not_check(tx, context, found, details)
            else:
                self._record(tx, context, found)

        await self._jobs.conclude(conversation, record)

    async def _has_message(self, context: TaskContext) -> bool:
        return await self._store.read(lambda tx: has_queued_message(tx, context.conversation))

    async def _gather(self, context: TaskContext) -> Gathered:
        context = await self._worktrees.prepare(context.conversation)
        root = context.root
        if context.task.take_in and context.task.unreported and not await self._has_message(context):
            await self._worktrees.take_in_base(context)  # no turn is coming that would
        await self._worktrees.follow_predecessors(context)
        candidate = await self._worktrees.take_candidate(context.conversation)
        origin = candidate.start
        head = candidate.head
        base, tip = await self._worktrees.base_tip(context)
        changes = await changes_between(root, origin, head)
        lines = [change.lines for change in changes if change.lines]
        evidence = Evidence(
            commit=head,
            base_commit=tip,
            files=len(changes),
            added=sum(added for added, _ in lines),
            removed=sum(removed for _, removed in lines),
        )
        if changes and tip != origin:
            earlier = await self._store.read(lambda tx: changes_before(tx, context))
            evidence.conflicts = (await trial_landing(root, tip, [*earlier, candidate])).conflicts
        paths = [printable(path) for change in changes for path in (change.path, change.old_path) if path]
        found = Gathered(base, origin, evidence, paths[:PATHS_KEPT], await tree_of(root, head))
        found.warnings = {"check_wrote": None, "inner": None}
        if changes:
            found.compared = await Comparison(self._folders, context, origin, head).make()
            evidence.tests_edited = len(found.compared.edited_tests)
        if written := found.compared.check_wrote:
            found.warnings["check_wrote"] = Phrase.of("tasks.check_wrote", files=name_some(written))
        found.detected = await detect(self._store, context, origin, head, changes)
        found.detected += await left_out(context, candidate)
        return found

    def _record(self, tx: Tx, context: TaskContext, found: Gathered) -> None:
        task = context.task
        check = found.compared.check
        had_failed = task.check is not None and not task.check.passed
        outdated = ["clash"] if task.evidence is None or task.evidence.commit != found.evidence.commit else []
        task.set_findings([*DETECTED, *KINDS, *COMPARED, *outdated], [*found.detected, *found.compared.findings])
        if task.landed and not found.evidence.files:
            transitions.found_nothing_new(task)
            if task.unreported:
                report(tx, context)
            tx.then(lambda: self._archive.tidy(context))
            return
        transitions.check_recorded(task, found.evidence, check)
        task.edited_tests = found.compared.edited_tests[:_EDITED_TESTS_KEPT]
        task.unpaired_since = tx.now if check and check.passed else None
        task.base = found.base
        task.origin = found.origin
        task.paths = found.paths
        task.settled = found.settled
        for subject, phrase in found.warnings.items():
            task.warn(subject, phrase)
        note_overlaps(tx, context)
        self.update_successors(tx, context)
        if check and not check.passed:
            _check_failed(tx, context, check, found.compared.explanation)
            return
        if check and had_failed:
            context.note(tx, Phrase.of("findings.check_mended"))
        task.warn("returned", None)
        if task.unreported and not self._takes_over(tx, context):
            report(tx, context)


def _check_failed(tx: Tx, context: TaskContext, check: Check, explanation: str) -> None:
    task = context.task
    if check.fails_as_base and not check.timed_out:  # no worker is paid to mend that
        task.warn("returned", None)
        context.note(tx, Phrase.of("findings.base_check_failing"), explanation)
        if task.unreported:
            report(tx, context)
        return
    minutes = f"{context.project.rules.check_minutes:g}"
    key = "tasks.CHECK_TIMED_OUT" if check.timed_out else "tasks.CHECK_FAILED"
    what = f"did not finish within {minutes} minutes" if check.timed_out else "failed"
    message = from_engine(
        f"The project's check, `{check.command}`, {what} on your work. Find the cause and fix it. "
        "Never skip, loosen or remove a test to make it pass: the base's tests are run on your code too. "
        "If the failure has nothing to do with your change, say so and change nothing.",
        fenced("failed tests" if check.tests and check.tests.failed else "check log", explanation, 6500),
    )
    returned = Phrase.of("tasks.returned_check")
    asked = Phrase.of("chat.about_check")
    if task.unreported and not check.fails_as_base and send_back(tx, context, returned, message, subject=asked):
        context.note(tx, returned, explanation)
        return
    problem = Phrase.of(key, command=check.command, minutes=minutes)
    task.warn("returned", None)
    context.needs_person(tx, problem, explanation)
    if task.unreported:
        report(tx, context, problem, explanation)


def _could_not_check(tx: Tx, context: TaskContext, error: KnownError, details: str) -> None:
    transitions.check_abandoned(context.task)
    if error.code == "CONFLICT_UNRESOLVED" and context.task.unreported:
        files = str(error.params["files"])
        message = from_engine(f"Conflict markers are still in: {defused(files)}. Resolve them by editing the files.")
        if send_back(tx, context, Phrase.of("tasks.returned_conflict", base=context.task.base, files=files), message):
            return
    context.needs_person(tx, Phrase.from_error(error), details)
    if context.task.unreported:
        report(tx, context, Phrase.from_error(error), details)
