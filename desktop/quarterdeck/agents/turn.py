"""When a turn is over, and how it went."""

import asyncio

from quarterdeck.agents.failures import INTERNAL_ERROR, Refusal
from quarterdeck.agents.patterns import dig
from quarterdeck.domain.base import Json
from quarterdeck.domain.updates import TurnEnd


class Turn:
    """One prompt, from when it is sent until the agent is idle again."""

    def __init__(self) -> None:
        # In v2 the idle state that ends the turn; None if the process ended first.
        self.idle: asyncio.Future[Json | None] = asyncio.get_running_loop().create_future()
        self.sent = asyncio.Event()  # the prompt is on its way, or will never be
        self.taken: asyncio.Future[bool] = asyncio.get_running_loop().create_future()  # v2: did it take the prompt?
        self.follow_up: tuple[Turn, list[Json]] | None = None  # the prompt for which this one was interrupted
        self.accepted = False  # v2: the agent has taken the prompt in, so an idle state is about this turn
        self.ran = False
        self.answered = False  # the agent has begun its answer
        self.cancelled = False  # by us
        self.rejected = False  # a permission request was turned down
        self.failure: str | None = None  # the text that followed an adapter's sign of failure

    def on_state(self, state: Json) -> None:
        if state.get("state") != "idle":
            self.ran = True
        elif self.accepted and (self.ran or state.get("stopReason")):
            self.settle(state)

    def settle(self, state: Json | None) -> None:
        if not self.idle.done():
            self.idle.set_result(state)

    def finish(self) -> None:
        """Lets go whoever still waits for this prompt, or for the one that was to follow it."""
        self.sent.set()
        if not self.taken.done():
            self.taken.set_result(False)
        if self.follow_up:
            self.follow_up[0].finish()

    def outcome(self, end: Json) -> TurnEnd:
        """`end` is v1's answer to the prompt, or v2's idle state."""
        reason = str(end.get("stopReason") or "end_turn")
        if reason == "error":
            code = dig(end, "error.code")
            message = dig(end, "error.message")
            raise Refusal(code or INTERNAL_ERROR, str(message or self.failure or reason), dig(end, "error.data"))
        if self.failure is not None and not self.cancelled:
            raise Refusal(INTERNAL_ERROR, self.failure or "error")
        if reason == "cancelled" and self.rejected and not self.cancelled:
            reason = "end_turn"  # Codex ends so when a request is rejected; nobody pressed Stop
        return TurnEnd(reason)
