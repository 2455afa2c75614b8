"""A project's coordinator."""

from quarterdeck.api.contract import Command, Query, Returns
from quarterdeck.api.methods.conversations import Sent, Upload
from quarterdeck.domain.conversations import Conversation


class Say(Command, Returns[Sent]):
    """Speaks to the coordinator. The first message starts it, with `agent` and `role`."""

    method = "coordinator.say"
    after_crash = "repeat"
    open_to_programs = True
    project: str
    text: str
    agent: str | None = None
    role: str | None = None
    files: list[Upload] = []
    separate: bool = False  # start a coordinator conversation of its own, even if the project has one
    now: bool = False  # into the running turn; the result's `delivery` says whether it went there
    model: str | None = None  # its id, or the name that the agent shows; it holds from the next turn on
    effort: str | None = None


class ReplaceCoordinator(Command, Returns[Conversation]):
    """Hands over to a fresh coordinator, briefed by the engine."""

    method = "coordinator.replace"
    after_crash = "repeat"
    project: str
    agent: str | None = None
    model: str | None = None  # its id, or the name that the agent shows
    effort: str | None = None


class PromoteFork(Command, Returns[Conversation]):
    """Makes a coordinator's fork the project's coordinator."""

    method = "coordinator.promote"
    after_crash = "answer"
    conversation: str


class GetSystemPrompt(Query, Returns[str]):
    """The prompt that every coordinator is given."""

    method = "coordinator.prompt"
