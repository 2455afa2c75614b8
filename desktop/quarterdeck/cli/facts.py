"""How a terminal shows the facts about a task."""

from collections.abc import Iterable

from quarterdeck.present.evidence import Fact, Tone

TONE_STYLES: dict[Tone, str] = {
    "muted": "muted",
    "accent": "accent",
    "success": "good",
    "warning": "waiting",
    "failed": "failed",
}


def in_a_line(facts: Iterable[Fact]) -> str:
    """With a plain minus, which every terminal has and `grep` finds."""
    return " ".join(str(fact.text) for fact in facts).replace("−", "-")
