"""Where a conversation stands. One function decides, so the board, the sidebar and the command line agree."""

from collections.abc import Iterable

from pydantic import Field

from quarterdeck.domain.base import Model, Phrase
from quarterdeck.domain.conversations import Conversation, Lane, Mark
from quarterdeck.domain.tasks import Task

LANES: tuple[Lane, ...] = ("needs_you", "in_progress", "unread", "done")

_Placement = tuple[Lane, Mark, Phrase | None]


class Board(Model):
    needs_you: list[Conversation] = []
    in_progress: list[Conversation] = []
    unread: list[Conversation] = []
    done: list[Conversation] = []
    earlier: int = Field(default=0, exclude_if=lambda count: not count)  # done ones that are left out


def place(conversation: Conversation, paused: Phrase | None = None) -> Conversation:
    """`paused` is the project's reason, which its coordinator's card carries."""
    lane, mark, reason = _lane_of(conversation, paused if conversation.leads else None)
    hidden = conversation.archived or conversation.replaced_by is not None
    on_board = lane == "needs_you" if conversation.leads else not hidden
    task = conversation.task
    undecided = mark in ("review", "unread") and task is not None and _awaits_decision(task)
    return conversation.model_copy(
        update={"lane": lane, "mark": mark, "reason": reason, "on_board": on_board, "awaits_decision": undecided}
    )


def _lane_of(conversation: Conversation, paused: Phrase | None) -> _Placement:
    task = conversation.task
    if conversation.asking is not None:
        return "needs_you", "asking", Phrase.of("lanes.asking", title=conversation.asking)
    if task and conversation.trouble and conversation.trouble.reason.code == "CHECK_FAILED":
        # The card names the tests, not the command. Scripts know this code and its parameters.
        return "needs_you", "failed", Phrase(key="lanes.CHECK_FAILED", params=conversation.trouble.reason.params)
    if trouble := conversation.trouble:
        return "needs_you", "failed" if trouble.kind == "failed" else "asking", trouble.reason
    if paused:
        return "needs_you", "asking", paused
    if conversation.turn != "idle" and not (task and task.step == "preparing"):
        return "in_progress", "working", Phrase.of(f"lanes.{conversation.turn}")
    if task and task.step:
        mark: Mark = "queued" if task.step in ("queued", "awaiting_coordinator") else "working"
        return "in_progress", mark, task.waiting or Phrase.of(f"lanes.{task.step}")
    if task and task.reviewer:
        return "in_progress", "queued", Phrase.of("reviews.under_review", task=task.reviewer)
    if conversation.queued and not conversation.held:
        return "in_progress", "queued", Phrase.of("lanes.queued")
    if task and task.approval_ended and _awaits_decision(task):  # the person believes it to be settled
        return "needs_you", "review", _outcome(task)
    if conversation.unread:
        return "unread", "unread", _outcome(task)
    if task and _awaits_decision(task):
        return "needs_you", "review", _outcome(task)
    return "done", "done", _outcome(task)


def _awaits_decision(task: Task) -> bool:
    return task.state == "finished" and (task.has_changes or task.has_holding_finding)


def _outcome(task: Task | None) -> Phrase | None:
    if task is None:
        return None
    if task.state == "cancelled" and any(warning.key == "tasks.reverted" for warning in task.warnings):
        return Phrase.of("lanes.reverted")
    if task.state != "finished":
        return Phrase.of(f"lanes.{task.state}")
    if not _awaits_decision(task) and task.reviews:
        return Phrase.of("reviews.finished", task=task.reviews)
    if not _awaits_decision(task):
        return Phrase.of("lanes.no_changes")
    if task.check and not task.check.passed:
        return Phrase.of("lanes.check_failed")
    if task.approval_ended:
        return task.approval_ended
    if task.is_judged_not_ready:
        return Phrase.of("reviews.not_ready")
    if task.has_holding_finding:
        return Phrase.of("findings.needs_a_look")
    return Phrase.of("lanes.conflicts" if task.evidence and task.evidence.conflicts else "lanes.ready")


def queue_rank(conversation: Conversation) -> int | None:
    return conversation.task.queue_rank if conversation.task else None


def board_of(conversations: Iterable[Conversation], assignee: str | None = None) -> Board:
    """Blocked cards come before those that wait for review. Running ones keep their order, above the queue."""
    cards = [each for each in conversations if each.on_board and assignee in (None, each.assignee)]
    lanes = {lane: [card for card in cards if card.lane == lane] for lane in LANES}
    lanes["needs_you"] += [card for card in cards if card.lane not in LANES]  # a later engine's lane hides no card
    return Board(
        needs_you=sorted(lanes["needs_you"], key=lambda card: (card.mark == "review", card.created_at)),
        in_progress=sorted(lanes["in_progress"], key=lambda card: (queue_rank(card) or 0, card.created_at)),
        unread=sorted(lanes["unread"], key=lambda card: -card.changed_at),
        done=sorted(lanes["done"], key=lambda card: -card.changed_at),
    )
