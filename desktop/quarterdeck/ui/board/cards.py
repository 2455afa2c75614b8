"""What a card says."""

from dataclasses import dataclass, replace

from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.lanes import queue_rank
from quarterdeck.present.cards import card_facts, card_footnotes, card_reason, card_sentences
from quarterdeck.present.evidence import Fact
from quarterdeck.present.titles import title_of
from quarterdeck.text.i18n import tr
from quarterdeck.ui.link import EngineLink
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
_TONES = {"asking": "warning", "failed": "failed"}


@dataclass(frozen=True)
class Card(Row):
    """From the top: the title, the reason (`detail`), the evidence, and the footnotes beside the time (`trailing`)."""

    task: str = ""
    tone: str = "muted"  # of the reason
    compact: bool = False
    facts: tuple[Fact, ...] = ()
    sentences: tuple[Fact, ...] = ()
    footnote: str = ""
    sandboxed: bool = False
    queued: bool = False  # it can be moved in the queue
    picked: bool = False  # it is in the board's selection

    def _notes(self) -> list[str]:
        facts = "  ".join(str(fact.text) for fact in self.facts)
        sentences = [str(fact.text) for fact in self.sentences]
        return [facts, *sentences, self.footnote, tr("sandbox.mark") if self.sandboxed else ""]

    def spoken(self) -> str:
        picked = tr("selection.picked") if self.picked else ""
        return ", ".join(filter(None, (picked, self.task, super().spoken(), *self._notes())))

    def tooltip(self) -> str:
        hint = tr("queue.hint") if self.queued else ""
        return "\n".join(filter(None, (self.title, self.detail, *self._notes(), self.trailing, hint)))


def mark_of(link: EngineLink, conversation: Conversation) -> Mark:
    """Nothing is said to be working while its engine is out of reach."""
    if conversation.mark == "working" and not link.online:
        return "idle"
    return _MARKS.get(conversation.mark, "idle")


def card_of(link: EngineLink, conversation: Conversation) -> Card:
    task = conversation.task
    done = conversation.lane == "done"
    record = task.model_dump() if task and not done else None
    spending = conversation.model_dump(include={"model", "cost", "cost_is_partial"})
    footnotes = [] if done else card_footnotes(record or spending)
    if conversation.manual:
        footnotes.insert(0, tr("board.manual"))
    if conversation.assignee != link.account:
        footnotes.insert(0, conversation.assignee)
    mark = mark_of(link, conversation)
    queued = queue_rank(conversation) is not None
    if conversation.turn != "idle" and link.online:
        when = tr("board.active", when=relative_time(max(conversation.active_at, conversation.changed_at)))
    else:
        when = "" if queued else clock_time(conversation.changed_at or conversation.created_at)
    return Card(
        key=conversation.id,
        title=title_of(conversation),
        detail=tr("board.unknown") if mark == "idle" else card_reason(conversation),
        trailing=when,
        mark=mark,
        bold=conversation.unread,
        task=task.id if task else "",
        tone=_TONES.get(conversation.mark, "text" if conversation.awaits_decision else "muted"),
        compact=done,
        facts=_in_words(card_facts(record) if record else []),
        sentences=_in_words(card_sentences(record) if record else []),
        footnote=" · ".join(footnotes),
        sandboxed=conversation.sandboxed and not done,
        queued=queued,
    )


def _in_words(facts: list[Fact]) -> tuple[Fact, ...]:
    return tuple(replace(fact, text=str(fact.text), detail="") for fact in facts)
