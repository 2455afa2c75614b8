"""The two ways to put a message into a running turn. Each returns whether the agent took it."""

import asyncio

from quarterdeck.agents.link import Link
from quarterdeck.agents.turn import Turn
from quarterdeck.domain.base import Json

_STEER_SECONDS = 120
_ANSWER_SECONDS = 2


async def inject(link: Link, blocks: list[Json]) -> bool:
    # Without this, an agent whose turn has just ended would start one that nobody follows.
    meta = {"steering": {"idleBehavior": "promptRequired"}}
    params = {"sessionId": link.session, "prompt": blocks, "_meta": meta}
    answer = await link.request("_session/steering", params, seconds=_STEER_SECONDS)
    return answer.get("outcome") in ("injected", "startedNewTurn")


async def interrupt(link: Link, turn: Turn, blocks: list[Json]) -> bool:
    """Cancels the prompt. The connection then follows it with this one, as part of the same turn."""
    if not await asyncio.shield(turn.taken) or not await link.asks.are_answered(_ANSWER_SECONDS):
        return False
    if link.translator.turn is not turn or turn.cancelled or turn.idle.done():
        return False
    if link.translator.has_background_work:  # a cancel would end that too
        return False
    follow_up = Turn()
    turn.follow_up = (follow_up, blocks)
    await link.notify("session/cancel", {"sessionId": link.session})
    return await asyncio.shield(follow_up.taken)
