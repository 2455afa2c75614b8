"""Spending, and what the person has granted."""

from sqlalchemy import Index
from sqlmodel import Field

from quarterdeck.domain.requests import PermissionRule, RuleKind
from quarterdeck.store.columns import Row, belongs_to, new_id, record, word


class SpendRow(Row, table=True):
    """One turn. It outlives its conversation, so that deleting one gives no budget back."""

    __tablename__ = "spending"
    __table_args__ = (Index("spending_by_time", "project", "at"),)

    conversation: str = Field(primary_key=True)
    turn: int = Field(primary_key=True)  # where it starts in the transcript
    project: str = belongs_to("projects", index=False)
    agent: str
    at: float = 0  # of its latest report
    ended: bool = False
    tokens: int | None = None
    cost: float | None = None
    partial: bool = Field(default=False, sa_column_kwargs={"server_default": "0"})  # some of its cost is unknown


class AllowanceRow(Row, table=True):
    """One project's day. Continue makes a daily cap count again from what had been spent by then."""

    __tablename__ = "allowances"

    project: str = belongs_to("projects", primary_key=True, index=False)
    day: str = Field(primary_key=True)
    granted: dict[str, float] = record(dict[str, float], dict)  # by rule
    warned: list[str] = record(list[str], list)  # of agents that a cap cannot count


class PermissionRuleRow(Row, table=True):
    """A rule that allows matching permission requests in a project."""

    __tablename__ = "permission_rules"

    id: str = Field(default_factory=lambda: new_id()[:8], primary_key=True)
    project: str = belongs_to("projects")
    kind: RuleKind = word("command")
    pattern: str
    created_at: float

    def view(self) -> PermissionRule:
        return PermissionRule(**{name: getattr(self, name) for name in PermissionRule.model_fields})
