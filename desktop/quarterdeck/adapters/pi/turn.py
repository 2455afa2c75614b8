"""What one ACP turn of Pi has used, and how it ended."""

import asyncio
import re
from collections import Counter

from quarterdeck.adapters.wire import Json
from quarterdeck.agents.sdk import RequestError

_USAGE = {
    "totalTokens": "totalTokens",
    "inputTokens": "input",
    "outputTokens": "output",
    "cachedReadTokens": "cacheRead",
    "cachedWriteTokens": "cacheWrite",
}
_SIGNED_OUT = re.compile(r"^401\b|no api key|no model selected|authentication failed|invalid.api.key", re.IGNORECASE)
_LIMITED = re.compile(r"^429\b|rate.limit|usage.limit|insufficient_quota|quota exceeded", re.IGNORECASE)


def failure(message: str) -> RequestError:
    """Pi gives only a sentence, which begins with the provider's status if there is one."""
    if _SIGNED_OUT.search(message):
        return RequestError.auth_required({"details": message})
    return RequestError(-32603, message, {"errorKind": "rate_limit"} if _LIMITED.search(message) else None)


class Turn:
    """It may take several of Pi's runs, if a steer comes just as one ends."""

    def __init__(self) -> None:
        self.settled = asyncio.Event()  # `agent_end` is too early: a retry or a compaction may follow it
        self.cancelled = False
        self.takes_steers = False
        self.steers: list[Json] = []
        self._tokens: Counter[str] = Counter()
        self._last_answer: Json = {}

    def note_usage(self, usage: Json | None) -> None:
        if usage:
            self._tokens.update({ours: usage.get(theirs, 0) for ours, theirs in _USAGE.items()})

    def note_message(self, message: Json) -> None:
        self.note_usage(message.get("usage"))
        if message["role"] == "assistant":
            self._last_answer = message

    def outcome(self) -> Json:
        """The answer to `session/prompt`."""
        reason = "aborted" if self.cancelled else self._last_answer.get("stopReason", "stop")
        if reason == "error":
            raise failure(self._last_answer.get("errorMessage") or reason)
        outcome: Json = {"stopReason": {"aborted": "cancelled", "length": "max_tokens"}.get(reason, "end_turn")}
        if self._tokens["totalTokens"]:
            outcome["usage"] = dict(self._tokens)
        return outcome
