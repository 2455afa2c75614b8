"""Puts messages into a running turn. The turn ends only after the agent has said whether it took one."""

import asyncio
import logging
from functools import partial

from quarterdeck.domain.errors import KnownError
from quarterdeck.engine.core.agents import find_agent
from quarterdeck.engine.core.lookup import find_message
from quarterdeck.engine.core.turn_policy import Outcome
from quarterdeck.engine.core.turns import attachments
from quarterdeck.engine.core.turns.live import Live
from quarterdeck.engine.core.turns.messages import enter, messages_in
from quarterdeck.engine.core.turns.recorder import Recorder
from quarterdeck.store.entries import Transcript
from quarterdeck.store.store import Store
from quarterdeck.store.tables.conversations import ConversationRow, MessageRow
from quarterdeck.store.transaction import Tx

_NO_ANSWER = ("AGENT_CRASHED", "AGENT_STOPPED", "AGENT_TIMEOUT")

log = logging.getLogger(__name__)


class Steering:
    """Offers one turn, in order, the messages that are meant for it. What it does not take stays queued."""

    def __init__(self, store: Store, recorder: Recorder, live: Live) -> None:
        self._store = store
        self._recorder = recorder
        self._live = live
        self._closing = False
        self._news = asyncio.Event()
        self._task = asyncio.create_task(self._serve())

    def look(self) -> None:
        """A message has been queued."""
        self._news.set()

    async def close(self, seconds: float | None) -> None:
        """Waits for the answer about a message that is on its way, since only that says whether to send it again."""
        self._closing = True
        self._news.set()
        try:
            await asyncio.wait([self._task], timeout=seconds)
        finally:
            self.abandon()

    def abandon(self) -> None:
        self._task.cancel()

    async def _serve(self) -> None:
        while not self._closing:
            self._news.clear()
            if await self._store.read(lambda tx: _wanted(tx, self._live.row.id)):
                await self._offer_next()
            else:
                await self._news.wait()

    async def _offer_next(self) -> None:
        message = await self._store.write_eventually(self._claim)
        if message is None:
            return
        taken: bool | None
        try:
            files = [await asyncio.to_thread(attachments.load, self._store.home, each) for each in message.attachments]
            taken = await self._live.connection.steer(message.text, files)
        except KnownError as error:
            log.warning("A message waits for the next turn: %s", error.in_english())
            taken = None if error.code in _NO_ANSWER else False
        await self._recorder.flush()
        await self._store.write_eventually(partial(_record, message_id=message.id, taken=taken))

    def _claim(self, tx: Tx) -> MessageRow | None:
        message = _wanted(tx, self._live.row.id)
        if message is None:
            return None
        if not self._live.connection.handshake.capabilities.steering:
            message.steering = "unsupported"
            return None
        message.state = "steering"
        return message


def _wanted(tx: Tx, conversation: str) -> MessageRow | None:
    return next((each for each in messages_in(tx, conversation, "queued") if each.steering == "wanted"), None)


def _record(tx: Tx, message_id: str, taken: bool | None) -> None:
    """`taken` is None if the agent never said."""
    message = find_message(tx, message_id)
    if taken:
        message.steering = "steered"
        enter(tx, message)
    else:
        message.steering = "unconfirmed" if taken is None else "missed"
        message.state = "queued"


def end_steering(tx: Tx, row: ConversationRow, outcome: Outcome) -> None:
    """Part of the transaction that ends a turn."""
    transcript = Transcript(tx, row.id)
    for message in messages_in(tx, row.id, "steering"):
        if message.position is None:  # the agent never said that it took it
            message.steering = "unconfirmed"
            message.state = "queued"
            continue
        answered = transcript.of_roles("agent", "thought", "tool", "plan", start=message.position, last=1)
        message.state = "done"
        if outcome.trouble and not answered:
            message.state = "unsent"
            message.steering = "unconfirmed"  # it may have died with the agent, unread
        message.stop_reason = outcome.stop_reason
        message.problem = outcome.trouble.reason if outcome.trouble else None


def delivery_of(tx: Tx, message_id: str) -> str | None:
    """What to tell the sender of a message that was meant for the running turn. None while that is not known."""
    message = tx.first(MessageRow, MessageRow.id == message_id)
    if message is None:  # taken back meanwhile
        return "next_turn"
    if message.steering in ("steered", "unsupported"):
        return message.steering
    if message.steering != "wanted" or message.state not in ("queued", "steering"):
        return "next_turn"
    row = tx.conversation(message.conversation)
    if row.turn == "starting":
        handshake = find_agent(tx, row.agent).handshake
        return "starting" if handshake and handshake.capabilities.steering else "unsupported"
    return None if row.turn == "running" else "next_turn"
