"""Speaking to a project's coordinator, which the first message starts."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from sqlmodel import col

from quarterdeck.agents.session import PromptFile
from quarterdeck.domain.agents import Agent
from quarterdeck.domain.base import Phrase
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import ProjectChanged, ResultAdded
from quarterdeck.engine.coordinator import checkout
from quarterdeck.engine.coordinator.handover import hand_over, new_coordinator, put_in_charge
from quarterdeck.engine.coordinator.reports import state_of_work
from quarterdeck.engine.coordinator.turn_policy import CoordinatorPolicy
from quarterdeck.engine.coordinator.wakes import seconds_to_gather
from quarterdeck.engine.core import sending
from quarterdeck.engine.core.agents import choose_model
from quarterdeck.engine.core.budget import person_acted
from quarterdeck.engine.core.conversation_rows import remind
from quarterdeck.engine.core.core import Core, Service
from quarterdeck.engine.core.drafts import save_draft
from quarterdeck.engine.core.lookup import find_conversation, find_project
from quarterdeck.engine.core.roles import find_role, take_role
from quarterdeck.engine.core.turns.messages import check_text, earlier_try, queue_message
from quarterdeck.engine.core.turns.recap import forget_session
from quarterdeck.store.announcements import TaskMoved
from quarterdeck.store.cards import conversation_view
from quarterdeck.store.entries import Transcript
from quarterdeck.store.tables.conversations import ConversationRow, MessageRow
from quarterdeck.store.tables.projects import ProjectRow
from quarterdeck.store.transaction import Tx


class Coordinators(Service):
    """Starts, replaces and wakes each project's coordinator."""

    def __init__(self, core: Core) -> None:
        super().__init__(core)
        self._news: dict[str, asyncio.Event] = {}  # by project, while its results wait for others
        core.hooks.policies["coordinator"] = CoordinatorPolicy(core)
        core.hooks.removing_project.append(lambda project: checkout.clear(core.home, project))

    async def start(self) -> None:
        self.store.bus.on(ResultAdded, lambda event: self._wake_soon(event.project))
        self.store.bus.on(ProjectChanged, lambda event: self._wake_soon(event.project.id))
        self.store.bus.on(TaskMoved, lambda news: self._wake_soon(news.project))
        query = "SELECT DISTINCT project FROM results WHERE NOT delivered"
        for (project,) in await self.store.read(lambda tx: tx.sql(query).fetchall()):
            self._wake_soon(project)
        for row in await self.store.read(lambda tx: tx.all(ProjectRow, col(ProjectRow.coordinator).is_not(None))):
            self.core.jobs.spawn(checkout.recover(self.core.home, row), project=row.id)

    async def say(
        self,
        caller: Caller,
        project: str,
        text: str,
        *,
        agent: str | None = None,
        role: str | None = None,
        files: Sequence[PromptFile] = (),
        separate: bool = False,
        now: bool = False,
        model: str | None = None,
        effort: str | None = None,
    ) -> MessageRow:
        check_text(text, has_files=bool(files))
        owner = await self.store.read(lambda tx: find_project(tx, project))
        lead = await self._row(owner.coordinator) if owner.coordinator and not separate else None
        try:
            preset = await self.store.read(lambda tx: find_role(tx, role)) if role else None
            name = await self._agent_for(lead, agent or (preset.agent if preset and not lead else None))
            await self.core.models.check(name, owner.id, model, effort)
            kept = await sending.keep_files(self.core, name, files)
        except KnownError:
            await self.store.write(lambda tx: save_draft(tx, caller, lead.id if lead else owner.id, text))
            raise

        def say(tx: Tx) -> MessageRow:
            if earlier := earlier_try(tx, caller):
                return earlier
            current = tx.project(owner.id)
            if current.coordinator and not separate:
                row = tx.conversation(current.coordinator)
                if lead and row.agent != name and row.turn == "idle":
                    forget_session(tx, row)
                    row.agent = name
                    row.chosen = {}
                    row.options = []
                    row.recap = None
            else:
                row = new_coordinator(tx, caller, current, name)
                take_role(row, preset)
                current.coordinator = current.coordinator or row.id
            choose_model(row, model, effort)
            for place in (owner.id, row.id):
                save_draft(tx, caller, place, "", only_if=text)
            return queue_message(tx, row, text, role="user", caller=caller, attachments=kept, now=now)

        return await self.store.write(say)

    async def replace(
        self, caller: Caller, project: str, agent: str | None, model: str | None = None, effort: str | None = None
    ) -> Conversation:
        """Returns once the new coordinator has taken its brief. If it cannot, the old one is in charge again."""

        def switch(tx: Tx) -> MessageRow:
            person_acted(tx, owner.id, caller)
            brief = earlier_try(tx, caller) or hand_over(tx, tx.project(owner.id), name, caller)
            choose_model(tx.conversation(brief.conversation), model, effort)
            return brief

        owner = await self.store.read(lambda tx: find_project(tx, project))
        if owner.coordinator is None:
            raise KnownError("coordinator.NO_COORDINATOR", project=owner.name)
        name = (await self.eligible(agent or (await self._row(owner.coordinator)).agent)).name
        await self.core.models.check(name, owner.id, model, effort)
        brief = await self.store.write(switch)
        await sending.wait_for_turn(self.core, brief.id)
        await self.core.turns.stop(owner.coordinator, hold=False)
        await self.core.sessions.close(owner.coordinator)
        return await self.store.read(lambda tx: conversation_view(tx, tx.conversation(brief.conversation)))

    async def promote(self, caller: Caller, conversation: str) -> Conversation:
        def promote(tx: Tx) -> Conversation:
            row = find_conversation(tx, conversation)
            if row.kind != "coordinator":
                raise KnownError("coordinator.NOT_A_COORDINATOR")
            person_acted(tx, row.project, caller)
            if tx.project(row.project).coordinator != row.id:
                put_in_charge(tx, row)
                Transcript(tx, row.id).note(Phrase.of("coordinator.promoted"))
                remind(row, f"You are now the coordinator in charge.\n{state_of_work(tx, row.project)}")
            return conversation_view(tx, row)

        return await self.store.write(promote)

    async def eligible(self, name: str | None) -> Agent:
        """Only an agent that takes a system prompt may coordinate."""
        if name is None:
            if agent := next((each for each in await self.core.agents.candidates() if each.can_coordinate), None):
                return agent
            raise KnownError("coordinator.NO_ELIGIBLE_AGENT")
        agent = await self.core.agents.usable(name)
        if not (agent.handshake and agent.handshake.capabilities.system_prompt):
            raise KnownError("agents.ACP_SYSTEM_PROMPT_UNSUPPORTED", agent=agent.name)
        return agent

    async def _row(self, conversation: str) -> ConversationRow:
        return await self.store.read(lambda tx: tx.conversation(conversation))

    async def _agent_for(self, lead: ConversationRow | None, wanted: str | None) -> str:
        if lead and (wanted is None or wanted.casefold() == lead.agent.casefold()):
            return lead.agent
        if lead and (lead.introduced or lead.turn != "idle"):  # one that never got going has nothing to hand over
            raise KnownError("coordinator.COORDINATOR_EXISTS", agent=lead.agent, wanted=wanted)
        return (await self.eligible(wanted)).name

    def _wake_soon(self, project: str) -> None:
        if news := self._news.get(project):
            news.set()
        self.core.jobs.pump((self, project), lambda: self._wake(project), project=project)

    async def _wake(self, project: str) -> None:
        def look(tx: Tx) -> tuple[str | None, float]:
            row = tx.get(ProjectRow, project)
            if row is None or row.paused:
                return None, 0
            return row.coordinator, seconds_to_gather(tx, project, self.core.timings)

        news = self._news[project] = asyncio.Event()
        try:
            coordinator, seconds = await self.store.read(look)
            if coordinator and seconds:
                with suppress(TimeoutError):
                    await asyncio.wait_for(news.wait(), seconds)
                self._wake_soon(project)
            elif coordinator:
                self.core.turns.kick(coordinator, project)
        finally:
            del self._news[project]
