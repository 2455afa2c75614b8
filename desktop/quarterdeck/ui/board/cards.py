"""What a card says."""

from dataclasses import dataclass, replace

from quarterdeck.domain.conversations import Conversation
from quarterdeck.present.cards import card_facts, card_sentences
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


@dataclass(frozen=True)
class Card(Row):
    task: str = ""
    tone: str = "muted"  # of the reason
    compact: bool = False
    facts: tuple[Fact, ...] = ()
    sentences: tuple[Fact, ...] = ()

    def spoken(self) -> str:
        facts = [str(fact.text) for fact in (*self.facts, *self.sentences)]
        return ", ".join(filter(None, (self.task, super().spoken(), *facts)))

    def tooltip(self) -> str:
        facts = "  ".join(str(fact.text) for fact in self.facts)
        sentences = [str(fact.text) for fact in self.sentences]
        return "\n".join(filter(None, (self.title, self.detail, self.trailing, facts, *sentences)))


def mark_of(link: EngineLink, conversation: Conversation) -> Mark:
    """Nothing is said to be working while its engine is out of reach."""
    if conversation.mark == "working" and not link.online:
        return "idle"
    return _MARKS.get(conversation.mark, "idle")


def card_of(link: EngineLink, conversation: Conversation) -> Card:
    task = conversation.task
    done = conversation.lane == "done"
    record = task.model_dump() if task and not done else None
    facts = card_facts(record) if record else []
    if conversation.sandboxed and not done:
        facts.append(Fact(tr("sandbox.mark"), icon="shield"))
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
        facts=_in_words(facts),
        sentences=_in_words(card_sentences(record) if record else []),
    )


def _in_words(facts: list[Fact]) -> tuple[Fact, ...]:
    return tuple(replace(fact, text=str(fact.text), detail="") for fact in facts)
