"""Ends the pause of an agent that reached its provider's usage limit."""

import asyncio
import time

from sqlalchemy import func

from quarterdeck.domain.agents import Agent
from quarterdeck.domain.base import Phrase
from quarterdeck.domain.events import AgentChanged, ProjectChanged
from quarterdeck.engine.core.agents import all_agents, change_agent, find_agent
from quarterdeck.engine.core.budget import may_work
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.core.turns.messages import resume
from quarterdeck.store.announcements import UsageLimitReached
from quarterdeck.store.entries import Transcript
from quarterdeck.store.tables.conversations import ConversationRow
from quarterdeck.store.transaction import Tx


class Limits:
    """Resumes work once an agent's usage limit is over."""

    least_wait: float = 60  # an agent may name a time that has passed already
    blind_retry: float = 30 * 60  # for one that names none
    clock_check: float = 60  # timers stand still while the machine sleeps, so a long wait is taken in short ones

    def __init__(self, core: Core) -> None:
        self._core = core
        self._store = core.store
        self._timer: asyncio.TimerHandle | None = None
        self._reported: dict[str, float] = {}
        self._anything_limited = False

    async def start(self) -> None:
        self._store.bus.on(AgentChanged, self._on_agent_changed)
        self._store.bus.on(UsageLimitReached, lambda _: self._look_soon())
        self._store.bus.on(ProjectChanged, self._on_project_changed)
        self._look_soon()

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    async def is_awaited(self) -> bool:
        """Whether work will go on by itself at a known time."""

        def has_waiting_work(tx: Tx) -> bool:
            queued = tx.sql("SELECT 1 FROM cards WHERE lane = 'in_progress' LIMIT 1").fetchone()
            return bool(queued) or any(_opted_in(tx, row) for row in _stopped_by_limit(tx))

        return self._timer is not None and await self._store.read(has_waiting_work)

    async def lift(self, name: str) -> Agent:
        def lift(tx: Tx) -> Agent:
            agent = find_agent(tx, name)
            change_agent(tx, agent.name, limited_until=None)
            for row in _stopped_by_limit(tx):
                if row.agent == agent.name:
                    resume(tx, row)
            return find_agent(tx, name)

        return await self._store.write(lift)

    def _on_agent_changed(self, event: AgentChanged) -> None:
        if event.agent.limited_until is not None:
            self._reported[event.agent.name] = time.time()
        if event.agent.limited_until is not None or self._anything_limited:
            self._look_soon()

    def _on_project_changed(self, _: ProjectChanged) -> None:
        if self._anything_limited:
            self._look_soon()

    def _look_soon(self) -> None:
        self._core.jobs.pump(self, self._look)

    async def _look(self) -> None:
        next_due = await self._store.write_eventually(self._release_what_is_due)
        self.close()
        if next_due is not None:
            wait = min(max(next_due - time.time(), 0), self.clock_check)
            self._timer = asyncio.get_running_loop().call_later(wait, self._look_soon)

    def _release_what_is_due(self, tx: Tx) -> float | None:
        """Returns when to look again."""
        stopped = _stopped_by_limit(tx)
        resumable = [row for row in stopped if _opted_in(tx, row)]
        limited = {agent.name: agent.limited_until for agent in all_agents(tx) if agent.limited_until is not None}
        self._anything_limited = bool(stopped or limited)
        later: list[float] = []
        for name, until in list(limited.items()):
            tries = [row.changed_at + self.blind_retry for row in resumable if row.agent == name]
            if not (until or tries):
                continue
            due = max(until or max(tries), self._reported.get(name, 0) + self.least_wait)
            if due > tx.now:
                later.append(due)
            else:
                change_agent(tx, name, limited_until=None)
                del limited[name]
        for row in resumable:
            if row.agent in limited:
                continue
            due = row.changed_at + self.least_wait
            if due > tx.now:
                later.append(due)
            elif may_work(tx, tx.project(row.project)):
                Transcript(tx, row.id).note(Phrase.of("budget.resumed_after_limit", agent=row.agent))
                resume(tx, row)
        return min(later, default=None)


def _stopped_by_limit(tx: Tx) -> list[ConversationRow]:
    rows = tx.all(ConversationRow, func.json_extract(ConversationRow.trouble, "$.kind") == "limit")
    return [row for row in rows if row.turn == "idle" and not (row.archived or row.held or row.replaced_by)]


def _opted_in(tx: Tx, row: ConversationRow) -> bool:
    return tx.project(row.project).rules.resume_after_limit
