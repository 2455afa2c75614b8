"""Verdicts and reviews, in words that say whose opinion each is. Tasks come as plain JSON."""

from quarterdeck.present.evidence import Fact, Record
from quarterdeck.present.plain_text import one_line
from quarterdeck.text.i18n import Tr


def _fact(speaker: str, opinion: Record) -> Fact:
    """An opinion is no evidence, so a yes is never green."""
    key = f"reviews.{speaker}_{'yes' if opinion['ready'] else 'no'}"
    text = Tr(key, agent=opinion.get("agent", ""), text=one_line(opinion["text"]))
    return Fact(text, "muted" if opinion["ready"] else "warning", "eye" if speaker == "reviewer" else "compass")


def verdict_fact(task: Record) -> Fact | None:
    return _fact("coordinator", task["verdict"]) if task.get("verdict") else None


def review_fact(task: Record) -> Fact | None:
    return _fact("reviewer", task["review"]) if task.get("review") else None


def comment_fact(review: Record, comment: Record) -> Fact:
    text = Tr("reviews.comment", agent=review["agent"], text=one_line(comment["text"]))
    return Fact(text, "accent" if review["ready"] else "warning", "message-square")


def open_opinions(task: Record) -> list[Fact]:
    """Those that bear on a decision that is still to be made."""
    if task["state"] != "finished":
        return []
    return [fact for fact in (verdict_fact(task), review_fact(task)) if fact]


def opinion_summary(task: Record) -> Fact | None:
    """Both in two words. One no outweighs a yes."""
    opinions = [task[name] for name in ("verdict", "review") if task.get(name)]
    if not opinions or task["state"] != "finished":
        return None
    if all(each["ready"] for each in opinions):
        return Fact(Tr("reviews.judged_ready"), "muted", "eye")
    return Fact(Tr("reviews.judged_not_ready"), "warning", "eye")
