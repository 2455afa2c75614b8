"""What a task's work was at the end of each turn, and each time that the person went back."""

from quarterdeck.domain.base import Model, Phrase


class Work(Model):
    """A candidate, with what the task needs in order to return to it."""

    start: str
    head: str
    built_from: dict[str, str] | None = None
    message: str | None = None  # the commit message that the worker had drafted


class Checkpoint(Work):
    """The candidate of one turn. It stays private: no later candidate descends from the engine's part of it."""

    turn: int  # counted from 1
    began: Work | None = None  # the candidate that the turn found


class Reversal(Model):
    """A rewind or a discard, which can be undone until the next turn."""

    what: Phrase
    before: Work
    after: Work
