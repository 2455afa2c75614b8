"""Triggers and their histories. Their secrets are kept elsewhere."""

from typing import Literal

from sqlalchemy import Index, Text
from sqlmodel import Field

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.triggers import Firing, FiringState, Source, TriggerState
from quarterdeck.store.columns import Row, belongs_to, record, word


class TriggerRow(Row, table=True):
    """A trigger, without its secrets."""

    __tablename__ = "triggers"

    id: str = Field(primary_key=True)
    project: str = belongs_to("projects")
    name: str
    instruction: str
    source: Source = record(Source)
    state: TriggerState = word("active")
    problem: Phrase | None = record(Phrase)
    secrets_in: Literal["keyring", "file"] | None = Field(default=None, sa_type=Text)
    request: str | None = None  # the question that asks the person to confirm it
    since: float = 0  # what happened before this is no news
    created_at: float = 0


class FiringRow(Row, table=True):
    """One event that a trigger received, and what became of it."""

    __tablename__ = "firings"
    __table_args__ = (
        Index("firings_by_key", "trigger", "key"),
        Index("firings_by_state", "trigger", "state"),
    )

    id: int | None = Field(default=None, primary_key=True)
    trigger: str = belongs_to("triggers", index=False)
    key: str  # the same for every retry of one event
    digest: str | None = None  # of a webhook's body
    at: float
    title: Phrase = record(Phrase)
    text: str = ""
    state: FiringState = word("held")
    result: int | None = None
    repeats: int = 0
    thread: str | None = None  # where the coordinator's answer goes
    reply: str | None = None  # that answer, until it has been posted
    replied: bool = False
    problem: Phrase | None = record(Phrase)

    def view(self) -> Firing:
        return Firing(**{name: getattr(self, name) for name in Firing.model_fields})
