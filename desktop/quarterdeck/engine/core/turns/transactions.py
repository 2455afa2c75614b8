"""The transactions that begin and end a turn."""

from dataclasses import dataclass

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.conversations import Trouble
from quarterdeck.engine.core.hooks import Hooks
from quarterdeck.engine.core.requests.transactions import expire_requests
from quarterdeck.engine.core.turn_policy import Outcome
from quarterdeck.engine.core.turns.apply_updates import close_tool_calls
from quarterdeck.engine.core.turns.messages import enter, messages_in
from quarterdeck.engine.core.turns.steering import end_steering
from quarterdeck.store.entries import Transcript
from quarterdeck.store.tables.conversations import ConversationRow, MessageRow
from quarterdeck.store.transaction import Tx

CRASHED = "crashed"  # the stop reason when the agent died after it was sent the prompt
_REFUSALS = ("AGENT_ERROR", "ATTACHMENT_UNSUPPORTED", "ATTACHMENT_NOT_FOUND")


@dataclass(frozen=True)
class Claim:
    """A turn that has begun, with the messages that it is to send."""

    row: ConversationRow
    messages: list[MessageRow]  # earlier ones that the agent never took, then the one that starts the turn


def is_held_by_trouble(row: ConversationRow) -> bool:
    """Trouble holds a conversation, except an interrupted coordinator: its whole project would wait for it."""
    return row.trouble is not None and not (row.kind == "coordinator" and row.trouble.kind == "interrupted")


def begin_turn(tx: Tx, hooks: Hooks, conversation: str) -> Claim | None:
    row = tx.get(ConversationRow, conversation)
    if row is None or row.turn != "idle" or row.held or row.archived:
        return None
    policy = hooks.policies[row.kind]
    message: MessageRow | None
    if queued := messages_in(tx, row.id, "queued"):
        message = queued[0] if not is_held_by_trouble(row) and policy.may_start(tx, row) else None
    else:
        message = policy.own_message(tx, row)
    if message is None:
        return None
    unsent = messages_in(tx, row.id, "unsent")
    messages = [*(each for each in unsent if _goes_along(each, message)), message]
    for each in unsent:
        each.state = "done"
    for each in messages:
        each.state = "sending"
        each.problem = None
        enter(tx, each)
    row.turn = "starting"
    row.activity = None
    row.trouble = None
    row.turn_start = len(Transcript(tx, row.id))
    row.changed_at = row.active_at = tx.now
    policy.started(tx, row)
    return Claim(row, messages)


def end_turn(tx: Tx, hooks: Hooks, conversation: str, outcome: Outcome) -> None:
    row = tx.get(ConversationRow, conversation)
    if row is None:
        return
    transcript = Transcript(tx, row.id)
    answered = bool(transcript.of_roles("agent", "thought", "tool", "plan", "request", start=row.turn_start, last=1))
    taken = answered or outcome.completed
    messages = messages_in(tx, row.id, "sending")
    for message in messages:
        message.state = "done" if taken or not _worth_repeating(message, messages, outcome) else "unsent"
        message.stop_reason = outcome.stop_reason
        message.problem = outcome.trouble.reason if outcome.trouble else None
    end_steering(tx, row, outcome)
    if taken and row.session:
        row.introduced = True
        row.recap = None
    else:
        row.briefed = ""
    expire_requests(tx, row.id)
    if not outcome.completed:
        close_tool_calls(tx, row)
    if outcome.trouble:
        transcript.note(outcome.trouble.reason, role="error", details=outcome.details)
    elif outcome.stopped:
        transcript.note(Phrase.of("conversations.stopped"))
    row.turn = "idle"
    row.trouble = outcome.trouble
    row.unread = row.unread or (taken and not outcome.stopped)
    row.changed_at = row.active_at = tx.now
    hooks.policies[row.kind].ended(tx, row, messages[-1], outcome)
    for hook in hooks.turn_ended:
        hook(tx, row, outcome)


def give_up_turn(tx: Tx, conversation: str, trouble: Trouble) -> None:
    """Marks the conversation idle and failed when the turn's own transaction has failed. Resume goes on from here."""
    if row := tx.get(ConversationRow, conversation):
        for message in messages_in(tx, row.id, "sending"):
            message.state = "done" if message.role == "wake" else "unsent"
            message.stop_reason = "error"
            message.problem = trouble.reason
        end_steering(tx, row, Outcome("error", trouble=trouble))
        row.turn = "idle"
        row.trouble = trouble
        row.changed_at = tx.now


def dead_turns(tx: Tx) -> dict[str, Outcome]:
    """Whatever was running died with the last engine."""
    expire_requests(tx)
    trouble = Trouble(kind="interrupted", reason=Phrase.of("conversations.INTERRUPTED"))
    return {
        row.id: Outcome(stopped=True) if row.turn == "stopping" else Outcome(trouble=trouble)
        for row in tx.all(ConversationRow, ConversationRow.turn != "idle")
    }


def _goes_along(earlier: MessageRow, message: MessageRow) -> bool:
    """An unsent message goes with the new one, unless it is the same or crashed the agent. Resume does repeat it."""
    is_suspect = earlier.role == message.role == "user" and earlier.stop_reason == CRASHED
    return earlier.text != message.text and not is_suspect


def _worth_repeating(message: MessageRow, messages: list[MessageRow], outcome: Outcome) -> bool:
    if message.role == "wake":
        return False  # its results stay pending and go in a new one
    if message.role == "brief":
        return True
    # An earlier message that is refused again may be the cause of the refusal.
    refused = outcome.trouble is not None and outcome.trouble.reason.code in _REFUSALS
    return not outcome.stopped and not (refused and message is not messages[-1])
