"""A coordinator's turns: our prompt, the guards that keep it from coding, and its wakes."""

import hashlib
from functools import cache
from pathlib import Path

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.conversations import COORDINATOR_VERSION
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.updates import PermissionAsk
from quarterdeck.engine.coordinator import checkout, handover
from quarterdeck.engine.coordinator.reports import standing_instructions, state_of_work
from quarterdeck.engine.coordinator.task_table import TaskTables
from quarterdeck.engine.coordinator.wakes import mark_delivered, next_wake
from quarterdeck.engine.core.conversation_rows import remind
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.core.turn_policy import Outcome, SessionSettings, TurnPolicy, Verdict
from quarterdeck.engine.core.turns.messages import messages_in
from quarterdeck.repos.wording import name_some
from quarterdeck.store.entries import Transcript
from quarterdeck.store.tables.conversations import ConversationRow, MessageRow
from quarterdeck.store.tables.projects import ProjectRow
from quarterdeck.store.transaction import Tx
from quarterdeck.text.assets import asset

_HARMLESS = ("read", "search", "think")
_DELEGATE = "You cannot write files or run commands here. Delegate that work with `start_tasks`."
_CUT_SHORT = "Your last turn was interrupted; `list_tasks` shows what it got done."


@cache
def system_prompt() -> str:
    return asset("resources/prompts/coordinator.md").read_text(encoding="utf-8")


class CoordinatorPolicy(TurnPolicy):
    """Keeps a coordinator read-only, and tells it what has happened since its last turn."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._store = core.store
        self._tables = TaskTables()
        self._inspected: set[str] = set()  # projects whose checkout has been looked at since the engine started

    def session_settings(self, tx: Tx, row: ConversationRow) -> SessionSettings:
        if row.marker is None or row.marker.version != COORDINATOR_VERSION:
            raise KnownError("coordinator.COORDINATOR_VERSION_UNSUPPORTED", version=row.marker and row.marker.version)
        project = tx.project(row.project)
        leads = project.coordinator == row.id
        start = checkout.starting_folder(project)
        return SessionSettings("read_only", system_prompt(), own_tools=True, leads=leads, start_in=start)

    def replaced(self, tx: Tx, old: ConversationRow, new: ConversationRow) -> None:
        if tx.project(old.project).coordinator == old.id:
            handover.put_in_charge(tx, new)

    def own_message(self, tx: Tx, row: ConversationRow) -> MessageRow | None:
        return next_wake(tx, row, self._tables, self._core.timings)

    async def before_turn(self, row: ConversationRow) -> None:
        def look(tx: Tx) -> tuple[ProjectRow, bool]:
            query = "SELECT 1 FROM conversations WHERE project = ? AND kind = 'coordinator' AND turn = 'running'"
            return tx.project(row.project), tx.sql(query, row.project).fetchone() is not None

        project, in_use = await self._store.read(look)
        if project.id not in self._inspected and not in_use:
            await self._inspect(row)  # the last engine may have died before it could
        await checkout.refresh(self._core.home, project, only_missing=in_use)

    async def preface(self, row: ConversationRow) -> str:
        def compose(tx: Tx) -> str:
            current = tx.conversation(row.id)
            if current.introduced and _is_command(current, messages_in(tx, row.id, "sending")[0]):
                return ""
            instructions = standing_instructions(tx, tx.project(row.project), current)
            digest = hashlib.sha256(instructions.encode()).hexdigest()[:16]
            is_news = not current.introduced or current.briefed != digest
            current.briefed = digest
            if current.introduced:
                state = self._tables.news(tx, row.id, row.project)
            else:
                state = state_of_work(tx, row.project)
                self._tables.note_whole(tx, row.id, row.project)
            reminder = current.reminder
            current.reminder = None
            return "\n\n".join(filter(None, [instructions if is_news else "", state, reminder]))

        return await self._store.write(compose)

    async def after_turn(self, row: ConversationRow, outcome: Outcome) -> None:
        await self._inspect(row)
        live = self._core.sessions.live(row.id)
        if live and outcome.completed and not live.tools_listed and not live.warned_of_tools:
            live.warned_of_tools = True
            await self._core.recorder.note(row.id, Phrase.of("coordinator.cannot_delegate", agent=row.agent))

    async def after_late_output(self, row: ConversationRow) -> None:
        await self._inspect(row)

    def ended(self, tx: Tx, row: ConversationRow, message: MessageRow, outcome: Outcome) -> None:
        if not outcome.completed or _is_command(row, message):  # such as /compact
            self._tables.forget(row.id)
        if row.replaced_by:
            row.trouble = None  # nobody will see its card again
        elif outcome.trouble and outcome.trouble.kind == "interrupted":
            remind(row, _CUT_SHORT)
        # What a coordinator hears after it has been replaced is still news to its successor.
        if outcome.completed and tx.project(row.project).coordinator == row.id:
            mark_delivered(tx, message)
        handover.after_turn(tx, row, message, outcome)

    async def judge(self, row: ConversationRow, ask: PermissionAsk) -> Verdict:
        if ask.kind in (*_HARMLESS, "fetch") and ask.command is None:
            return "ask"  # its own folder needs no permission, so this reaches further
        await self._correct(
            row, Phrase.of("coordinator.refused", title=ask.title or ask.kind), "A request was refused."
        )
        return "refuse"

    def writable(self, row: ConversationRow, path: str) -> Path:
        raise KnownError("coordinator.COORDINATOR_CANNOT_WRITE", path=path)

    async def _inspect(self, row: ConversationRow) -> None:
        project = await self._store.read(lambda tx: tx.project(row.project))
        for ref, paths in (await checkout.undo_drift(self._core.home, project)).items():
            phrase = Phrase.of("coordinator.drift_undone", files=name_some(paths), ref=ref)
            await self._correct(row, phrase, "The changes that you made to files were undone.")
        self._inspected.add(project.id)

    async def _correct(self, row: ConversationRow, phrase: Phrase, told: str) -> None:
        """Tells the person now, and the coordinator with its next message."""

        def correct(tx: Tx) -> None:
            Transcript(tx, row.id).note(phrase)
            remind(tx.conversation(row.id), f"{told} {_DELEGATE}")

        await self._core.recorder.flush()
        await self._store.write_eventually(correct)


def _is_command(row: ConversationRow, message: MessageRow) -> bool:
    """An agent knows its slash commands only at the very start of a prompt."""
    word = next(iter(message.text.split(maxsplit=1)), "")
    return any(word == f"/{command.name}" for command in row.commands)
