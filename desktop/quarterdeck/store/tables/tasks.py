"""Tasks."""

from collections.abc import Collection, Iterable

from sqlalchemy import Index
from sqlmodel import Field

from quarterdeck.domain.approvals import Approval
from quarterdeck.domain.base import Phrase
from quarterdeck.domain.checked_tests import EditedTest
from quarterdeck.domain.checkpoints import Checkpoint, Reversal
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.diffs import LineComment
from quarterdeck.domain.finding_kinds import conflict_finding
from quarterdeck.domain.findings import Finding, in_order
from quarterdeck.domain.task_states import Phase, TaskFacts, actions_of, next_action_of, state_of
from quarterdeck.domain.tasks import BLOCKED, Blocked, Check, Evidence, Landing, PullRequest, Task, shows_changes
from quarterdeck.domain.verdicts import Review, ReviewRequest, Verdict
from quarterdeck.store.columns import Row, belongs_to, record, word


class TaskRow(Row, table=True):
    """A task: its phase, worktree, evidence and merge."""

    __tablename__ = "tasks"
    __table_args__ = (
        Index("tasks_by_number", "project", "number", unique=True),
        Index("tasks_by_key", "project", "key", unique=True),
        Index("tasks_by_phase", "project", "phase"),
    )

    conversation: str = belongs_to("conversations", primary_key=True, index=False)
    project: str = belongs_to("projects", index=False)
    number: int
    key: str | None = None
    brief: str = ""
    after: list[int] = record(list[int], list)
    reviews: int | None = None  # the task whose changes this one is to judge
    phase: Phase = word("queued")

    waiting: Phrase | None = record(Phrase)
    rank: int | None = None  # its place in the queue, once the person has reordered that
    urged: bool = False  # the person resumed it, so no pause holds it back
    counted: bool = False  # towards an earlier pause for unreviewed results
    turn_began: float = 0
    question: int | None = None  # the result that carries its unanswered question
    question_text: str = ""
    unreported: bool = False  # a turn has ended, and the coordinator has yet to hear how
    returns: int = 0  # times that the engine sent it back since anyone else spoke to it

    repository: str
    base: str = ""
    branch: str
    start: str | None = None  # where its own work begins
    built_on: list[int] = record(list[int], list)  # tasks whose unmerged commits `start` held
    worktree: str | None = None  # while the folder is there
    set_up: bool = False
    port: int | None = None  # the first of its range
    take_in: str | None = None  # a commit to merge into the worktree before the next turn
    saved: str | None = None  # the snapshot to restore when the worktree is made again

    head: str | None = None
    origin: str | None = None  # what `head` is compared with
    turns: int = Field(default=0, sa_column_kwargs={"server_default": "0"})  # how many have begun
    checkpoints: list[Checkpoint] | None = record(list[Checkpoint])
    reversals: list[Reversal] | None = record(list[Reversal])  # since its last turn began, the latest last
    built_from: dict[str, str] | None = record(dict[str, str])  # each predecessor's head, as `start` holds it
    settled: str | None = None  # the worktree's tree after the last check; any difference is somebody's edit
    paths: list[str] = record(list[str], list)
    evidence: Evidence | None = record(Evidence)
    check: Check | None = record(Check)
    warnings: dict[str, Phrase] = record(dict[str, Phrase], dict)  # by subject, so that each can be withdrawn
    findings: list[Finding] | None = record(list[Finding])  # all but `conflict`, which follows from `evidence`
    edited_tests: list[EditedTest] | None = record(list[EditedTest])
    unpaired_since: float | None = None  # it has yet to be checked together with the other finished tasks
    viewed: dict[str, str] = record(dict[str, str], dict)  # path to the blob that was viewed
    reviewed: str | None = None
    sent_comments: list[LineComment] | None = record(list[LineComment])  # those of the last review that had any
    preview_url: str | None = None

    read_by_coordinator: str | None = None  # the last commit that it was told of, or read
    verdict: Verdict | None = record(Verdict)
    review: Review | None = record(Review)
    review_request: ReviewRequest | None = record(ReviewRequest)
    reviews_from: str | None = None  # where the change that it reviews begins; `start` is its end
    reviews_by_rule: bool = Field(default=False, sa_column_kwargs={"server_default": "0"})

    drafted_message: str | None = None  # the commit message that its worker handed in
    merge_message: str | None = None  # the person's own, which wins
    landed_message: str | None = None  # kept for a revert
    merge_asked_at: float = 0
    merge_by_rule: bool = False
    merge_anyway: bool = Field(default=False, sa_column_kwargs={"server_default": "0"})
    approval: Approval | None = record(Approval)
    landing: Landing | None = record(Landing)  # written before the base moves, so that a crash can be sorted out
    landed: Landing | None = record(Landing)
    pull_request: PullRequest | None = record(PullRequest)

    @property
    def id(self) -> str:
        return f"T{self.number}"

    @property
    def queue_rank(self) -> int | None:
        """Only among tasks that have not begun. Reviews and follow-ups go before all of them."""
        return (self.rank or self.number) if self.phase == "queued" and not self.reviews else None

    @property
    def has_changes(self) -> bool:
        return shows_changes(self.evidence)

    @property
    def has_open_pull(self) -> bool:
        return self.pull_request is not None and self.pull_request.is_open

    @property
    def all_findings(self) -> list[Finding]:
        found = list(self.findings or [])
        if self.evidence and self.evidence.conflicts:
            found.append(conflict_finding(self.evidence.conflicts, self.base, self.evidence.commit))
        return found

    @property
    def has_holding_finding(self) -> bool:
        return any(finding.holds for finding in self.findings or [])

    @property
    def current_verdict(self) -> Verdict | None:
        return self.verdict if self.verdict and self.verdict.commit == self.head else None

    @property
    def current_review(self) -> Review | None:
        return self.review if self.review and self.review.commit == self.head else None

    @property
    def reviewer(self) -> str | None:
        return self.review_request.task if self.review_request and self.review_request.is_open else None

    def set_findings(self, kinds: Collection[str], findings: Iterable[Finding]) -> None:
        """Replaces the findings of these kinds, so a detector that finds nothing withdraws what it found before."""
        others = [finding for finding in self.findings or [] if finding.kind not in kinds]
        self.findings = in_order([*others, *findings])

    def mark_stale(self, stale: bool = True) -> None:
        if self.evidence:
            self.evidence = self.evidence.model_copy(update={"stale": stale, "tried_on": None})

    def commit_message(self, title: str) -> str:
        return self.merge_message or self.drafted_message or title

    def update_approval(self, **fields: object) -> None:
        if self.approval:
            self.approval = self.approval.model_copy(update=fields)

    def forget_worktree(self) -> None:
        self.worktree = None
        self.set_up = False
        self.port = None

    def warn(self, subject: str, phrase: Phrase | None) -> None:
        others = {name: each for name, each in self.warnings.items() if name != subject}
        self.warnings = self.warnings | {subject: phrase} if phrase else others

    def view(self, worker: Conversation) -> Task:
        """`worker` has everything but its task and its place on the board."""
        facts = self.facts(worker)
        state, step = state_of(facts)
        findings = self.all_findings
        waiting = self.approval.waiting if self.approval and state == "finished" else self.waiting
        return Task(
            id=self.id,
            project=self.project,
            conversation=self.conversation,
            title=worker.title,
            state=state,
            step=step,
            repository=self.repository,
            branch=self.branch,
            worktree=self.worktree,
            after=[f"T{number}" for number in self.after],
            waiting=waiting if step == "queued" else None,
            warnings=[*(finding.text for finding in findings), *self.warnings.values()],
            findings=findings,
            verdict=self.current_verdict,
            review=self.current_review,
            reviewer=self.reviewer,
            reviews=f"T{self.reviews}" if self.reviews else None,
            sandboxed=worker.sandboxed,
            blocked=Blocked.from_phrase(self.warnings[BLOCKED]) if BLOCKED in self.warnings else None,
            evidence=self.evidence,
            check=self.check,
            pull_request=self.pull_request,
            merge_commit=self.landed.after if self.landed and self.phase == "merged" else None,
            commit_message=self.commit_message(worker.title) if self.has_changes and self.phase != "merged" else None,
            approved=self.approval is not None,
            place_in_line=self.approval.place if self.approval else None,
            approval_ended=self.warnings.get("approval"),
            reviewed_commit=self.reviewed,
            queue_rank=self.queue_rank if state == "queued" else None,
            model=worker.model,
            effort=worker.effort,
            cost=worker.cost,
            cost_is_partial=worker.cost_is_partial,
            preview_url=self.preview_url,
            turns=[each.turn for each in self.checkpoints or []],
            undoes=self.reversals[-1].what if self.reversals else None,
            actions=actions_of(facts),
            next_action=next_action_of(facts),
        )

    def facts(self, worker: Conversation) -> TaskFacts:
        return TaskFacts(
            id=self.id,
            phase=self.phase,
            turn=worker.turn,
            trouble=worker.trouble,
            asks_person=worker.asking is not None,
            has_queued_message=bool(worker.queued),
            held=worker.held,
            archived=worker.archived,
            has_checkpoints=bool(self.checkpoints),
            has_reversals=bool(self.reversals),
            has_branch=self.head is not None,
            has_worktree=self.worktree is not None,
            set_up=self.set_up,
            has_changes=self.has_changes,
            check_failed=self.check is not None and not self.check.passed,
            has_findings=bool(self.all_findings),
            has_holding_finding=self.has_holding_finding,
            has_review=self.current_review is not None,
            approved=self.approval is not None,
            in_batch=self.approval is not None and self.approval.in_batch,
            is_landing=self.landing is not None,
            has_open_pull=self.has_open_pull,
        )


class TaskCountRow(Row, table=True):
    """The last number given out, so that a deleted task's is never used again."""

    __tablename__ = "task_counts"

    project: str = belongs_to("projects", primary_key=True, index=False)
    last: int = 0
