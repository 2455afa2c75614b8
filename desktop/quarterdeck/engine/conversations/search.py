"""Search, and keeping its index up to date between turns."""

import asyncio

from quarterdeck.domain.events import ConversationChanged
from quarterdeck.engine.core.core import Service
from quarterdeck.engine.core.lookup import find_conversation, find_project
from quarterdeck.store.search import Match, index_some, search
from quarterdeck.store.transaction import Tx

_LULL_SECONDS = 0.5  # the end of a turn sets off work that somebody waits for, and search reads what is not indexed yet


class Search(Service):
    async def start(self) -> None:
        self.store.bus.on(ConversationChanged, self._on_changed)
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

    def _on_changed(self, event: ConversationChanged) -> None:
        if event.conversation.turn == "idle":
            self.core.jobs.pump(self, self._catch_up_soon)
