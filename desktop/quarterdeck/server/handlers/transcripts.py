"""Reading and searching conversations, and drafts."""

import asyncio
import base64
from pathlib import Path

from quarterdeck.api.methods import conversations as api
from quarterdeck.api.methods.search import Hit, Search
from quarterdeck.domain.agents import SlashCommand
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.limits import MB
from quarterdeck.engine.conversations.export import as_markdown
from quarterdeck.engine.conversations.mentions import matching_files
from quarterdeck.engine.core.lookup import find_conversation, find_project
from quarterdeck.engine.core.turns import attachments
from quarterdeck.engine.engine import Engine
from quarterdeck.server.registry import handles
from quarterdeck.store.cards import views
from quarterdeck.store.entries import Transcript
from quarterdeck.store.tables.conversations import CardRow
from quarterdeck.store.transaction import Tx

_BODY_PART_CHARACTERS = 4 * MB


@handles(api.ListConversations)
async def list_all(engine: Engine, caller: Caller, call: api.ListConversations) -> list[Conversation]:
    def read(tx: Tx) -> list[Conversation]:
        conditions = [] if call.archived is None else [CardRow.archived == call.archived]
        if call.project:
            conditions.append(CardRow.project == find_project(tx, call.project).id)
        return views(tx, *conditions, offset=call.offset, limit=call.limit)

    return await engine.store.read(read)


@handles(api.ReadEntries)
async def entries(engine: Engine, caller: Caller, call: api.ReadEntries) -> api.Page:
    def read(tx: Tx) -> api.Page:
        transcript = Transcript(tx, find_conversation(tx, call.conversation).id)
        return api.Page(total=len(transcript), entries=transcript.page(call.start, call.limit))

    return await engine.store.read(read)


@handles(api.ReadBody)
async def body(engine: Engine, caller: Caller, call: api.ReadBody) -> api.Body:
    def read(tx: Tx) -> api.Body:
        transcript = Transcript(tx, find_conversation(tx, call.conversation).id)
        entry = transcript.get(call.position)
        start = max(call.offset, 0)
        end = start + min(max(call.limit, 0), _BODY_PART_CHARACTERS)
        return api.Body(text=transcript.body(entry, start, end), size=entry.size)

    return await engine.store.read(read)


@handles(api.ReadAttachment)
async def attachment(engine: Engine, caller: Caller, call: api.ReadAttachment) -> str:
    return await asyncio.to_thread(
        lambda: base64.b64encode(attachments.read(engine.core.home, call.attachment)).decode()
    )


@handles(api.ListCommands)
async def commands(engine: Engine, caller: Caller, call: api.ListCommands) -> list[SlashCommand]:
    return (await engine.conversations.row(call.conversation)).commands


@handles(api.GetDraft)
async def get_draft(engine: Engine, caller: Caller, call: api.GetDraft) -> str:
    return await engine.drafts.get(caller, call.place)


@handles(api.SaveDraft)
async def keep_draft(engine: Engine, caller: Caller, call: api.SaveDraft) -> None:
    await engine.drafts.save(caller, call.place, call.text)


@handles(api.Export)
async def export(engine: Engine, caller: Caller, call: api.Export) -> str:
    variables = await engine.agents.variables()
    return await engine.store.read(lambda tx: as_markdown(tx, find_conversation(tx, call.conversation), variables))


@handles(api.FindFiles)
async def find_files(engine: Engine, caller: Caller, call: api.FindFiles) -> list[str]:
    row = await engine.conversations.row(call.conversation) if call.conversation else None
    if row and row.kind == "worker":
        return await matching_files(await engine.tasks.working_folder(row.id), call.text)
    if row and row.kind == "chat" and row.folder:
        return await matching_files(Path(row.folder), call.text)
    # A coordinator's briefs need paths from where workers start.
    project = await engine.projects.get(call.project)
    return await matching_files(project.repositories[0].working_folder(), call.text)


@handles(Search)
async def search(engine: Engine, caller: Caller, call: Search) -> list[Hit]:
    matches = await engine.search.find(
        call.text, project=call.project, conversation=call.conversation, limit=call.limit
    )
    return [
        Hit(
            conversation=each.conversation,
            title=each.title,
            position=each.entry.position,
            role=each.entry.role,
            text=each.excerpt,
        )
        for each in matches
    ]
