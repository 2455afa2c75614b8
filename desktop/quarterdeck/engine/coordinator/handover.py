"""Who is in charge of a project. Tasks and pending results belong to the project, so they need no moving."""

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.conversations import COORDINATOR_VERSION, Marker
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.fences import from_engine
from quarterdeck.engine.coordinator.checkout import checkout_folder
from quarterdeck.engine.core.conversation_rows import new_row
from quarterdeck.engine.core.requests.transactions import move_request
from quarterdeck.engine.core.turn_policy import Outcome
from quarterdeck.engine.core.turns.messages import drop_waiting_messages, messages_in, queue_message
from quarterdeck.engine.core.turns.recap import recap_of, summary
from quarterdeck.store.entries import Transcript
from quarterdeck.store.tables.conversations import ConversationRow, MessageRow, RequestRow
from quarterdeck.store.tables.projects import ProjectRow
from quarterdeck.store.transaction import Tx

# Agents compact their own context near the top, and the saving turn needs room too.
_NEARLY_FULL = 0.75
_SAVE = from_engine(
    "Your context is nearly full, and a fresh coordinator takes over after this turn. It will get project memory, the"
    " task table and the latest messages. Save anything else that it needs with `write_memory` now: decisions, the"
    " person's preferences, and plans that are not tasks yet. Start nothing new."
)
_TAKE_OVER = "You are taking over as this project's coordinator. Say in one line that you have, and start nothing yet."


def new_coordinator(tx: Tx, caller: Caller, project: ProjectRow, agent: str) -> ConversationRow:
    folder = str(checkout_folder(tx.home, project.id))
    marker = Marker(version=COORDINATOR_VERSION)
    return tx.insert(new_row(tx, caller, project.id, agent, kind="coordinator", marker=marker, folder=folder))


def put_in_charge(tx: Tx, row: ConversationRow) -> None:
    """The open questions of the one before become its own."""
    project = tx.project(row.project)
    if project.coordinator:
        for asked in tx.all(RequestRow, RequestRow.conversation == project.coordinator, RequestRow.is_open):
            if asked.request.kind == "question":
                move_request(tx, asked, row.id)
        tx.touch(tx.conversation(project.coordinator))
    project.coordinator = row.id
    row.replaced_by = None
    row.archived = False
    row.held = False


def hand_over(tx: Tx, project: ProjectRow, agent: str, caller: Caller | None = None) -> MessageRow:
    """Puts a fresh coordinator in charge, and returns its brief."""
    old = tx.conversation(project.coordinator or "")
    if _is_before_first_finished_turn(tx, old) and old.turn != "idle":
        raise KnownError("coordinator.HANDOVER_UNDER_WAY")
    new = new_coordinator(tx, Caller(old.assignee), project, agent)
    new.sqlmodel_update({"follows": old.id, "title": old.title, "title_fixed": old.title_fixed})
    new.role = old.role
    new.prefix = old.prefix
    new.chosen = old.chosen if agent == old.agent else {}
    Transcript(tx, new.id).note(Phrase.of("coordinator.took_over", agent=agent, earlier=old.agent))
    text = from_engine(recap_of(summary(tx, old.id)) or "", _TAKE_OVER)
    brief = queue_message(tx, new, text, caller=caller, subject=Phrase.of("chat.about_handover"))
    _pass_charge(tx, old, new)
    old.replaced_by = new.id
    old.trouble = None
    old.unread = False
    return brief


def after_turn(tx: Tx, row: ConversationRow, message: MessageRow, outcome: Outcome) -> None:
    project = tx.project(row.project)
    if project.coordinator != row.id:
        return
    if outcome.trouble and outcome.trouble.kind != "interrupted" and _is_before_first_finished_turn(tx, row):
        _hand_back(tx, row, outcome.trouble.reason)
    elif outcome.completed and message.role == "brief":  # so a successor's own brief can never start another handover
        if message.text == _SAVE:
            hand_over(tx, project, row.agent)
    elif outcome.completed and _is_nearly_full(row) and not _is_asked_to_save(tx, row):
        queue_message(tx, row, _SAVE, subject=Phrase.of("chat.about_saving"))


def _is_nearly_full(row: ConversationRow) -> bool:
    return row.context is not None and 0 < row.context.size * _NEARLY_FULL <= row.context.used


def _is_asked_to_save(tx: Tx, row: ConversationRow) -> bool:
    return any(each.text == _SAVE for each in messages_in(tx, row.id, "queued"))


def _is_before_first_finished_turn(tx: Tx, row: ConversationRow) -> bool:
    """It has taken over, but has yet to finish a turn."""
    query = "SELECT 1 FROM messages WHERE conversation = ? AND state = 'done' AND problem IS NULL"
    tx.flush()
    return row.follows is not None and tx.sql(query, row.id).fetchone() is None


def _hand_back(tx: Tx, failed: ConversationRow, reason: Phrase) -> None:
    old = tx.conversation(failed.follows or "")
    _pass_charge(tx, failed, old)
    failed.follows = None
    failed.trouble = None
    failed.archived = True
    failed.unread = False
    phrase = Phrase.of("coordinator.handover_failed", agent=failed.agent)
    Transcript(tx, old.id).note(phrase, details=reason.in_english())


def _pass_charge(tx: Tx, old: ConversationRow, new: ConversationRow) -> None:
    """The person's waiting messages move too. They keep their ids, since a client may be waiting on one."""
    for message in messages_in(tx, old.id, "unsent") + messages_in(tx, old.id, "queued"):
        if message.role == "user":
            moved = MessageRow(conversation=new.id, text=message.text, attachments=message.attachments)
            moved.id = message.id
            moved.question = message.question
            moved.request_id = message.request_id
            tx.delete(message)
            tx.flush()
            tx.insert(moved)
    drop_waiting_messages(tx, old)
    put_in_charge(tx, new)
