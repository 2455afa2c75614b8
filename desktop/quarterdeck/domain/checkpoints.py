"""What a task's work was at the end of each turn."""

from quarterdeck.domain.base import Model


class Checkpoint(Model):
    """The candidate of one turn. It stays private: no later candidate descends from the engine's part of it."""

    turn: int  # counted from 1
    start: str
    head: str
