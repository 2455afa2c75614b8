"""Tells the engine's services what happened in a transaction. Clients never hear these, and they are not logged.

They are read off the rows that changed, so no writer can forget one. A listener hears each once per commit.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import inspect

from quarterdeck.domain.conversations import Kind
from quarterdeck.store.tables.conversations import ConversationRow, MessageRow, RequestRow
from quarterdeck.store.tables.tasks import TaskRow


@dataclass(frozen=True)
class Announcement:
    """Something that happened to a conversation or to its task."""

    conversation: str
    project: str
    kind: Kind
    precedes_result: bool  # its task is on the way to its first result, and reviews no other

    @property
    def may_affect_landing(self) -> bool:
        """False for most of what a busy project announces, which spares a listener its look at the store."""
        return self.kind == "worker" and not self.precedes_result


class ConversationCreated(Announcement):
    """It is new, and may have come with a transcript."""


class ConversationHeld(Announcement):
    """It was stopped, and starts no turn until the person goes on."""


class ConversationReleased(Announcement):
    """A hold or a trouble was lifted, or it came back from the archive."""


class ConversationArchived(Announcement):
    """It was moved to the archive."""


class TroubleRaised(Announcement):
    """It failed, stalled, was interrupted or reached a usage limit."""


class UsageLimitReached(Announcement):
    """Its turn ended at the provider's usage limit."""


class MessageQueued(Announcement):
    """A message waits for its turn."""


class MessageWithdrawn(Announcement):
    """A waiting message was taken back, dropped or moved elsewhere."""


class TurnProgressed(Announcement):
    """The agent wrote something during its turn. Announced now and then, not for each update."""


class TurnEnded(Announcement):
    """Its turn is over, whatever the outcome."""


class LateOutput(Announcement):
    """The agent wrote something outside any turn."""


class RequestOpened(Announcement):
    """The person is asked something."""


class RequestClosed(Announcement):
    """A request was answered or expired."""


class TaskMoved(Announcement):
    """The task is new, or in another phase."""


class TaskReprioritized(Announcement):
    """What the task waits for in the queue has changed."""


class EvidenceRecorded(Announcement):
    """The task's commit, evidence, check or findings have changed."""


class PullRequestChanged(Announcement):
    """The task's pull request was opened, or the forge said something new about it."""


Found = Iterator[type[Announcement]]


def read_off(row: object, *, deleted: bool) -> list[tuple[type[Announcement], str]]:
    """What a row that is about to be flushed announces, each with the id of its conversation."""
    if isinstance(row, MessageRow):
        return [(each, row.conversation) for each in _of_message(row, deleted)]
    if deleted:
        return []
    if isinstance(row, ConversationRow):
        return [(each, row.id) for each in _of_conversation(row)]
    if isinstance(row, RequestRow):
        return [(each, row.conversation) for each in _of_request(row)]
    if isinstance(row, TaskRow):
        return [(each, row.conversation) for each in _of_task(row)]
    return []


def _of_conversation(row: ConversationRow) -> Found:
    if inspect(row, raiseerr=True).pending:
        yield ConversationCreated
        return
    if _changed(row, "turn"):
        if row.turn == "idle":
            yield TurnEnded
    elif _changed(row, "active_at"):
        yield LateOutput if row.turn == "idle" else TurnProgressed
    if _changed(row, "held"):
        yield ConversationHeld if row.held else ConversationReleased
    if _changed(row, "archived"):
        yield ConversationArchived if row.archived else ConversationReleased
    if _changed(row, "trouble"):
        yield TroubleRaised if row.trouble else ConversationReleased
        if row.trouble and row.trouble.kind == "limit":
            yield UsageLimitReached


def _of_message(row: MessageRow, deleted: bool) -> Found:
    before = inspect(row, raiseerr=True).attrs.state.history.deleted
    if deleted or ("queued" in before and row.state == "done"):
        yield MessageWithdrawn
    elif _changed(row, "state") and row.state == "queued":
        yield MessageQueued


def _of_request(row: RequestRow) -> Found:
    if _changed(row, "is_open"):
        yield RequestOpened if row.is_open else RequestClosed


def _of_task(row: TaskRow) -> Found:
    if _changed(row, "phase"):
        yield TaskMoved
    if _changed(row, "urged", "rank", "after", "start", "waiting", "approval"):
        yield TaskReprioritized
    if _changed(row, "head", "evidence", "check", "findings", "verdict", "review", "unpaired_since"):
        yield EvidenceRecorded
    if _changed(row, "pull_request"):
        yield PullRequestChanged


def _changed(row: ConversationRow | MessageRow | RequestRow | TaskRow, *columns: str) -> bool:
    state = inspect(row, raiseerr=True)
    return state.pending or any(state.attrs[column].history.has_changes() for column in columns)
