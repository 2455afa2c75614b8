"""Project memory for coordinators and workers. Their tools carry no version, so we keep what each has seen."""

import asyncio
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.fences import defused, fenced
from quarterdeck.domain.memory import USUAL_FILES, MemoryText, Writer
from quarterdeck.domain.text_merge import patch_between
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.memory import files
from quarterdeck.engine.memory.briefing import COORDINATOR_CHARACTERS, WORKER_CHARACTERS, briefing
from quarterdeck.engine.memory.proposals import note_for_coordinator, proposals_of, propose
from quarterdeck.engine.memory.repository import MemoryRepository
from quarterdeck.store.tables.conversations import ConversationRow
from quarterdeck.store.tables.memory import ProposalRow, SeenRow
from quarterdeck.store.tables.tasks import TaskRow
from quarterdeck.store.transaction import Tx

_GUIDES = ("AGENTS.md", "CLAUDE.md")
_LISTED_FILES = 200
_SHOWN_PROPOSALS = 10


def guides_in(checkout: Path) -> list[str]:
    return [name for name in _GUIDES if (checkout / name).is_file()]


class ForAgents:
    """Reads and writes the memory for agents' tools, and briefs new sessions."""

    def __init__(self, core: Core, repository: Callable[[str], MemoryRepository]) -> None:
        self._store = core.store
        self._repository = repository
        core.hooks.briefing.append(self._brief)

    async def listing(self, row: ConversationRow, *, with_proposals: bool) -> str:
        found = await asyncio.to_thread(files.scan, self._repository(row.project).folder)
        lines = [
            f"- {each.file.path}: {each.file.problem.in_english() if each.file.problem else f'{each.file.size} bytes'}"
            for each in found[:_LISTED_FILES]
        ]
        parts = [defused("\n".join(lines)) or f"The memory is empty. The usual files are {', '.join(USUAL_FILES)}."]
        waiting = await self._store.read(lambda tx: proposals_of(tx, row.project)) if with_proposals else []
        for proposal in (each.view() for each in waiting[:_SHOWN_PROPOSALS]):
            parts.append(fenced(f"proposal {proposal.id} from {proposal.writer.task}", proposal.patch, 8000))
        return "\n\n".join(parts)

    async def read(self, row: ConversationRow, named: str) -> str:
        repository = self._repository(row.project)
        found = await repository.read(await repository.path(named))
        if found is None:
            raise KnownError("memory.NO_SUCH_NOTE", path=named)
        await self._note_seen(row, [found])
        return found.text

    async def write(self, row: ConversationRow, named: str, text: str) -> str:
        def look(tx: Tx) -> tuple[Writer, str | None, bool]:
            task = tx.get(TaskRow, row.id)
            seen = tx.get(SeenRow, (row.id, path))
            writer = Writer(kind="coordinator", name=row.agent)
            if task:
                writer = Writer(kind="worker", name=row.agent, task=f"T{task.number}")
            is_direct = row.kind == "coordinator" or tx.project(row.project).rules.memory_writes == "direct"
            return writer, seen.version if seen else None, is_direct

        repository = self._repository(row.project)
        path = await repository.path(named)
        text = files.checked_text(path, text)
        writer, seen, is_direct = await self._store.read(look)
        if not is_direct:
            return await self._propose(row, path, text, seen, writer)
        if seen is None and (now := await repository.read(path)):
            if now.text.strip() not in text:
                raise KnownError("memory.READ_FIRST", path=path)
            seen = now.version
        try:
            saved = await repository.write(path, text, seen or files.NO_FILE, writer)
        except KnownError as error:
            if error.code != "MEMORY_CONFLICT":
                raise
            raise KnownError("memory.READ_FIRST", path=path) from error
        await self._note_seen(row, [saved])
        if saved.text == text:
            return f"Saved {path}."
        return f"Saved {path}, joined with somebody else's changes. Keep those in any later write:\n\n{saved.text}"

    async def _propose(self, row: ConversationRow, path: str, text: str, seen: str | None, writer: Writer) -> str:
        repository = self._repository(row.project)
        now = await repository.read(path)
        base = None if seen is None else await repository.text_of(seen)
        if seen is None or base is None:  # it cannot mean to remove what it never saw, so this only adds
            seen = files.NO_FILE
            base = ""
            if now and now.text.strip() in text:
                seen = now.version
                base = now.text
        patch = await asyncio.to_thread(patch_between, path, base, text)
        if not patch:
            return f"{path} says that already."
        proposal = ProposalRow(
            project=row.project,
            conversation=row.id,
            path=path,
            text=text,
            version=seen,
            patch=patch,
            writer=writer,
            at=time.time(),
        )
        saved = await self._store.write(lambda tx: propose(tx, proposal))
        return f"Proposed as {saved.view().id}. The coordinator or the person will decide; go on with your task."

    async def _brief(self, row: ConversationRow, message: str) -> str:
        def look(tx: Tx) -> tuple[list[str], str]:
            project = tx.project(row.project)
            if row.kind == "worker":
                return ["", *(f"{each.folder}/" for each in project.repositories if each.folder)], ""
            checkouts = [f"{each.name}/" for each in project.repositories]
            checkouts += [f"{each.name}/{each.folder}/" for each in project.repositories if each.folder]
            leads = project.coordinator == row.id
            return checkouts, note_for_coordinator(tx, row.project) if leads else ""

        def compose() -> tuple[str, list[MemoryText]]:
            budget = WORKER_CHARACTERS if row.kind == "worker" else COORDINATOR_CHARACTERS
            chosen = briefing(files.read_all(folder), f"{row.title} {message} {row.recap or ''}", budget)
            guides = [place + name for place in checkouts for name in guides_in(Path(row.folder or "", place))]
            pointer = f"The repository's own instructions are in {' and '.join(guides)}: read them first."
            return "\n\n".join(filter(None, [chosen.text, pointer if guides else "", proposals])), chosen.whole

        if row.kind == "chat":
            return ""
        folder = self._repository(row.project).folder
        checkouts, proposals = await self._store.read(look)
        text, whole = await asyncio.to_thread(compose)
        if whole or row.recap:  # a session that starts afresh no longer knows what the lost one read
            await self._note_seen(row, whole, only=True)
        return text

    async def _note_seen(self, row: ConversationRow, texts: Iterable[MemoryText], *, only: bool = False) -> None:
        def note(tx: Tx) -> None:
            if only:
                tx.sql("DELETE FROM memory_seen WHERE conversation = ?", row.id)
            for each in texts:
                tx.merge(SeenRow(conversation=tx.conversation(row.id).id, path=each.path, version=each.version))

        await self._store.write(note)
