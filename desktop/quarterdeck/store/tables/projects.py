"""Projects, and the results that wait for their coordinators."""

from sqlalchemy import Index
from sqlmodel import Field

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.entries import WakeItem
from quarterdeck.domain.projects import Notice, Project, Repository, Rules
from quarterdeck.store.columns import Row, belongs_to, new_id, record


class ProjectRow(Row, table=True):
    """A project, its settings and its count of wakes."""

    __tablename__ = "projects"

    id: str = Field(default_factory=new_id, primary_key=True)
    name: str = Field(unique=True)
    repositories: list[Repository] = record(list[Repository], list)
    rules: Rules = record(Rules, Rules)
    coordinator: str | None = None
    paused: Phrase | None = record(Phrase)
    created_at: float = 0
    notices: list[Notice] = record(list[Notice], list)

    wakes: int = 0  # since the person last spoke or acted
    following_trigger: bool = False  # a trigger has woken the coordinator since then
    trigger_day: str = ""
    trigger_wakes: int = 0  # on `trigger_day`

    def view(self) -> Project:
        return Project(
            id=self.id,
            name=self.name,
            path=self.repositories[0].path,
            repositories=self.repositories,
            rules=self.rules,
            coordinator=self.coordinator,
            paused=self.paused,
            created_at=self.created_at,
            notices=self.notices,
        )


class ResultRow(Row, table=True):
    """News for a coordinator, kept until a wake has delivered it."""

    __tablename__ = "results"
    __table_args__ = (Index("results_pending", "project", "delivered"),)

    id: int | None = Field(default=None, primary_key=True)
    project: str = belongs_to("projects", index=False)
    item: WakeItem = record(WakeItem)
    text: str  # for the model
    from_trigger: bool = False
    message: str | None = Field(default=None, index=True)  # the last wake that carried it
    delivered: bool = False
    at: float = 0
