"""Which facts a task shows on its card, and which beside its next step. Tasks come as plain JSON.

A card answers three questions, from the top: what it is (the title), what to do next (the reason), and whether to
trust it (short facts, then whole sentences). Its size, model and cost are a footnote, without colour.
"""

from typing import TYPE_CHECKING

from quarterdeck.present import evidence
from quarterdeck.present.evidence import Fact, Record
from quarterdeck.present.findings import finding_fact, findings_count, warning_facts
from quarterdeck.present.plain_text import one_line
from quarterdeck.present.verdicts import open_opinions, opinion_summary
from quarterdeck.text.amounts import cost_text
from quarterdeck.text.i18n import Tr

if TYPE_CHECKING:
    from quarterdeck.domain.conversations import Conversation

_SENTENCES_ON_A_CARD = 3


def card_facts(task: Record) -> list[Fact]:
    """A few words each, the check first. A card mentions the trial merge only when something is wrong."""
    checking = task["step"] == "checking"  # the card's reason says that already
    facts = [
        None if checking else evidence.check_fact(task),
        evidence.exit_code_fact(task),
        evidence.approval_fact(task) if task["state"] != "finished" else None,  # else that is the card's reason
        None if task.get("findings") else evidence.edited_tests_fact(task),  # they say more, and need the room
        None if task["state"] == "working" else evidence.stale_fact(task),
        None if task.get("findings") else evidence.conflict_fact(task),  # an older engine sends no findings
    ]
    if task["pull_request"]:
        facts += evidence.pull_facts(task["pull_request"])
    return [fact for fact in facts if fact]


def card_sentences(task: Record) -> list[Fact]:
    """The most pressing first, and then how many are left out."""
    findings = task.get("findings", [])
    if task.get("approved"):  # its conflicts and overlaps are now the engine's business
        sentences = [finding_fact(task, each) for each in findings if each["holds"]]
    else:
        against = [each for each in open_opinions(task) if each.tone == "warning"]
        in_favour = [each for each in open_opinions(task) if each.tone != "warning"]
        sentences = [*against, *(finding_fact(task, each) for each in findings), *in_favour, *warning_facts(task)]
    if len(sentences) <= _SENTENCES_ON_A_CARD:
        return sentences
    shown = sentences[: _SENTENCES_ON_A_CARD - 1]
    return [*shown, Fact(Tr("findings.more", count=len(sentences) - len(shown)), icon="ellipsis")]


def card_footnotes(card: Record) -> list[str]:
    """Of a task or a conversation. A cost that the agent never reported is left out, not shown as nothing."""
    size = " ".join(str(fact.text) for fact in evidence.change_facts(card.get("evidence")))
    cost = None if card.get("cost") is None else cost_text(card["cost"], card["cost_is_partial"])
    return [one_line(note) for note in (size, cost, card.get("model")) if note]


def card_reason(conversation: "Conversation") -> str:
    """While an agent works undisturbed, what it is doing says more than "Working"."""
    is_working = conversation.reason is not None and conversation.reason.key == "lanes.running"
    return one_line(str((is_working and conversation.activity) or conversation.reason or ""))


def summary_facts(task: Record) -> list[Fact]:
    """What the person should know before taking the next step."""
    check = evidence.check_fact(task)
    if check is None and evidence.change_facts(task["evidence"]):
        check = evidence.unchecked_fact()
    facts = [check, findings_count(task)]
    if (opinion := opinion_summary(task)) and opinion.tone != "warning":  # a no is the task's reason already
        facts.append(opinion)
    if task["state"] != "merged":
        facts.append(evidence.merge_fact(task))
    if task["pull_request"]:
        facts.append(evidence.pull_fact(task["pull_request"]))
    if warnings := warning_facts(task):
        facts.append(Fact(Tr("evidence.warnings", count=len(warnings)), "warning", "triangle-alert"))
    return [fact for fact in facts if fact]
