"""Sessions that were begun in the agent's own terminal."""

from pathlib import Path

from quarterdeck.agents.session import SessionSpec
from quarterdeck.domain.agents import ListedSession
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.titles import title_from_agent, title_from_message
from quarterdeck.engine.core.agents import find_agent
from quarterdeck.engine.core.conversation_rows import new_row
from quarterdeck.engine.core.core import Service
from quarterdeck.engine.core.lookup import find_project
from quarterdeck.engine.core.turns.apply_updates import apply_updates, close_tool_calls
from quarterdeck.store.cards import conversation_view
from quarterdeck.store.entries import Transcript
from quarterdeck.store.tables.conversations import ConversationRow
from quarterdeck.store.transaction import Tx


class Imports(Service):
    """Lists an agent's own sessions, and imports one as a conversation."""

    async def sessions(self, project: str, agent: str) -> list[tuple[ListedSession, str | None]]:
        """Each with the conversation that holds it already, if one does."""
        owner = await self.store.read(lambda tx: find_project(tx, project))
        async with self.core.agents.briefly(agent) as connection:
            folders = [repository.working_folder() for repository in owner.repositories]
            listed = [each for folder in folders for each in await connection.list_sessions(folder)]
        known = await self.store.read(lambda tx: _known(tx, agent))
        return [(each, known.get(each.id)) for each in listed]

    async def bring_in(self, caller: Caller, project: str, agent: str, session: str) -> Conversation:
        def create(tx: Tx) -> Conversation:
            if existing := _known(tx, agent).get(session):
                return conversation_view(tx, tx.conversation(existing))
            row = new_row(tx, caller, find_project(tx, project).id, find_agent(tx, agent).name, folder=listed.cwd)
            tx.insert(row.sqlmodel_update({"session": session, "introduced": True}))
            apply_updates(tx, row.id, history)
            close_tool_calls(tx, row)
            opening = "".join(entry.text for entry in Transcript(tx, row.id).page(0, 1))
            row.title = title_from_agent(listed.title) or title_from_message(opening)
            row.unread = False
            return conversation_view(tx, row)

        found = [each for each, _ in await self.sessions(project, agent) if each.id == session]
        if not found:
            raise KnownError("library.SESSION_NOT_FOUND", agent=agent, session=session)
        listed = found[0]
        async with self.core.agents.briefly(agent, Path(listed.cwd)) as connection:
            history = await connection.history(session, SessionSpec(Path(listed.cwd), "ask"))
        return await self.store.write(create)


def _known(tx: Tx, agent: str) -> dict[str | None, str]:
    return {row.session: row.id for row in tx.all(ConversationRow, ConversationRow.agent == find_agent(tx, agent).name)}
