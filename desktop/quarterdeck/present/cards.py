"""Which facts a task shows on its card, and which beside its next step. Tasks come as plain JSON."""

from quarterdeck.present import evidence
from quarterdeck.present.evidence import Fact, Record
from quarterdeck.text.i18n import Tr


def card_facts(task: Record) -> list[Fact]:
    """A card has little room, so it mentions the trial merge only when something is wrong."""
    facts = [
        *evidence.change_facts(task["evidence"]),
        evidence.stale_fact(task),
        evidence.check_fact(task) if task["step"] != "checking" else None,  # the card's reason says that already
        evidence.conflict_fact(task),
    ]
    if task["pull_request"]:
        facts += evidence.pull_facts(task["pull_request"])
    return [fact for fact in facts if fact]


def summary_facts(task: Record) -> list[Fact]:
    """What the person should know before taking the next step."""
    check = evidence.check_fact(task)
    if check is None and evidence.change_facts(task["evidence"]):
        check = evidence.unchecked_fact()
    facts = [check]
    if task["state"] != "merged":
        facts.append(evidence.merge_fact(task))
    if task["pull_request"]:
        facts.append(evidence.pull_fact(task["pull_request"]))
    if task["warnings"]:
        facts.append(Fact(Tr("evidence.warnings", count=len(task["warnings"])), "warning", "triangle-alert"))
    return [fact for fact in facts if fact]
