"""The steps before and after queueing a message, for every kind of conversation."""

import asyncio
from collections.abc import Sequence

from quarterdeck.agents.session import PromptFile
from quarterdeck.domain.entries import Attachment
from quarterdeck.domain.errors import KnownError
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.core.lookup import find_message
from quarterdeck.engine.core.turns import attachments
from quarterdeck.engine.core.turns.steering import delivery_of
from quarterdeck.store.entries import Transcript
from quarterdeck.store.transaction import Tx


async def keep_files(core: Core, agent: str, files: Sequence[PromptFile]) -> list[Attachment]:
    """Stores a message's files, unless the agent does not take one of them."""
    if not files:
        return []
    receiver = await core.agents.usable(agent)

    def keep() -> list[Attachment]:
        return [attachments.keep(core.home, each) for each in attachments.accepted(files, receiver)]

    try:
        return await asyncio.to_thread(keep)
    except OSError as error:
        raise KnownError("store.DISK_FULL", path=core.home, cause=error.strerror) from error


async def wait_for_turn(core: Core, message_id: str) -> tuple[str, str]:
    """Waits for the turn that a message starts. Returns its stop reason and the agent's last message."""
    return await core.until(lambda: core.store.read(lambda tx: _turn_result(tx, message_id)))


async def wait_for_delivery(core: Core, message_id: str) -> str:
    """For a message sent with `now`. Returns one of the values of `Sent.delivery`."""
    return await core.until(lambda: core.store.read(lambda tx: delivery_of(tx, message_id)))


def _turn_result(tx: Tx, message_id: str) -> tuple[str, str] | None:
    message = find_message(tx, message_id)
    if message.state in ("sending", "steering"):
        return None
    if message.state == "queued":
        row = tx.conversation(message.conversation)
        if row.turn == "idle" and row.trouble:
            raise row.trouble.reason.to_error()
        if row.turn == "idle" and row.held:
            raise KnownError("conversations.TURN_STOPPED")
        return None
    if message.problem:
        raise message.problem.to_error()
    transcript = Transcript(tx, message.conversation)
    start = (message.position or 0) + 1
    query = "SELECT min(position) FROM messages WHERE conversation = ? AND position >= ? AND steering IS NOT 'steered'"
    end = tx.sql(query, message.conversation, start).fetchone()[0]
    answers = transcript.of_roles("agent", start=start, end=end, last=1)
    return message.stop_reason or "end_turn", transcript.body(answers[0]) if answers else ""
