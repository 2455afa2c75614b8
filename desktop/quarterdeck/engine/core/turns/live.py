"""One running agent process, and the engine's answers to what it asks."""

import asyncio
import secrets
import time
from collections.abc import Callable

from quarterdeck.agents.connection import AgentConnection
from quarterdeck.domain.base import Json
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.limits import AGENT_MESSAGE_BYTES
from quarterdeck.domain.updates import BackgroundUpdate, FormAsk, PermissionAsk, Text, ToolUpdate, Update, UsageUpdate
from quarterdeck.engine.core.turn_policy import SessionSettings, TurnPolicy, inside_folder
from quarterdeck.engine.core.turns.inbox import Requests
from quarterdeck.engine.core.turns.recorder import Recorder
from quarterdeck.store.tables.conversations import ConversationRow
from quarterdeck.system.no_links import open_without_links


class Live:
    """An open session: its agent's process, and the handler of that agent's calls."""

    connection: AgentConnection

    def __init__(
        self,
        row: ConversationRow,
        settings: SessionSettings,
        policy: TurnPolicy,
        recorder: Recorder,
        requests: Requests,
    ) -> None:
        self.row = row
        self.settings = settings
        self.token = secrets.token_urlsafe(32)  # for our tools; it ends with the process
        self.session: str | None = None
        self.sandboxed = False  # this process, whatever the setting has become since
        self.in_turn = False
        self.reported_cost = False
        self.tools_listed = False
        self.warned_of_tools = False
        self.late_output = False
        self.last_activity = time.monotonic()
        self.activity_callback: Callable[[], None] = lambda: None
        self.on_death: Callable[[KnownError, str], None] = lambda error, stderr: None
        self._policy = policy
        self._recorder = recorder
        self._requests = requests
        self._background = False
        self._running_calls: set[str] = set()

    @property
    def has_background_work(self) -> bool:
        return self._background or bool(self._running_calls) or self._requests.is_asking(self.row.id)

    def serves(self, row: ConversationRow, settings: SessionSettings) -> bool:
        """Whether the session is still the one that `row` asks for."""
        return (self.settings, self.row.agent, self.row.folder, self.session) == (
            settings,
            row.agent,
            row.folder,
            row.session,
        )

    def forget_calls(self) -> None:
        self._running_calls.clear()

    def on_update(self, update: Update) -> None:
        if isinstance(update, BackgroundUpdate):
            self._background = update.busy
        else:
            if isinstance(update, ToolUpdate) and update.status:
                if update.status == "in_progress":
                    self._running_calls.add(update.id)
                else:
                    self._running_calls.discard(update.id)
            self.reported_cost |= isinstance(update, UsageUpdate) and update.cost is not None
            self.late_output |= not self.in_turn and isinstance(update, Text | ToolUpdate)
            self._recorder.take(self.row.id, update)
        self.on_activity()

    def on_activity(self) -> None:
        self.last_activity = time.monotonic()
        self.activity_callback()

    def on_exit(self, error: KnownError, stderr: str) -> None:
        self.on_death(error, stderr)

    async def ask_permission(self, ask: PermissionAsk) -> str | None:
        try:
            may_act = self.sandboxed and self.settings.access != "read_only"
            return await self._requests.ask_permission(self.row, ask, free_in_sandbox=may_act)
        finally:
            self.on_activity()  # the time that the person took is not the agent's silence

    async def ask_form(self, ask: FormAsk) -> Json | None:
        try:
            return await self._requests.ask_form(self.row, ask)
        finally:
            self.on_activity()

    async def read_file(self, path: str) -> str:
        def read() -> str:
            file = inside_folder(self.row, path)
            if file.stat().st_size > AGENT_MESSAGE_BYTES or not file.is_file():
                raise KnownError("conversations.FILE_NOT_FOUND", path=path)
            with open_without_links(file, "rb") as opened:
                return opened.read().decode()

        return await _on_disk(read, path)

    async def write_file(self, path: str, text: str) -> None:
        def write() -> str:
            file = self._policy.writable(self.row, path)
            if self.settings.access == "read_only":
                raise KnownError("reviews.READ_ONLY", path=path)
            data = text.encode()
            with open_without_links(file, "wb") as opened:
                opened.write(data)
            return text

        await _on_disk(write, path)


async def _on_disk(work: Callable[[], str], path: str) -> str:
    try:
        return await asyncio.to_thread(work)
    except FileNotFoundError:
        raise  # ACP has a code of its own for this
    except (OSError, UnicodeError) as error:
        raise KnownError("conversations.FILE_FAILED", path=path, cause=error) from error
