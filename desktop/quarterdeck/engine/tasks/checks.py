"""Gathers a task's evidence after a turn: its changes, a trial merge and the project's check."""

from dataclasses import dataclass, field

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.fences import defused, fenced, from_engine
from quarterdeck.domain.tasks import Check, Evidence
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.core.faults import known
from quarterdeck.engine.core.turns.messages import last_answer
from quarterdeck.engine.tasks.archive import Archive
from quarterdeck.engine.tasks.context import TaskContext, cases_numbered, landed_heads
from quarterdeck.engine.tasks.merging import MergeQueue
from quarterdeck.engine.tasks.overlaps import PATHS_KEPT, note_overlaps, strayed
from quarterdeck.engine.tasks.reports import report
from quarterdeck.engine.tasks.send_back import send_back
from quarterdeck.engine.tasks.workshop import Workshop
from quarterdeck.repos.diffs import changed_paths, changes_between, touched_paths
from quarterdeck.repos.merges import fork_point, trial_merge
from quarterdeck.repos.refs import tree_of
from quarterdeck.repos.snapshots import working_tree
from quarterdeck.repos.wording import name_some, printable
from quarterdeck.repos.worktrees import submodules
from quarterdeck.store.transaction import Tx


@dataclass
class _Findings:
    base: str
    origin: str
    evidence: Evidence
    paths: list[str]
    settled: str
    check: Check | None = None
    excerpt: str = ""
    warnings: dict[str, Phrase | None] = field(default_factory=dict)


class Checks:
    def __init__(self, core: Core, workshop: Workshop, merges: MergeQueue, archive: Archive) -> None:
        self._store = core.store
        self._workshop = workshop
        self._merges = merges
        self._archive = archive

    def ask_for(self, tx: Tx, case: TaskContext) -> None:
        case.task.phase = "checking"
        tx.then(lambda: self.begin(case))

    def begin(self, case: TaskContext) -> None:
        self._workshop.begin(case, lambda: self._check(case.conversation))

    async def recheck_if_edited(self, case: TaskContext, *, by_worker: bool = False) -> None:
        def again(tx: Tx, case: TaskContext) -> None:
            if case.task.phase == "finished" or (by_worker and case.task.phase == "checking"):
                case.task.unreported, case.worker.trouble = by_worker, None
                self.ask_for(tx, case)

        if case.task.phase in ("finished", "checking") and await self._workshop.is_edited(case):
            await self._workshop.change(case.conversation, again)

    async def _check(self, conversation: str) -> None:
        case = await self._workshop.case(conversation)
        if case.task.phase != "checking":
            return
        began = case.task.turn_began
        found: _Findings | KnownError
        try:
            found = await self._gather(case)
        except Exception as error:
            found = known(error)
        failed_setup = isinstance(found, KnownError) and found.code.startswith("SETUP_")
        details = await self._workshop.excerpt(case, "setup") if failed_setup else ""

        def record(tx: Tx, case: TaskContext) -> None:
            if (case.task.phase, case.task.turn_began) != ("checking", began):
                return
            if isinstance(found, KnownError):
                _could_not_check(tx, case, found, details)
            else:
                self._record(tx, case, found)

        await self._workshop.conclude(conversation, record)

    async def _gather(self, case: TaskContext) -> _Findings:
        case = await self._workshop.prepare(case.conversation)
        task, root = case.task, case.root
        assert task.start is not None
        head = await (self._workshop.commit(case) if task.unreported else self._workshop.commit_edits(case))
        base, tip = await self._workshop.base_tip(case)
        origin = task.start if tip == task.start else await fork_point(root, tip, head, task.start)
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
            landed = await self._store.read(lambda tx: landed_heads(tx, case))
            evidence.conflicts = (await trial_merge(root, tip, head, landed)).conflicts
        paths = [printable(path) for change in changes for path in (change.path, change.old_path) if path]
        found = _Findings(base, origin, evidence, paths[:PATHS_KEPT], await tree_of(root, head))
        found.warnings = {"check_wrote": None, "inner": await _edits_in_submodules(case)}
        if task.unreported:
            found.warnings["strayed"] = await strayed(self._store, case, unchanged=not changes)
        if changes and (command := case.repository.check):
            await self._run_check(case, command, found)
        return found

    async def _run_check(self, case: TaskContext, command: str, found: _Findings) -> None:
        head, earlier = found.evidence.commit, case.task.check
        if case.task.unreported and earlier and earlier.passed and (earlier.commit, earlier.command) == (head, command):
            found.check = earlier  # the turn only answered a question
            return
        outcome = await self._workshop.run(case, command, case.folder, "check")
        timed_out = outcome.status is None
        found.check = Check(
            passed=outcome.passed, commit=head, command=command, seconds=round(outcome.seconds, 1), timed_out=timed_out
        )
        found.excerpt = "" if outcome.passed else await self._workshop.excerpt(case, "check")
        if (after := await working_tree(case.folder)) != found.settled:
            files = name_some(await changed_paths(case.folder, found.settled, after))
            found.settled, found.warnings["check_wrote"] = after, Phrase.of("tasks.check_wrote", files=files)

    def _record(self, tx: Tx, case: TaskContext, found: _Findings) -> None:
        task = case.task
        if task.landed and not found.evidence.files:  # a question put to a merged task leaves it merged
            task.phase = "merged"
            task.evidence = task.evidence and task.evidence.model_copy(update={"stale": False})
            if task.unreported:
                report(tx, case)
            tx.then(lambda: self._archive.tidy(case))
            return
        task.phase, task.base, task.head, task.origin = "finished", found.base, found.evidence.commit, found.origin
        task.evidence, task.check, task.paths, task.settled = found.evidence, found.check, found.paths, found.settled
        for subject, phrase in found.warnings.items():
            task.warn(subject, phrase)
        note_overlaps(tx, case)
        if found.check and not found.check.passed:
            _check_failed(tx, case, found.check, found.excerpt)
            return
        task.warn("returned", None)
        if task.unreported:
            _pass_on_review(tx, case)
            if not self._merges.ask_by_rule(tx, case):
                report(tx, case)


async def _edits_in_submodules(case: TaskContext) -> Phrase | None:
    """A commit here cannot hold them, so the diff would leave them out without a word."""
    inner = set((await submodules(case.folder)).values())
    edited = sorted(inner.intersection(await touched_paths(case.folder))) if inner else []
    return Phrase.of("tasks.submodules_edited", names=name_some(edited)) if edited else None


def _check_failed(tx: Tx, case: TaskContext, check: Check, excerpt: str) -> None:
    minutes = f"{case.project.rules.check_minutes:g}"
    key = "tasks.CHECK_TIMED_OUT" if check.timed_out else "tasks.CHECK_FAILED"
    what = f"did not finish within {minutes} minutes" if check.timed_out else "failed"
    message = from_engine(
        f"The project's check, `{check.command}`, {what} on your work. Find the cause and fix it. "
        "If the failure has nothing to do with your change, say so and change nothing.",
        fenced("check log", excerpt, 6500),
    )
    if not (case.task.unreported and send_back(tx, case, Phrase.of("tasks.returned_check"), message)):
        problem = Phrase.of(key, command=check.command, minutes=minutes)
        case.task.warn("returned", None)
        case.needs_person(tx, problem, excerpt)
        if case.task.unreported:
            report(tx, case, problem, excerpt)


def _could_not_check(tx: Tx, case: TaskContext, error: KnownError, details: str) -> None:
    case.task.phase = "working"
    if error.code == "CONFLICT_UNRESOLVED" and case.task.unreported:
        files = str(error.params["files"])
        message = from_engine(f"Conflict markers are still in: {defused(files)}. Resolve them by editing the files.")
        if send_back(tx, case, Phrase.of("tasks.returned_conflict", base=case.task.base, files=files), message):
            return
    case.needs_person(tx, Phrase.from_error(error), details)
    if case.task.unreported:
        report(tx, case, Phrase.from_error(error), details)


def _pass_on_review(tx: Tx, case: TaskContext) -> None:
    """A reviewer's findings are shown beside the work that they are about."""
    for reviewed in cases_numbered(tx, case.project.id, [case.task.reviews] if case.task.reviews else []):
        phrase = Phrase.of("tasks.reviewed_by", agent=case.worker.agent, task=case.id)
        reviewed.note(tx, phrase, last_answer(tx, case.worker)[:20_000])
