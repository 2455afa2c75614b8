"""What the memory's own git repository does not hold."""

from sqlmodel import Field

from quarterdeck.domain.memory import Proposal, Writer
from quarterdeck.store.columns import Row, belongs_to, record


class ProposalRow(Row, table=True):
    """A worker's proposed change to a memory file."""

    __tablename__ = "memory_proposals"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: int | None = Field(default=None, primary_key=True)
    project: str = belongs_to("projects")
    conversation: str
    path: str
    text: str
    version: str  # of the file that `text` was made from
    patch: str
    writer: Writer = record(Writer)
    at: float

    def view(self) -> Proposal:
        return Proposal(id=f"P{self.id}", path=self.path, writer=self.writer, at=self.at, patch=self.patch)


class SeenRow(Row, table=True):
    """The version of a file that an agent knows. Its next write is taken as a change to that."""

    __tablename__ = "memory_seen"

    conversation: str = belongs_to("conversations", primary_key=True, index=False)
    path: str = Field(primary_key=True)
    version: str
