"""Agents that the person added, and what is known of every agent."""

from sqlmodel import Field

from quarterdeck.domain.agents import AgentStatus, Handshake
from quarterdeck.domain.base import Phrase
from quarterdeck.store.columns import Row, record, word


class AgentRow(Row, table=True):
    """An agent's command, and the result of its last probe."""

    __tablename__ = "agents"

    name: str = Field(primary_key=True)
    command: list[str] | None = record(list[str])  # None: the catalogue's
    env: dict[str, str] = record(dict[str, str], dict)
    keyring_entry: str | None = None  # holds the values that are empty in `env`
    status: AgentStatus = word("unprobed")
    problem: Phrase | None = record(Phrase)
    handshake: Handshake | None = record(Handshake)
    fingerprint: str = ""  # of the program that gave `handshake`
    limited_until: float | None = None
    limit_ends: float | None = None  # as last reported; it outlasts `limited_until`, which trying again clears
