"""What the engine stores about its own running: events, receipts and processes."""

from sqlmodel import Field

from quarterdeck.store.columns import Row


class EventRow(Row, table=True):
    """Read and written by `store.event_log`."""

    __tablename__ = "events"
    __table_args__ = ({"sqlite_autoincrement": True},)

    seq: int | None = Field(default=None, primary_key=True)
    at: float
    type: str
    data: str
    subject: str | None = Field(default=None, index=True)  # the conversation, if `data` is its whole card
    base: int | None = None  # the event from which `data` lists the differences


class ReceiptRow(Row, table=True):
    """The result of a command, for a client that repeats it."""

    __tablename__ = "receipts"

    request_id: str = Field(primary_key=True)
    result: str
    at: float = Field(index=True)


class ProcessRow(Row, table=True):
    """A process tree that we started, so that the next engine can end it if this one dies."""

    __tablename__ = "processes"

    pid: int = Field(primary_key=True)
    started: float = Field(primary_key=True)
    mark: str = ""
