"""Verdicts and reviews, in words that say whose opinion each is. Tasks come as plain JSON."""

from quarterdeck.present.evidence import Fact, Record
from quarterdeck.present.plain_text import one_line
from quarterdeck.text.i18n import Tr

_ON_A_CARD = 120  # characters


def _fact(speaker: str, opinion: Record, limit: int | None = None) -> Fact:
    """An opinion is no evidence, so a yes is never green."""
    key = f"reviews.{speaker}_{'yes' if opinion['ready'] else 'no'}"
    said = one_line(opinion["text"])
    if limit and len(said) > limit:
        said = said[: limit - 1].rstrip() + "…"
    text = Tr(key, agent=opinion.get("agent", ""), text=said)
    return Fact(text, "muted" if opinion["ready"] else "warning", "eye" if speaker == "reviewer" else "compass")


def verdict_fact(task: Record) -> Fact | None:
    return _fact("coordinator", task["verdict"]) if task.get("verdict") else None


def review_fact(task: Record) -> Fact | None:
    return _fact("reviewer", task["review"]) if task.get("review") else None


def comment_fact(review: Record, comment: Record) -> Fact:
    text = Tr("reviews.comment", agent=review["agent"], text=one_line(comment["text"]))
    return Fact(text, "accent" if review["ready"] else "warning", "message-square")


def open_opinions(task: Record) -> list[Fact]:
    """For a card: the start of those that bear on a decision that is still to be made."""
    if task["state"] != "finished":
        return []
    opinions = {"coordinator": task.get("verdict"), "reviewer": task.get("review")}
    return [_fact(speaker, each, _ON_A_CARD) for speaker, each in opinions.items() if each]


def opinion_summary(task: Record) -> Fact | None:
    """Both in two words. One no outweighs a yes."""
    opinions = [task[name] for name in ("verdict", "review") if task.get(name)]
    if not opinions or task["state"] != "finished":
        return None
    if all(each["ready"] for each in opinions):
        return Fact(Tr("reviews.judged_ready"), "muted", "eye")
    return Fact(Tr("reviews.judged_not_ready"), "warning", "eye")
