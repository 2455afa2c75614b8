"""What the forge last said about a task's pull request, beyond the summary on its card."""

from quarterdeck.domain.pulls import PullDetails
from quarterdeck.store.columns import Row, belongs_to, record


class PullRow(Row, table=True):
    """The details of a task's pull request."""

    __tablename__ = "pulls"

    conversation: str = belongs_to("conversations", primary_key=True, index=False)
    pushed: str = ""  # the last commit that we pushed
    details: PullDetails = record(PullDetails, PullDetails)
