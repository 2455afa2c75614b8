"""The search index."""

from sqlalchemy import Connection, event
from sqlmodel import Field, SQLModel

from quarterdeck.store.columns import Row, belongs_to


class SearchDocumentRow(Row, table=True):
    """Ties a row of the index to its entry. The index keeps no text, so an outdated row is unlinked, not deleted."""

    __tablename__ = "search_documents"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: int | None = Field(default=None, primary_key=True)
    entry: int = belongs_to("entries")


@event.listens_for(SQLModel.metadata, "after_create")
def _create_index(_: object, connection: Connection, **__: object) -> None:
    connection.exec_driver_sql(
        "CREATE VIRTUAL TABLE search_index USING fts5"
        "(text, content='', detail=none, columnsize=0, tokenize='trigram case_sensitive 1')"
    )
