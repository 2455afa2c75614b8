"""What a card says."""

from collections.abc import Iterator
from dataclasses import dataclass

from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.tasks import Task
from quarterdeck.text.i18n import tr
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.shell.titles import title_of
from quarterdeck.ui.widgets import Mark, Row, clock_time, relative_time

_MARKS: dict[str, Mark] = {
    "asking": "needs_you",
    "review": "needs_you",
    "failed": "failed",
    "working": "working",
    "queued": "queued",
    "unread": "unread",
    "done": "done",
}


@dataclass(frozen=True)
class Fact:
    text: str
    tone: str = "muted"
    icon: str | None = None
    joined: bool = False  # sits close to the one before


@dataclass(frozen=True)
class Card(Row):
    task: str = ""
    tone: str = "muted"  # of the reason
    compact: bool = False
    facts: tuple[Fact, ...] = ()
    warnings: tuple[str, ...] = ()

    def spoken(self) -> str:
        return ", ".join(
            filter(None, (self.task, super().spoken(), *(fact.text for fact in self.facts), *self.warnings))
        )

    def tooltip(self) -> str:
        facts = "  ".join(fact.text for fact in self.facts)
        return "\n".join(filter(None, (self.title, self.detail, self.trailing, facts, *self.warnings)))


def mark_of(link: EngineLink, conversation: Conversation) -> Mark:
    """Nothing is said to be working while its engine is out of reach."""
    return "idle" if conversation.mark == "working" and not link.online else _MARKS[conversation.mark]


def card_of(link: EngineLink, conversation: Conversation) -> Card:
    task, done = conversation.task, conversation.lane == "done"
    facts = [*_evidence(task)] if task and not done else []
    if conversation.manual:
        facts.append(Fact(tr("board.manual"), icon="message-square"))
    if conversation.assignee != link.account:
        facts.append(Fact(conversation.assignee, icon="user"))
    mark = mark_of(link, conversation)
    if conversation.turn != "idle" and link.online:
        when = tr("board.active", when=relative_time(max(conversation.active_at, conversation.changed_at)))
    else:
        when = clock_time(conversation.changed_at or conversation.created_at)
    return Card(
        key=conversation.id,
        title=title_of(conversation),
        detail=tr("board.unknown") if mark == "idle" else str(conversation.reason or ""),
        trailing=when,
        mark=mark,
        bold=conversation.unread,
        task=task.id if task else "",
        tone={"asking": "warning", "failed": "failed"}.get(conversation.mark, "muted"),
        compact=done,
        facts=tuple(facts),
        warnings=tuple(map(str, task.warnings[:3])) if task and not done else (),
    )


def _evidence(task: Task) -> Iterator[Fact]:
    evidence = task.evidence
    if evidence and evidence.files:
        yield Fact(tr("board.files", count=evidence.files))
        yield Fact(f"+{evidence.added}", "success", joined=True)
        yield Fact(f"−{evidence.removed}", "failed", joined=True)
    if evidence and evidence.stale:
        yield Fact(tr("board.stale"), icon="clock")
    if check := task.check:
        tone = "muted" if evidence and evidence.stale else "success" if check.passed else "failed"
        text = tr("board.check_passed") if check.passed else tr("board.check_failed")
        yield Fact(text, tone, "circle-check" if check.passed else "circle-x")
    if evidence and evidence.conflicts:
        yield Fact(tr("board.conflicts", count=len(evidence.conflicts)), "failed", "git-merge")
    if pull := task.pull_request:
        yield Fact(tr(f"board.pull_{pull.state}", number=pull.number), icon="git-pull-request")
        if pull.checks != "none":
            yield Fact(
                tr(f"board.ci_{pull.checks}"), {"passed": "success", "failed": "failed"}.get(pull.checks, "muted")
            )
        if pull.review != "none":
            yield Fact(tr(f"board.{pull.review}"), "success" if pull.review == "approved" else "warning")
        if pull.comments:
            yield Fact(tr("board.comments", count=pull.comments))
