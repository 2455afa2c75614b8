"""Renaming, here and in the agent's own list of sessions."""

import logging
from contextlib import suppress

from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.titles import required_title, tidy_title
from quarterdeck.engine.core.agents import find_agent
from quarterdeck.engine.core.core import Core, Service
from quarterdeck.engine.core.lookup import find_conversation
from quarterdeck.engine.core.turn_policy import Outcome
from quarterdeck.store.cards import conversation_view
from quarterdeck.store.tables.conversations import ConversationRow
from quarterdeck.store.transaction import Tx

# The agent heard the request and said no. After any other failure the title stands, and is sent later.
_REFUSED = ("AGENT_ERROR", "ANSWER_UNREADABLE")

log = logging.getLogger(__name__)


class Titles(Service):
    """Renames conversations, and tells their agents."""

    def __init__(self, core: Core) -> None:
        super().__init__(core)
        core.hooks.turn_ended.append(self._on_turn_ended)

    async def rename(self, conversation: str, title: str) -> Conversation:
        title = required_title(title)

        def rename(tx: Tx) -> tuple[str, dict[str, object]]:
            row = find_conversation(tx, conversation)
            before: dict[str, object] = {name: getattr(row, name) for name in ("title", "title_fixed", "title_unsent")}
            row.title = title
            row.title_fixed = True
            row.title_unsent = True
            return row.id, before

        def undo(tx: Tx) -> None:
            row = tx.conversation(conversation_id)
            if row.title == title:
                row.sqlmodel_update(before)

        conversation_id, before = await self.store.write(rename)
        async with self.core.sessions.alone(conversation_id):
            try:
                await self._tell_agent(conversation_id)
            except KnownError as error:
                if error.code in _REFUSED:
                    await self.store.write(undo)
                    raise
                log.info("The title of %s will be sent later: %s", conversation_id, error.in_english())
            return await self.store.read(lambda tx: conversation_view(tx, tx.conversation(conversation_id)))

    def _on_turn_ended(self, tx: Tx, row: ConversationRow, outcome: Outcome) -> None:
        async def catch_up() -> None:
            async with self.core.sessions.alone(row.id):
                with suppress(KnownError):
                    await self._tell_agent(row.id)

        if row.title_unsent and outcome.completed:
            tx.then(lambda: self.core.jobs.spawn(catch_up(), project=row.project))

    async def _tell_agent(self, conversation: str) -> None:
        def look(tx: Tx) -> tuple[ConversationRow, bool]:
            row = tx.conversation(conversation)
            handshake = find_agent(tx, row.agent).handshake
            return row, handshake is not None and handshake.capabilities.title

        def keep(tx: Tx) -> None:
            current = tx.conversation(conversation)
            if current.title == row.title:
                current.title = tidy_title(stored) or row.title
                current.title_unsent = False

        row, advertised = await self.store.read(look)
        if not (advertised and row.title_unsent and row.session):
            return
        if live := self.core.sessions.live(conversation):
            stored = await live.connection.set_title(row.session, row.title)
        elif row.sandboxed:  # only an agent in that sandbox has the session; it is told after its next turn
            return
        else:
            async with self.core.agents.briefly(row.agent) as connection:
                stored = await connection.set_title(row.session, row.title)
        await self.core.recorder.flush()  # the agent's echo of the new title must not look like a title of its own
        await self.store.write(keep)
