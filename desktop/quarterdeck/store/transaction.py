"""One transaction, and what it will announce once it has committed."""

import sqlite3
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import Engine, bindparam, inspect
from sqlmodel import Session, SQLModel, select

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import Event, Signal
from quarterdeck.store.announcements import Announcement
from quarterdeck.store.tables.conversations import ConversationRow
from quarterdeck.store.tables.projects import ProjectRow

R = TypeVar("R", bound=SQLModel)


@cache
def _select_by_id(table: Any) -> Any:
    (key,) = inspect(table).primary_key
    return select(table).where(key == bindparam("id"))


class Tx(Session):
    """Lives on one of the store's threads. Rows that leave it are plain copies: changing them saves nothing."""

    def __init__(self, database: Engine, home: Path) -> None:
        super().__init__(database, expire_on_commit=False)
        self.home = home
        self.now = time.time()
        self.events: list[Event] = []
        self.happened: dict[tuple[type[Announcement], str], None] = {}  # with the conversation's id, in order
        self.signals: list[Signal] = []
        self.callbacks: list[Callable[[], object]] = []
        self.touched: dict[int, object] = {}  # rows that were added, changed or deleted
        self.loaded: list[object] = []  # a session holds its rows weakly, and would read the same ones again and again

    def emit(self, event: Event) -> None:
        """Changes to projects, conversations, tasks and requests are announced without this."""
        self.events.append(event)

    def then(self, callback: Callable[[], object]) -> None:
        """Runs on the event loop after the commit, before any listener hears of it."""
        self.callbacks.append(callback)

    def touch(self, row: SQLModel) -> None:
        """Announces a row whose view depends on something else that changed."""
        self.touched[id(row)] = row

    def insert(self, row: R) -> R:
        """Adds a row at once, so that later rows may refer to it."""
        self.add(row)
        self.flush()
        return row

    def all(self, table: type[R], *conditions: Any, order: Any = None, limit: int | None = None) -> list[R]:
        return list(self.exec(select(table).where(*conditions).order_by(order).limit(limit)))

    def first(self, table: type[R], *conditions: Any, order: Any = None) -> R | None:
        return next(iter(self.all(table, *conditions, order=order, limit=1)), None)

    def by_id(self, table: type[R], id: str) -> R | None:
        """As `get`, at half the cost: that builds its statement anew each time."""
        known = self.identity_map.get(self.identity_key(table, id))
        return known or self.scalars(_select_by_id(table), {"id": id}).first()

    def sql(self, statement: str, *parameters: object) -> sqlite3.Cursor:
        """Plain SQL for hot paths. It does not see rows that were changed but not flushed."""
        connection = self.connection().connection.driver_connection
        assert isinstance(connection, sqlite3.Connection)
        return connection.execute(statement, parameters)

    def project(self, project_id: str) -> ProjectRow:
        if row := self.by_id(ProjectRow, project_id):
            return row
        raise KnownError("projects.PROJECT_NOT_FOUND", project=project_id)

    def conversation(self, conversation_id: str) -> ConversationRow:
        if row := self.by_id(ConversationRow, conversation_id):
            return row
        raise KnownError("conversations.CONVERSATION_NOT_FOUND", conversation=conversation_id)
