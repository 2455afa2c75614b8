"""Finds the record of a turn."""

from quarterdeck.domain.checkpoints import Checkpoint
from quarterdeck.domain.errors import KnownError
from quarterdeck.store.tables.tasks import TaskRow


def checkpoint_of(task: TaskRow, turn: int) -> Checkpoint:
    recorded = {each.turn: each for each in task.checkpoints or []}
    if turn in recorded:
        return recorded[turn]
    if not recorded:
        raise KnownError("going_back.NO_TURNS", task=task.id)
    key = "going_back.TURN_NOT_RECORDED" if 1 <= turn <= task.turns else "going_back.NO_SUCH_TURN"
    raise KnownError(key, task=task.id, turn=turn, turns=", ".join(map(str, recorded)))
