"""Which models an agent offers. It says so only once it has a session."""

import asyncio
from contextlib import suppress

from quarterdeck.agents.session import SessionSpec
from quarterdeck.domain.agents import SessionOption
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.models import EFFORT, MODEL, model_choice, option_for, require_offered
from quarterdeck.engine.core.agents.records import required_row
from quarterdeck.engine.core.agents.service import Agents
from quarterdeck.store.store import Store
from quarterdeck.store.tables.conversations import ConversationRow
from quarterdeck.store.transaction import Tx


class Models:
    """Lists an agent's models and efforts, and refuses a choice that is not among them."""

    def __init__(self, store: Store, agents: Agents) -> None:
        self._store = store
        self._agents = agents
        self._known: dict[tuple[str, ...], list[SessionOption]] = {}
        self._asking = asyncio.Lock()  # each process is a few hundred megabytes

    async def offered(self, agent: str, model: str | None = None, *, afresh: bool = False) -> list[SessionOption]:
        """The options for the model and for the effort, as they are with `model` chosen. No prompt is sent."""
        row = await self._store.read(lambda tx: required_row(tx, agent))
        key = (row.name, model or "", row.fingerprint, repr((row.command, row.env, row.keyring_entry)))
        if afresh:
            self._known.pop(key, None)
        if key not in self._known:
            async with self._asking:
                if key not in self._known:
                    self._known[key] = await self._ask(row.name, model)
        return self._known[key]

    async def check(self, agent: str, project: str, model: str | None, effort: str | None) -> None:
        """The project's latest session of the agent usually tells, and then no process is started."""
        if not model_choice(model, effort):
            return
        seen = await self._store.read(lambda tx: _latest_options(tx, agent, project))
        for known in (seen, self._last_asked(agent, model)):
            with suppress(KnownError):
                _require(agent, known, model, effort)
                return
        _require(agent, await self.offered(agent, model, afresh=True), model, effort)

    def _last_asked(self, agent: str, model: str | None) -> list[SessionOption]:
        return next((found for key, found in reversed(self._known.items()) if key[:2] == (agent, model or "")), [])

    async def _ask(self, agent: str, model: str | None) -> list[SessionOption]:
        async with self._agents.briefly(agent) as connection:
            session = await connection.new_session(SessionSpec(self._store.home, "ask"))
            try:
                await connection.choose_model(model_choice(model, None))
                return [option for each in (MODEL, EFFORT) if (option := option_for(connection.options, each))]
            finally:
                with suppress(KnownError):  # not every agent can
                    await connection.delete_session(session.id)


def choose_model(row: ConversationRow, model: str | None, effort: str | None) -> None:
    """It holds from the next turn. An effort that was chosen for another model ends with that model."""
    choice = model_choice(model, effort)
    kept = {name: value for name, value in row.chosen.items() if not (name == EFFORT and MODEL in choice)}
    row.chosen = kept | choice


def _latest_options(tx: Tx, agent: str, project: str) -> list[SessionOption]:
    query = "SELECT id FROM conversations WHERE project = ? AND agent = ? AND options != '[]' ORDER BY changed_at DESC"
    found = tx.sql(f"{query} LIMIT 1", project, agent).fetchone()
    return tx.conversation(found[0]).options if found else []


def _require(agent: str, options: list[SessionOption], model: str | None, effort: str | None) -> None:
    for category, name in model_choice(model, effort).items():
        require_offered(agent, options, category, str(name))
