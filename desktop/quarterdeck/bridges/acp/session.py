"""One attached session: tells the client whatever happens in a conversation, whoever caused it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field

from acp.connection import Connection

from quarterdeck.api.client import Client
from quarterdeck.api.methods.conversations import ReadBody, ReadEntries
from quarterdeck.api.methods.engine import Watch
from quarterdeck.bridges.acp import directory
from quarterdeck.bridges.acp.permissions import Permissions
from quarterdeck.bridges.acp.updates import Narrator, is_message
from quarterdeck.domain.base import Json
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.entries import Entry
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import ConversationSignal, EntryChanged, EntryGrew

_log = logging.getLogger(__name__)


@dataclass(eq=False)
class Spoken:
    """A prompt of this client's, from when it is sent until its turn has ended."""

    text: str
    message: str | None = None  # the engine's id
    inserted: asyncio.Future[str] = field(default_factory=asyncio.Future)  # ACP's id, once it is in the transcript
    abandoned: asyncio.Future[None] = field(default_factory=asyncio.Future)

    def abandon(self) -> None:
        if not self.abandoned.done():
            self.abandoned.set_result(None)


def _state_of(conversation: Conversation) -> Json:
    if conversation.turn != "idle":
        return {"state": "running" if conversation.asking is None else "requires_action"}
    if conversation.trouble:
        return {"state": "idle", "stopReason": "error"}
    return {"state": "idle", "stopReason": "cancelled" if conversation.held else "end_turn"}


class EditorSession:
    """Events only prompt a fresh look at the engine, so a late one can never bring back an old title or state."""

    def __init__(
        self,
        session_id: str,
        target: directory.Target,
        client: Client,
        editor: Connection,
        permissions: Permissions,
        version: int,
    ) -> None:
        self.id = session_id
        self.target = target
        self.spoken: list[Spoken] = []
        self._client = client
        self._editor = editor
        self._permissions = permissions
        self._version = version
        self._following: str | None = None
        self._narrator = Narrator("", version)
        self._first = 0  # entries before this one are history that the client did not ask for
        self._unsettled = 0  # entries from this one on may hold something that the client lacks
        self._title: str | None = None
        self._usage: Json | None = None
        self._state = "idle"
        self.telling = asyncio.Lock()  # first come, first served, which keeps updates in order
        self._jobs: set[asyncio.Task[None]] = set()
        self._refresh_due = False
        self._closed = False

    async def open(self, *, replay: bool) -> None:
        async with self.telling:
            await self._follow(from_start=replay)
            if replay and self._version == 2:
                await self._tell([{"sessionUpdate": "replay_complete"}])
        self.refresh_soon()

    def close(self) -> None:
        self._closed = True
        self._permissions.withdraw(self.id)
        for spoken in self.spoken:
            spoken.abandon()
        for job in self._jobs:
            job.cancel()

    def on_signal(self, signal: ConversationSignal) -> None:
        if signal.conversation == self._following:
            self._soon(lambda: self._apply(signal))

    def refresh_soon(self) -> None:
        if not self._refresh_due:
            self._refresh_due = True
            self._soon(self._refresh)

    async def catch_up(self) -> None:
        """Returns when the client has everything that the engine holds now."""
        async with self.telling:
            await self._refresh()
            await self._read_on()

    async def end_turn(self, spoken: Spoken, ending: Json) -> None:
        async with self.telling:
            self.spoken.remove(spoken)
            if spoken.inserted.done():
                await self._set_state({"state": "idle", **ending}, always=True)
        self.refresh_soon()

    def _soon(self, work: Callable[[], Awaitable[None]]) -> None:
        async def in_turn() -> None:
            async with self.telling:
                try:
                    await work()
                except (KnownError, ConnectionError) as error:  # the client's next request will hear of it
                    _log.info("Session %s could not be updated: %s", self.id, error)

        if not self._closed:
            job = asyncio.create_task(in_turn())
            self._jobs.add(job)
            job.add_done_callback(self._jobs.discard)

    async def _refresh(self) -> None:
        self._refresh_due = False
        self.target = await directory.find(self._client, self.id)
        await self._follow(from_start=True)
        if self.target.title != self._title:
            self._title = self.target.title
            await self._tell([{"sessionUpdate": "session_info_update", "title": self._title}])
        if conversation := self.target.conversation:
            if conversation.context and (usage := conversation.context.model_dump()) != self._usage:
                self._usage = usage
                await self._tell([{"sessionUpdate": "usage_update", **usage}])
            state = _state_of(conversation)
            if state["state"] != "idle":
                await self._set_state(state)
            elif self._state != "idle" and not any(spoken.inserted.done() for spoken in self.spoken):
                await self._read_on()
                await self._set_state(state)
        if not self._closed:
            await self._permissions.refresh(self.id, self.target)

    async def _follow(self, *, from_start: bool) -> None:
        """Moves to the target's conversation, which is new after the first message and after a handover."""
        conversation = self.target.conversation
        if conversation is None or conversation.id == self._following:
            return
        self._following, self._narrator = conversation.id, Narrator(conversation.id, self._version)
        await self._client.call(Watch(topic=f"conversation/{conversation.id}"))
        total = 0 if from_start else (await self._client.call(ReadEntries(conversation=conversation.id, limit=1))).total
        self._first = self._unsettled = total
        await self._read_on()

    async def _read_on(self) -> None:
        start = self._unsettled
        while self._following:
            page = await self._client.call(ReadEntries(conversation=self._following, start=start))
            for entry in page.entries:
                await self._show(self._following, entry)
                start = entry.position + 1
                self._unsettled = entry.position
            if not page.entries or start >= page.total:
                return

    async def _apply(self, signal: ConversationSignal) -> None:
        if signal.conversation != self._following:
            return
        if isinstance(signal, EntryChanged) and signal.entry.position >= self._first:
            await self._show(signal.conversation, signal.entry)
        elif isinstance(signal, EntryGrew) and signal.position >= self._first:
            if (updates := self._narrator.grew(signal.position, signal.offset, signal.text)) is not None:
                await self._tell(updates)
                return
            page = await self._client.call(
                ReadEntries(conversation=signal.conversation, start=signal.position, limit=1)
            )
            for entry in page.entries:
                await self._show(signal.conversation, entry)

    async def _show(self, conversation: str, entry: Entry) -> None:
        while is_message(entry) and len(entry.text) < entry.size:
            rest = ReadBody(conversation=conversation, position=entry.position, offset=len(entry.text))
            body = await self._client.call(rest)
            entry = entry.model_copy(update={"text": entry.text + body.text, "size": body.size if body.text else 0})
        own = self._own(entry)
        updates = list(self._narrator.changed(entry))
        if own is None or self._version == 2:  # a v1 client shows its own prompt by itself
            await self._tell(updates)
        if own:
            own.inserted.set_result(self._narrator.id_of(entry.position))
            await self._set_state({"state": "running"})

    def _own(self, entry: Entry) -> Spoken | None:
        if entry.role != "user" or self._narrator.knows(entry.position):
            return None
        return next((each for each in self.spoken if not each.inserted.done() and each.text == entry.text), None)

    async def _set_state(self, state: Json, *, always: bool = False) -> None:
        if self._version == 2 and (always or state["state"] != self._state):
            await self._tell([{"sessionUpdate": "state_update", **state}])
        self._state = state["state"]

    async def _tell(self, updates: Iterable[Json]) -> None:
        for update in updates:
            if not self._closed:
                await self._editor.send_notification("session/update", {"sessionId": self.id, "update": update})
