"""Starting, stopping, archiving and deleting conversations."""

from collections.abc import Sequence

from sqlmodel import col

from quarterdeck.agents.options import offered_value
from quarterdeck.agents.session import PromptFile
from quarterdeck.domain.agents import Agent
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.diffs import review_place
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.models import EFFORT, MODEL, option_for
from quarterdeck.domain.titles import required_title
from quarterdeck.engine.core import sending
from quarterdeck.engine.core.agents import choose_model, find_agent
from quarterdeck.engine.core.budget import person_acted
from quarterdeck.engine.core.conversation_rows import new_row
from quarterdeck.engine.core.core import Core, Service
from quarterdeck.engine.core.drafts import save_draft
from quarterdeck.engine.core.lookup import find_conversation, find_message, find_project
from quarterdeck.engine.core.requests.transactions import expire_requests
from quarterdeck.engine.core.roles import find_role, take_role
from quarterdeck.engine.core.turn_policy import SessionSettings, TurnPolicy
from quarterdeck.engine.core.turns import messages
from quarterdeck.repos.folders import delete_folder
from quarterdeck.store.cards import conversation_view
from quarterdeck.store.entries import files_folder
from quarterdeck.store.tables.conversations import ConversationRow, MessageRow
from quarterdeck.store.transaction import Tx

_LINKS = ("forked_from", "replaced_by", "follows")


class ChatPolicy(TurnPolicy):
    """An ordinary conversation runs in the person's own checkout, so the agent asks before it changes anything."""

    def session_settings(self, tx: Tx, row: ConversationRow) -> SessionSettings:
        return SessionSettings("ask", persons_tools=True)


class Conversations(Service):
    """Creates conversations, sends them messages, and stops, archives and deletes them."""

    def __init__(self, core: Core) -> None:
        super().__init__(core)
        core.hooks.policies["chat"] = ChatPolicy()

    async def row(self, conversation: str) -> ConversationRow:
        return await self.store.read(lambda tx: find_conversation(tx, conversation))

    async def get(self, conversation: str) -> Conversation:
        return await self.store.read(lambda tx: conversation_view(tx, find_conversation(tx, conversation)))

    async def new(
        self,
        caller: Caller,
        project: str,
        agent: str | None,
        role: str | None,
        model: str | None = None,
        effort: str | None = None,
    ) -> Conversation:
        found = await self.store.read(lambda tx: find_project(tx, project))
        preset = await self.store.read(lambda tx: find_role(tx, role)) if role else None
        name = agent or (preset and preset.agent) or (await self._default_agent()).name
        await self.core.models.check(name, found.id, model, effort)

        def create(tx: Tx) -> Conversation:
            owner = find_project(tx, project)
            folder = str(owner.repositories[0].working_folder())
            row = new_row(tx, caller, owner.id, find_agent(tx, name).name, folder=folder)
            take_role(row, preset)
            choose_model(row, model, effort)
            return conversation_view(tx, tx.insert(row))

        return await self.store.write(create)

    async def send(
        self, caller: Caller, conversation: str, text: str, files: Sequence[PromptFile] = (), *, now: bool = False
    ) -> MessageRow:
        messages.check_text(text, has_files=bool(files))
        row = await self.row(conversation)
        kept = await sending.keep_files(self.core, row.agent, files)

        def send(tx: Tx) -> MessageRow:
            current = tx.conversation(row.id)
            self.core.hooks.policies[row.kind].receiving(tx, current)
            save_draft(tx, caller, row.id, "", only_if=text)
            return messages.queue_message(tx, current, text, role="user", caller=caller, attachments=kept, now=now)

        return await self.store.write(send)

    async def wait_for_turn(self, message_id: str) -> tuple[str, str]:
        """The stop reason and the agent's last message."""
        return await sending.wait_for_turn(self.core, message_id)

    async def wait_for_delivery(self, message_id: str) -> str:
        return await sending.wait_for_delivery(self.core, message_id)

    async def wait_for_last_delivery(self, conversation: str) -> str:
        """Of the latest message from the coordinator or the engine."""
        query = "SELECT id FROM messages WHERE conversation = ? AND role = 'brief' ORDER BY seq DESC LIMIT 1"
        (message_id,) = await self.store.read(lambda tx: tx.sql(query, conversation).fetchone())
        return await self.wait_for_delivery(message_id)

    async def unqueue(self, message_id: str) -> str:
        def take_back(tx: Tx) -> str:
            message = find_message(tx, message_id)
            if message.state != "queued" or message.role != "user":
                raise KnownError("conversations.MESSAGE_ALREADY_SENT")
            tx.delete(message)
            return message.text

        return await self.store.write(take_back)

    async def stop(self, conversation: str) -> Conversation:
        row = await self.row(conversation)
        await self.core.turns.stop(row.id)
        live = self.core.sessions.live(row.id)
        if live and live.has_background_work:
            await self.core.sessions.close(row.id)
        return await self.get(row.id)

    async def resume(self, caller: Caller, conversation: str) -> Conversation:
        row = await self.row(conversation)
        if row.trouble and row.trouble.kind == "stalled":
            await self.core.turns.stop(row.id)
        return await self.store.write(
            lambda tx: self._resume(tx, caller, tx.conversation(row.id), row.trouble is not None)
        )

    async def resume_interrupted(self, caller: Caller, project: str | None) -> list[Conversation]:
        def resume_all(tx: Tx) -> list[Conversation]:
            scope = [ConversationRow.project == find_project(tx, project).id] if project else []
            rows = tx.all(ConversationRow, col(ConversationRow.trouble).is_not(None), *scope)
            return [self._resume(tx, caller, row) for row in rows if row.trouble and row.trouble.kind == "interrupted"]

        return await self.store.write(resume_all)

    async def mark_seen(self, conversation: str) -> None:
        await self._change(conversation, unread=False)

    async def assign(self, conversation: str, assignee: str) -> Conversation:
        return await self._change(conversation, assignee=required_title(assignee))

    async def set_option(self, conversation: str, option_id: str, value: str | bool) -> Conversation:
        row = await self.row(conversation)
        if not row.options and option_id in (MODEL, EFFORT):  # a queued task gets no worktree for this
            return await self._choose_before_start(row, option_id, str(value))
        if not row.options:  # an agent says what it offers only once it has a session
            await self.core.hooks.policies[row.kind].before_turn(row)
            async with self.core.sessions.borrowed(row.id) as opened:
                row = opened.row
        option = next((each for each in row.options if option_id in (each.id, each.category)), None)
        if option and not option.choices and isinstance(value, str):
            value = {"true": True, "false": False}.get(value.lower(), value)
        offered = offered_value(option, value)
        if option is None or offered is None:
            raise KnownError("agents.OPTION_UNKNOWN", agent=row.agent, option=option_id, value=value)
        value = offered
        if option.category == "mode" and row.kind == "coordinator":
            raise KnownError("agents.MODE_FIXED")
        options = [each.model_copy(update={"value": value}) if each is option else each for each in row.options]
        if live := self.core.sessions.live(row.id):
            options = await live.connection.set_option(option.id, value)
        name = option.category if option.category in ("mode", MODEL, EFFORT) else option.id
        chosen = {key: each for key, each in row.chosen.items() if key != option.id} | {name: value}
        if EFFORT in chosen and offered_value(option_for(options, EFFORT), chosen[EFFORT]) is None:
            del chosen[EFFORT]  # the new model has no such effort
        return await self._change(row.id, options=options, chosen=chosen)

    async def _choose_before_start(self, row: ConversationRow, category: str, name: str) -> Conversation:
        model = name if category == MODEL else str(row.chosen.get(MODEL, ""))
        options = await self.core.models.offered(row.agent, model if category == EFFORT else None)
        value = offered_value(option_for(options, category), name)
        if value is None:
            raise KnownError("agents.OPTION_UNKNOWN", agent=row.agent, option=category, value=name)
        chosen = {key: each for key, each in row.chosen.items() if key != EFFORT}  # it was for the model before
        return await self._change(row.id, chosen=chosen | {category: name})

    async def archive(self, conversation: str, archived: bool) -> Conversation:
        def archive(tx: Tx) -> Conversation:
            current = tx.conversation(row.id)
            current.archived = archived
            if archived:
                current.trouble = None
                current.unread = False
                messages.drop_waiting_messages(tx, current)
                expire_requests(tx, row.id, questions=True)
            return conversation_view(tx, current)

        row = await self.row(conversation)
        if archived:
            await self._stop_for_archive(row)
        return await self.store.write(archive)

    async def delete(self, conversation: str) -> None:
        def delete(tx: Tx) -> ConversationRow:
            current = tx.conversation(row.id)
            project = tx.project(current.project)
            if project.coordinator == row.id:
                project.coordinator = None
            for other in tx.all(
                ConversationRow, ConversationRow.project == project.id, ConversationRow.kind != "worker"
            ):
                other.sqlmodel_update({link: None for link in _LINKS if getattr(other, link) == row.id})
            expire_requests(tx, row.id, questions=True)
            tx.sql("DELETE FROM drafts WHERE place IN (?, ?)", row.id, review_place(row.id))
            tx.delete(current)
            return current

        row = await self.row(conversation)
        await self.core.turns.stop(row.id)
        async with self.core.sessions.alone(row.id):
            await self.core.sessions.close(row.id)
            await self.store.write(delete)
        await delete_folder(files_folder(self.core.home, row.id))

    async def _stop_for_archive(self, row: ConversationRow) -> None:
        if (await self.get(row.id)).leads:
            raise KnownError("conversations.COORDINATOR_IN_CHARGE")
        await self.core.turns.stop(row.id)
        await self.core.sessions.close(row.id)

    def _resume(self, tx: Tx, caller: Caller, row: ConversationRow, was_stalled: bool = False) -> Conversation:
        self.core.hooks.policies[row.kind].receiving(tx, row)
        person_acted(tx, row.project, caller)
        messages.resume(tx, row, cut_short=was_stalled)
        return conversation_view(tx, row)

    async def _change(self, conversation: str, **fields: object) -> Conversation:
        return await self.store.write(
            lambda tx: conversation_view(tx, find_conversation(tx, conversation).sqlmodel_update(fields))
        )

    async def _default_agent(self) -> Agent:
        if agents := await self.core.agents.candidates():
            return agents[0]
        raise KnownError("conversations.NO_AGENT_READY")
