"""Deletes the attachments that no message or transcript refers to any more."""

import asyncio

from quarterdeck.domain.events import ConversationRemoved, ProjectRemoved
from quarterdeck.engine.core.core import Service
from quarterdeck.engine.core.turns import attachments
from quarterdeck.store.transaction import Tx

_IN_MESSAGES = "SELECT json_extract(value, '$.id') FROM messages, json_each(messages.attachments)"
_IN_ENTRIES = (
    "SELECT json_extract(value, '$.id') FROM entries, json_each(entries.data, '$.attachments')"
    " WHERE instr(entries.data, '\"attachments\"')"
)


class UnusedAttachments(Service):
    """Looks as the engine starts, and whenever a conversation or a project is removed."""

    async def start(self) -> None:
        self.store.bus.on(ConversationRemoved, self._delete_soon)
        self.store.bus.on(ProjectRemoved, self._delete_soon)
        self._delete_soon()

    def _delete_soon(self, _: object = None) -> None:
        self.core.jobs.pump("unused attachments", self.delete)

    async def delete(self) -> None:
        stored = await asyncio.to_thread(attachments.stored_ids, self.core.home)
        if stored:
            unused = await self.store.read(lambda tx: _unused(tx, stored))
            await asyncio.to_thread(attachments.delete_unless_recent, self.core.home, unused)


def _unused(tx: Tx, stored: set[str]) -> set[str]:
    unused = stored - {attachment for (attachment,) in tx.sql(_IN_MESSAGES)}
    if unused:  # a fork has only the entries, and reading them all is slow
        unused -= {attachment for (attachment,) in tx.sql(_IN_ENTRIES)}
    return unused
