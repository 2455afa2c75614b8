"""Setting triggers up, and passing their events to the coordinator turn by turn."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from sqlmodel import col

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import ProjectRemoved, RequestChanged
from quarterdeck.domain.triggers import Firing, ScheduleSource, Source, Trigger, TriggerSecrets
from quarterdeck.engine.core.budget import person_acted
from quarterdeck.engine.core.core import Core, Service
from quarterdeck.engine.core.lookup import find_project
from quarterdeck.engine.core.turn_policy import Outcome
from quarterdeck.engine.core.turns.messages import last_answer
from quarterdeck.engine.triggers import proposals, transactions
from quarterdeck.engine.triggers.listener import backlog_full
from quarterdeck.engine.triggers.schedules import Schedule
from quarterdeck.engine.triggers.supervisor import Supervisor
from quarterdeck.engine.triggers.transactions import find_trigger, triggers_of, view_of
from quarterdeck.engine.triggers.validation import check_secrets, checked_source, checked_words
from quarterdeck.engine.triggers.vault import Vault
from quarterdeck.store.columns import new_id
from quarterdeck.store.tables.conversations import ConversationRow
from quarterdeck.store.tables.projects import ProjectRow
from quarterdeck.store.tables.triggers import FiringRow, TriggerRow
from quarterdeck.store.transaction import Tx

_ENGINE = Caller("", "engine")


class Triggers(Service):
    """Adds, changes and removes triggers, and passes their events on."""

    def __init__(self, core: Core) -> None:
        super().__init__(core)
        self._vault = Vault(core.home)
        self._supervisor = Supervisor(core, self._vault)
        self._changing = asyncio.Lock()
        self._leaving: dict[str, list[TriggerRow]] = {}  # of projects that are about to be removed
        core.hooks.turn_ended.append(self._on_turn_ended)
        core.hooks.removing_project.append(self._before_removal)

    async def start(self) -> None:
        self.store.bus.on(ProjectRemoved, lambda event: self._on_project_removed(event.project))
        self.store.bus.on(RequestChanged, self._on_request_changed)
        for row in await self.store.read(lambda tx: tx.all(TriggerRow)):
            self._supervisor.start(row)
        await self._follow_answers()

    async def has_work(self) -> bool:
        return bool(self._supervisor)

    async def of_project(self, project: str) -> list[Trigger]:
        return await self.store.read(
            lambda tx: [view_of(tx, row) for row in triggers_of(tx, find_project(tx, project).id)]
        )

    async def get(self, project: str, trigger: str) -> Trigger:
        return await self.store.read(lambda tx: view_of(tx, find_trigger(tx, project, trigger)))

    async def history(self, project: str, trigger: str, limit: int) -> list[Firing]:
        def read(tx: Tx) -> list[Firing]:
            its = FiringRow.trigger == find_trigger(tx, project, trigger).id
            return [each.view() for each in tx.all(FiringRow, its, order=col(FiringRow.id).desc(), limit=limit)]

        return await self.store.read(read)

    async def preview(self, schedule: ScheduleSource, count: int) -> list[float]:
        return await asyncio.to_thread(lambda: Schedule(schedule).next_runs(time.time(), count))

    async def save(
        self,
        caller: Caller,
        project: str,
        trigger: str | None,
        name: str,
        instruction: str,
        source: Source,
        secrets: TriggerSecrets | None,
    ) -> Trigger:
        def save(tx: Tx) -> TriggerRow:
            _check_name(tx, draft)
            row = find_trigger(tx, project, draft.id) if trigger else tx.insert(draft)
            if row.source != draft.source:
                row.since = tx.now
            row.name = draft.name
            row.instruction = draft.instruction
            row.source = draft.source
            row.secrets_in = draft.secrets_in
            row.problem = None
            proposals.close(tx, row, None)  # its question no longer says what would be confirmed
            return row

        draft = await self.store.read(lambda tx: _draft(tx, project, trigger, name, instruction, source))
        if source.kind in ("webhook", "slack"):
            await self._keep_secrets(draft, secrets or TriggerSecrets())
        try:
            return await self._change(caller, save)
        except KnownError:
            if trigger is None:
                await self._vault.remove(draft.id, draft.secrets_in)
            raise

    async def propose(self, conversation: str, name: str, instruction: str, source: Source) -> None:
        def propose(tx: Tx) -> None:
            row = _draft(tx, tx.conversation(conversation).project, None, name, instruction, source)
            row.state = "proposed"
            proposals.ask(tx, conversation, tx.insert(row))
            transactions.announce(tx, row)

        await self.core.recorder.flush()
        await self.store.write(propose)

    async def confirm(self, caller: Caller, project: str, trigger: str) -> Trigger:
        def confirm(tx: Tx) -> TriggerRow:
            row = find_trigger(tx, project, trigger)
            if row.state == "proposed":
                row.state = "active"
                row.since = tx.now
                proposals.close(tx, row, proposals.CONFIRM)
            return row

        return await self._change(caller, confirm)

    async def pause(self, caller: Caller, project: str, trigger: str, *, paused: bool) -> Trigger:
        def pause(tx: Tx) -> TriggerRow:
            row = _confirmed(find_trigger(tx, project, trigger))
            if paused:
                row.state = "paused"
                row.problem = None
            elif row.state == "paused":
                row.state = "active"
                row.since = tx.now
                transactions.release(tx, row)
            return row

        return await self._change(caller, pause)

    async def run_now(self, caller: Caller, project: str, trigger: str) -> Trigger:
        def run(tx: Tx) -> Trigger:
            row = _confirmed(find_trigger(tx, project, trigger))
            person_acted(tx, row.project, caller)
            event = transactions.Incoming(
                transactions.BY_HAND + (caller.request_id or new_id()), Phrase.of("triggers.ran_by_hand")
            )
            if transactions.record(tx, row, [event]) == "full":
                raise backlog_full()
            return view_of(tx, row)

        return await self.store.write(run)

    async def remove(self, caller: Caller, project: str, trigger: str) -> None:
        def remove(tx: Tx) -> TriggerRow:
            row = find_trigger(tx, project, trigger)
            person_acted(tx, row.project, caller)
            proposals.close(tx, row, proposals.DECLINE)
            transactions.withdraw(tx, row)
            transactions.announce(tx, row)
            tx.delete(row)
            for other in triggers_of(tx, row.project):  # they may have been waiting for its thread
                transactions.release(tx, other)
            return row

        async def remove_and_stop() -> None:
            async with self._changing:
                await self._forget(await self.store.write(remove))

        await asyncio.shield(remove_and_stop())

    async def _change(self, caller: Caller, change: Callable[[Tx], TriggerRow]) -> Trigger:
        """Makes a change, and has the trigger's listener follow it even if the caller gives up."""

        def announced(tx: Tx) -> TriggerRow:
            row = change(tx)
            person_acted(tx, row.project, caller)
            transactions.announce(tx, row)
            return row

        async def change_and_follow() -> TriggerRow:
            async with self._changing:
                row = await self.store.write(announced)
                await self._supervisor.stop(row.id)
                self._supervisor.start(row)
                return row

        row = await asyncio.shield(change_and_follow())
        await self._supervisor.first_try(row.id)
        return await self.get(row.project, row.id)

    async def _keep_secrets(self, row: TriggerRow, typed: TriggerSecrets) -> None:
        given = {name: value.strip() for name, value in typed.model_dump().items() if value.strip()}
        if row.secrets_in and not given:
            return
        kept = TriggerSecrets()
        with suppress(KnownError):  # lost ones are what the person may be replacing
            kept = await self._vault.get(row.id, row.secrets_in)
        secrets = kept.model_copy(update=given)
        check_secrets(row.source, secrets)
        row.secrets_in = await self._vault.put(row.id, secrets)

    async def _forget(self, row: TriggerRow) -> None:
        await self._supervisor.stop(row.id)
        await self._vault.remove(row.id, row.secrets_in)

    def _on_turn_ended(self, tx: Tx, conversation: ConversationRow, outcome: Outcome) -> None:
        if conversation.kind != "coordinator" or not outcome.completed:
            return
        rows = triggers_of(tx, conversation.project)
        for row in rows:
            if transactions.mark_delivered(
                tx, row, last_answer(tx, conversation) if row.source.kind == "slack" else ""
            ):
                tx.then(partial(self._supervisor.post_replies, row.id))
        for row in rows:
            transactions.release(tx, row)

    def _on_request_changed(self, event: RequestChanged) -> None:
        request = event.request
        if request.kind == "question" and request.options and request.state == "answered":
            self.core.jobs.pump(self, self._follow_answers, project=request.project)

    async def _follow_answers(self) -> None:
        for row, confirmed in await self.store.read(proposals.answered):
            await (self.confirm if confirmed else self.remove)(_ENGINE, row.project, row.id)

    async def _before_removal(self, project: ProjectRow) -> None:
        """Only takes note: another feature may yet refuse the removal."""
        self._leaving[project.id] = await self.store.read(lambda tx: triggers_of(tx, project.id))

    def _on_project_removed(self, project: str) -> None:
        async def forget() -> None:
            async with self._changing:
                for trigger in self._supervisor.of_project(project):
                    await self._supervisor.stop(trigger)
                for row in self._leaving.pop(project, []):
                    await self._forget(row)

        self.core.jobs.spawn(forget(), project=project)


def _draft(tx: Tx, project: str, trigger: str | None, name: str, instruction: str, source: Source) -> TriggerRow:
    """The trigger as it would be, checked but not saved."""
    owner = find_project(tx, project)
    earlier = find_trigger(tx, owner.id, trigger) if trigger else None
    if earlier and earlier.source.kind != source.kind:
        raise KnownError("triggers.KIND_FIXED")
    name, instruction = checked_words(name, instruction)
    draft = TriggerRow(
        id=earlier.id if earlier else new_id(),
        project=owner.id,
        name=name,
        instruction=instruction,
        source=checked_source(owner, source),
        secrets_in=earlier.secrets_in if earlier else None,
        since=tx.now,
        created_at=tx.now,
    )
    _check_name(tx, draft)
    return draft


def _check_name(tx: Tx, draft: TriggerRow) -> None:
    if any(
        row.id != draft.id and row.name.casefold() == draft.name.casefold() for row in triggers_of(tx, draft.project)
    ):
        raise KnownError("triggers.NAME_TAKEN", name=draft.name)


def _confirmed(row: TriggerRow) -> TriggerRow:
    if row.state == "proposed":
        raise KnownError("triggers.NOT_CONFIRMED", name=row.name)
    return row
