"""Turns changed rows into events, so that no change can go unannounced."""

from typing import Any

from sqlalchemy import inspect
from sqlmodel import col, select

from quarterdeck.domain.conversations import Conversation, QueuedMessage
from quarterdeck.domain.events import (
    ConversationChanged,
    ConversationRemoved,
    ProjectChanged,
    ProjectRemoved,
    RequestChanged,
)
from quarterdeck.domain.fences import for_reading
from quarterdeck.domain.lanes import place
from quarterdeck.domain.models import EFFORT, MODEL, shown_name
from quarterdeck.store.tables.conversations import CardRow, ConversationRow, MessageRow, RequestRow
from quarterdeck.store.tables.projects import ProjectRow
from quarterdeck.store.tables.tasks import TaskRow
from quarterdeck.store.transaction import Tx

_COPIED = (Conversation.model_fields.keys() & ConversationRow.model_fields.keys()) - {"cost", "activity"}
_PREVIEW_CHARACTERS = 200


def conversation_view(tx: Tx, row: ConversationRow) -> Conversation:
    """Derived afresh from the facts, those of this transaction included."""
    tx.flush()
    project = tx.project(row.project)
    asking = tx.sql(
        "SELECT json_extract(request, '$.title') FROM requests WHERE conversation = ? AND is_open ORDER BY position",
        row.id,
    ).fetchall()
    queued = tx.sql(
        "SELECT id, substr(text, 1, ?), steering FROM messages WHERE state IN ('queued', 'steering')"
        " AND conversation = ? AND steering IS NOT 'steered' ORDER BY seq",
        _PREVIEW_CHARACTERS,
        row.id,
    )
    cost, turns_without_cost = tx.sql(
        "SELECT round(sum(cost), 8), total(ended AND (cost IS NULL OR partial)) FROM spending WHERE conversation = ?",
        row.id,
    ).fetchone()
    view = Conversation(
        **{name: getattr(row, name) for name in _COPIED},
        model=shown_name(row.options, row.chosen, MODEL),
        effort=shown_name(row.options, row.chosen, EFFORT),
        cost=cost,
        cost_is_partial=cost is not None and turns_without_cost > 0,
        activity=row.activity if row.turn == "running" else None,
        coordinator=row.marker,
        leads=project.coordinator == row.id,
        asking=asking[0][0] if asking else None,
        queued=[
            QueuedMessage(id=message, preview=for_reading(text), steering=steering)
            for message, text, steering in queued
        ],
    )
    if row.kind == "worker" and (task := tx.by_id(TaskRow, row.id)):
        view.task = task.view(view)
    return place(view, project.paused)


def views(tx: Tx, *conditions: Any, offset: int = 0, limit: int | None = None) -> list[Conversation]:
    """Views as of the last commit, the latest first. Conditions are on `CardRow`."""
    query = select(CardRow.view).where(*conditions).order_by(col(CardRow.changed_at).desc())
    return [Conversation.model_validate_json(view) for view in tx.exec(query.offset(offset).limit(limit))]


def announce_changes(tx: Tx) -> None:
    tx.flush()
    conversations: dict[str, None] = {}
    for row in list(tx.touched.values()):
        deleted = inspect(row, raiseerr=True).deleted
        if isinstance(row, ProjectRow):
            tx.emit(ProjectRemoved(project=row.id) if deleted else ProjectChanged(project=row.view()))
            if row.coordinator:
                conversations[row.coordinator] = None
        elif isinstance(row, ConversationRow):
            if deleted:
                tx.emit(ConversationRemoved(conversation=row.id))
            conversations[row.id] = None
        elif isinstance(row, RequestRow | MessageRow | TaskRow):
            if isinstance(row, RequestRow):
                tx.emit(RequestChanged(request=row.request))
            conversations[row.conversation] = None
    for conversation in conversations:
        if tx.sql("SELECT 1 FROM conversations WHERE id = ?", conversation).fetchone():
            refresh_card(tx, tx.conversation(conversation))


def refresh_card(tx: Tx, row: ConversationRow) -> None:
    view = conversation_view(tx, row)
    text = view.model_dump_json()
    if tx.sql("SELECT view FROM cards WHERE conversation = ?", row.id).fetchone() != (text,):
        _save_card(tx, row, view.lane, text)
        tx.emit(ConversationChanged(conversation=view))


def build_missing_cards(tx: Tx) -> None:
    """A migration empties the cache of cards. Nothing has happened to them, so nothing is announced."""
    missing = tx.sql("SELECT id FROM conversations WHERE id NOT IN (SELECT conversation FROM cards)").fetchall()
    for (conversation,) in missing:
        row = tx.conversation(conversation)
        view = conversation_view(tx, row)
        _save_card(tx, row, view.lane, view.model_dump_json())


def _save_card(tx: Tx, row: ConversationRow, lane: str, text: str) -> None:
    tx.sql(
        "REPLACE INTO cards (conversation, project, lane, archived, changed_at, view) VALUES (?, ?, ?, ?, ?, ?)",
        *(row.id, row.project, lane, row.archived, row.changed_at, text),
    )
