"""The second format. Each change is one `@step` under its area's heading, and they run from top to bottom.

A column that cannot be null needs the same `server_default` here and in its table.
"""

from collections.abc import Callable

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_steps: list[Callable[[], None]] = []


def step(change: Callable[[], None]) -> Callable[[], None]:
    _steps.append(change)
    return change


def upgrade() -> None:
    for change in _steps:
        change()


# Projects


@step
def keep_notices_about_repositories() -> None:
    op.add_column("projects", sa.Column("notices", sa.Text(), nullable=True))
    op.execute("UPDATE projects SET notices = '[]'")
    with op.batch_alter_table("projects") as projects:
        projects.alter_column("notices", existing_type=sa.Text(), nullable=False)


# Agents


@step
def remember_when_limits_end() -> None:
    op.add_column("agents", sa.Column("limit_ends", sa.Float(), nullable=True))
    op.execute("UPDATE agents SET limit_ends = limited_until")


@step
def keep_keys_in_the_keyring() -> None:
    op.add_column("agents", sa.Column("keyring_entry", sa.String(), nullable=True))


# Conversations and requests


@step
def note_sandboxed_conversations() -> None:
    op.add_column("conversations", sa.Column("sandboxed", sa.Boolean(), nullable=False, server_default="0"))


@step
def note_steering() -> None:
    op.add_column("messages", sa.Column("steering", sa.String(), nullable=True))


@step
def note_what_agents_are_doing() -> None:
    op.add_column("conversations", sa.Column("activity", sa.Text(), nullable=True))


# Tasks


@step
def let_the_queue_be_reordered() -> None:
    op.add_column("tasks", sa.Column("rank", sa.Integer(), nullable=True))


@step
def keep_candidates() -> None:
    op.add_column("tasks", sa.Column("turns", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("tasks", sa.Column("checkpoints", sa.Text(), nullable=True))
    op.add_column("tasks", sa.Column("built_from", sa.Text(), nullable=True))
    op.execute("UPDATE tasks SET turns = 1 WHERE head IS NOT NULL")


@step
def go_back_and_keep_sent_comments() -> None:
    op.add_column("tasks", sa.Column("reversals", sa.Text(), nullable=True))
    op.add_column("tasks", sa.Column("sent_comments", sa.Text(), nullable=True))


@step
def keep_where_forks_began() -> None:
    op.add_column("conversations", sa.Column("branch", sa.String(), nullable=True))
    op.add_column("conversations", sa.Column("fork_start", sa.String(), nullable=True))


# Evidence


@step
def add_findings() -> None:
    op.add_column("tasks", sa.Column("findings", sa.Text(), nullable=True))
    op.add_column("tasks", sa.Column("edited_tests", sa.Text(), nullable=True))
    op.add_column("tasks", sa.Column("unpaired_since", sa.Float(), nullable=True))


# Merging and pull requests


@step
def keep_commit_messages() -> None:
    op.add_column("tasks", sa.Column("drafted_message", sa.String(), nullable=True))
    op.add_column("tasks", sa.Column("merge_message", sa.String(), nullable=True))
    op.add_column("tasks", sa.Column("landed_message", sa.String(), nullable=True))


@step
def add_approvals() -> None:
    op.add_column("tasks", sa.Column("approval", sa.Text(), nullable=True))
    op.add_column("tasks", sa.Column("merge_anyway", sa.Boolean(), nullable=False, server_default="0"))


# Coordinator, memory and triggers


@step
def add_verdicts_and_reviews() -> None:
    op.add_column("tasks", sa.Column("read_by_coordinator", sa.String(), nullable=True))
    op.add_column("tasks", sa.Column("verdict", sa.Text(), nullable=True))
    op.add_column("tasks", sa.Column("review", sa.Text(), nullable=True))
    op.add_column("tasks", sa.Column("review_request", sa.Text(), nullable=True))
    op.add_column("tasks", sa.Column("reviews_from", sa.String(), nullable=True))
    op.add_column("tasks", sa.Column("reviews_by_rule", sa.Boolean(), nullable=False, server_default="0"))


@step
def say_what_a_message_answers() -> None:
    op.add_column("messages", sa.Column("question", sa.String(), nullable=True))


# Usage


@step
def note_unknown_costs() -> None:
    op.add_column("conversations", sa.Column("cost_saved", sa.Boolean(), nullable=False, server_default="0"))
    op.add_column("spending", sa.Column("partial", sa.Boolean(), nullable=False, server_default="0"))


# Triggers


@step
def recognise_replayed_webhooks() -> None:
    op.add_column("firings", sa.Column("digest", sa.String(), nullable=True))


# Clients


@step
def say_what_a_message_is_about() -> None:
    op.add_column("messages", sa.Column("subject", sa.Text(), nullable=True))
    op.add_column("messages", sa.Column("review", sa.Text(), nullable=True))


# The event log and receipts


@step
def store_cards_in_events_as_differences() -> None:
    op.add_column("events", sa.Column("subject", sa.String(), nullable=True))
    op.add_column("events", sa.Column("base", sa.Integer(), nullable=True))
    op.create_index("ix_events_subject", "events", ["subject"])
