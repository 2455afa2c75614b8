"""The connection, the snapshot and the event log."""

from typing import Literal

from pydantic import Field

from quarterdeck.api.contract import Command, Query, Returns
from quarterdeck.domain.agents import Agent
from quarterdeck.domain.base import Model
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.events import Logged
from quarterdeck.domain.projects import Project
from quarterdeck.domain.requests import Request


class Welcome(Model):
    api: int
    version: str
    pid: int
    capabilities: list[str]


class Snapshot(Model):
    seq: int
    projects: list[Project]
    conversations: list[Conversation]  # all that are not done, and the latest done ones of each project
    requests: list[Request]
    agents: list[Agent]


class Hello(Query, Returns[Welcome]):
    """The first call on a connection."""

    method = "hello"
    api: int
    account: str
    origin: Literal["person", "assistant", "agent"] = "person"
    capabilities: list[str] = []
    credential: str | None = None  # the web process's own


class TakeSnapshot(Query, Returns[Snapshot]):
    """The state as of `seq`."""

    method = "snapshot"


class ListEvents(Query, Returns[list[Logged]]):
    """A page of the event log. With `after` 0 it begins at the oldest event that is kept."""

    method = "events.list"
    after: int = Field(default=0, ge=0, lt=2**63)
    limit: int = Field(default=1000, ge=1, le=10_000)


class FollowEvents(Query, Returns[None]):
    """Sends each event past `after`, and every later one, as an `event` notification."""

    method = "events.follow"
    after: int = Field(default=0, ge=0, lt=2**63)


class Watch(Query, Returns[None]):
    """Sends a topic's signals as `signal` notifications: `conversation/<id>`, `progress/<request id>`, `traffic`."""

    method = "watch"
    topic: str


class Unwatch(Query, Returns[None]):
    """Ends a `watch`."""

    method = "unwatch"
    topic: str


class CancelRequest(Command, Returns[None]):
    """Abandons a long command, such as a clone."""

    method = "cancel"
    request: str


class StopEngine(Command, Returns[None]):
    """Ends the engine. Running turns become interrupted."""

    method = "engine.stop"


class RetireEngine(Command, Returns[bool]):
    """Ends the engine only if nothing is under way, so that a later release can take over. True if it is ending."""

    method = "engine.retire"
    open_to_agents = True
