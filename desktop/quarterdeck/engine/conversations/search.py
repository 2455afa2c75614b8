"""Search, and keeping its index up to date between turns."""

import asyncio

from quarterdeck.engine.core.core import Service
from quarterdeck.engine.core.lookup import find_conversation, find_project
from quarterdeck.store.announcements import ConversationCreated, LateOutput, TurnEnded
from quarterdeck.store.search import Match, index_some, search
from quarterdeck.store.transaction import Tx

_ADDS_TEXT = (ConversationCreated, TurnEnded, LateOutput)
# Indexing waits, so that the work which follows a turn goes first. Search also reads what is not indexed yet.
_LULL_SECONDS = 0.5


class Search(Service):
    """Searches transcripts, and indexes new text between turns."""

    async def start(self) -> None:
        self.store.bus.on_any(_ADDS_TEXT, lambda _: self.core.jobs.pump(self, self._catch_up_soon))
        self.core.jobs.pump(self, self.catch_up)

    async def find(self, text: str, *, project: str | None, conversation: str | None, limit: int) -> list[Match]:
        def find(tx: Tx) -> list[Match]:
            project_id = find_project(tx, project).id if project else None
            conversation_id = find_conversation(tx, conversation).id if conversation else None
            return search(tx, text, project=project_id, conversation=conversation_id, limit=limit)

        return await self.store.read(find)

    async def catch_up(self) -> None:
        while await self.store.write_eventually(index_some):
            pass

    async def _catch_up_soon(self) -> None:
        await asyncio.sleep(_LULL_SECONDS)
        await self.catch_up()
