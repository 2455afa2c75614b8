"""Starts a conversation's agent when it is needed, and ends it when it is not: each holds hundreds of megabytes."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from weakref import WeakValueDictionary

from quarterdeck.agents.session import OWN_TOOLS, McpServer, OpenSession, SessionSpec
from quarterdeck.domain.base import Phrase
from quarterdeck.domain.conversations import Guards
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.models import EFFORT, MODEL
from quarterdeck.engine.core.agents import Agents
from quarterdeck.engine.core.children import Children
from quarterdeck.engine.core.hooks import Hooks, ToolEndpoint
from quarterdeck.engine.core.jobs import Jobs
from quarterdeck.engine.core.spending import note_cost_saved
from quarterdeck.engine.core.timings import Timings
from quarterdeck.engine.core.turn_policy import SessionSettings
from quarterdeck.engine.core.turns.apply_updates import close_tool_calls
from quarterdeck.engine.core.turns.inbox import Requests
from quarterdeck.engine.core.turns.live import Live
from quarterdeck.engine.core.turns.recap import forget_session
from quarterdeck.engine.core.turns.recorder import Recorder
from quarterdeck.engine.core.user_mcp_servers import persons_servers
from quarterdeck.store.entries import Transcript
from quarterdeck.store.store import Store
from quarterdeck.store.tables.conversations import ConversationRow
from quarterdeck.store.transaction import Tx
from quarterdeck.system.launcher import Scope

_QUIET_SECONDS = 1  # after late output, before the policy looks at what it did


class Sessions:
    """Opens agents' sessions on demand, and closes idle ones."""

    def __init__(
        self,
        store: Store,
        jobs: Jobs,
        hooks: Hooks,
        agents: Agents,
        children: Children,
        recorder: Recorder,
        requests: Requests,
        tools: ToolEndpoint,
        timings: Timings,
    ) -> None:
        self._store = store
        self._jobs = jobs
        self._hooks = hooks
        self._agents = agents
        self._children = children
        self._recorder = recorder
        self._requests = requests
        self._tools = tools
        self._timings = timings
        self._live: dict[str, Live] = {}
        self._ending: dict[asyncio.Task[None], str] = {}
        self._tokens: dict[str, Live] = {}
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def live(self, conversation: str) -> Live | None:
        live = self._live.get(conversation)
        return live if live and live.connection.alive else None

    def holder_of(self, token: str) -> Live | None:
        return self._tokens.get(token)

    def has_background_work(self) -> bool:
        return any(live.has_background_work for live in self._live.values())

    @asynccontextmanager
    async def alone(self, conversation: str) -> AsyncIterator[None]:
        """Keeps opening, renaming, forking and deleting one session from overtaking each other."""
        async with self._locks.setdefault(conversation, asyncio.Lock()):
            yield

    @asynccontextmanager
    async def borrowed(
        self, conversation: str, *, fork_of: tuple[str, str | None] | None = None
    ) -> AsyncIterator[Live]:
        """The session, for a request outside any turn. `fork_of` is a session, and the point to fork it at."""
        async with self.alone(conversation):
            live = self.live(conversation) or await self._open(conversation, fork_of)
            try:
                yield live
            finally:
                if not live.in_turn:
                    self.rest(conversation)

    async def open(self, conversation: str) -> Live:
        """The session, for a turn. It is in use until `rest`."""
        async with self.alone(conversation):
            live = await self._open(conversation, None)
            live.in_turn = True
            return live

    def rest(self, conversation: str) -> None:
        """The turn is over. The process stays a while, for a quick follow-up and for late output."""
        live = self._live.get(conversation)
        if live is None:
            return
        live.in_turn = False
        live.activity_callback = lambda: self._look_again(
            live, _QUIET_SECONDS if live.late_output else self._timings.park
        )
        live.on_activity()
        idle = sorted(filter(self._may_park, self._live.values()), key=lambda each: -each.last_activity)
        for each in idle[self._timings.idle_processes :]:
            self._jobs.spawn(self._park(each))

    async def close(self, conversation: str) -> None:
        """Ends the conversation's process tree, if it has one. The session can be reopened."""
        if timer := self._timers.pop(conversation, None):
            timer.cancel()
        if live := self._live.pop(conversation, None):
            await self._end(live)
        elif ending := [task for task, owner in self._ending.items() if owner == conversation]:
            await asyncio.wait(ending)  # two processes must never share one session

    async def close_idle(self, project: str, *, sandboxed: bool) -> None:
        """Ends the project's workers and coordinators that are between turns, with any work in their background."""
        for live in [each for each in self._live.values() if each.row.project == project and each.row.kind != "chat"]:
            async with self.alone(live.row.id):
                if live.sandboxed == sandboxed and not live.in_turn:
                    await self.close(live.row.id)

    async def close_all(self) -> None:
        await asyncio.gather(*map(self.close, [*self._live, *self._ending.values()]))

    async def _open(self, conversation: str, fork_of: tuple[str, str | None] | None) -> Live:
        row, settings = await self._store.read(lambda tx: self._settings(tx, conversation))
        live = self.live(conversation)
        if live and live.serves(row, settings):
            if any(row.chosen.get(each) != live.row.chosen.get(each) for each in (MODEL, EFFORT)):
                await live.connection.choose_model(row.chosen)
                await self._save_options(live)
            live.row = row
            return live
        await self.close(conversation)
        live = Live(row, settings, self._hooks.policies[row.kind], self._recorder, self._requests)
        await self._start(live, fork_of)
        return live

    def _settings(self, tx: Tx, conversation: str) -> tuple[ConversationRow, SessionSettings]:
        row = tx.conversation(conversation)
        settings = self._hooks.policies[row.kind].session_settings(tx, row)
        if row.kind == "chat":
            return row, settings
        return row, replace(settings, confinement=tx.project(row.project).rules.confinement)

    async def _start(self, live: Live, fork_of: tuple[str, str | None] | None) -> None:
        row = live.row
        spec = await self._spec(live)
        scope = await self._scope(row, spec)
        live.sandboxed = scope.sandbox is not None
        spec = replace(spec, sandboxed=live.sandboxed)
        session = fork_of[0] if fork_of else row.session
        if session and (fork_of or row.sandboxed != live.sandboxed):
            await self._agents.bring_session(row.agent, row.project, session, inside=live.sandboxed)
        live.connection = await self._agents.connect(
            row.agent, cwd=spec.cwd, host=live, conversation=row.id, scope=scope, access=spec.access
        )
        self._tokens[live.token] = live
        try:
            if fork_of:
                opened = await live.connection.fork(fork_of[0], spec, fork_of[1])
            else:
                opened = await self._reopen(live, spec) or await live.connection.new_session(spec)
            live.session = opened.id
            live.row = await self._store.write(lambda tx: _save(tx, row.id, opened, spec, forked=fork_of is not None))
        except BaseException as error:
            await self._end(live)
            if isinstance(error, KnownError) and error.key.startswith("models."):
                await self._save_options(live)  # so that the person can choose another
            raise
        live.on_death = lambda error, stderr: self._died(live, error, stderr)
        self._live[row.id] = live

    async def _save_options(self, live: Live) -> None:
        options = live.connection.options
        await self._store.write(lambda tx: tx.conversation(live.row.id).sqlmodel_update({"options": options}))

    async def _scope(self, row: ConversationRow, spec: SessionSpec) -> Scope:
        scope = await self._children.scope(row.project, spec.cwd, confined=row.kind != "chat")
        if scope.sandbox is None:
            return scope
        programs = tuple(word for server in spec.mcp_servers for word in server.command or ())
        return replace(scope, sandbox=replace(scope.sandbox, programs=programs))

    async def _spec(self, live: Live) -> SessionSpec:
        row = live.row
        settings = live.settings
        if row.folder is None or not await asyncio.to_thread(Path(row.folder).is_dir):
            raise KnownError("conversations.FOLDER_MISSING", folder=row.folder)
        servers = await self._store.read(persons_servers) if settings.persons_tools else []
        if settings.own_tools:
            headers = {"Authorization": f"Bearer {live.token}"}
            servers.append(McpServer(OWN_TOOLS, url=await self._tools.url(), headers=headers))
        start = Path(row.folder, settings.start_in)
        await asyncio.to_thread(start.mkdir, parents=True, exist_ok=True)  # git checks out no empty folder
        return SessionSpec(start, settings.access, settings.system_prompt, servers, row.chosen)

    async def _reopen(self, live: Live, spec: SessionSpec) -> OpenSession | None:
        row = live.row
        if row.session is None or not row.introduced:
            return None
        try:
            return await live.connection.reopen(row.session, spec)
        except KnownError as error:
            if error.code != "SESSION_LOST":
                raise

        def start_afresh(tx: Tx) -> None:
            forget_session(tx, tx.conversation(row.id))
            Transcript(tx, row.id).note(Phrase.of("conversations.session_lost", agent=row.agent))

        await self._store.write(start_afresh)
        return None

    async def _end(self, live: Live) -> None:
        """Goes on even if the caller is cancelled."""

        async def end() -> None:
            was_at_rest = live.connection.alive and live.reported_cost and not live.in_turn
            await live.connection.close()
            if was_at_rest:
                await self._note_cost_saved(live.row.id)
            await self._children.forget(live.connection.process)
            if live.sandboxed:
                await self._agents.share_sign_in(live.row.agent, live.row.project)

        self._tokens.pop(live.token, None)
        live.activity_callback = lambda: None
        self._requests.withdraw(live.row.id)
        task = asyncio.create_task(end())
        self._ending[task] = live.row.id
        task.add_done_callback(self._ending.pop)
        await asyncio.shield(task)

    async def _note_cost_saved(self, conversation: str) -> None:
        with suppress(KnownError):  # the next turn's cost is then unknown
            await self._store.write(lambda tx: note_cost_saved(tx, conversation))

    def _died(self, live: Live, error: KnownError, stderr: str) -> None:
        """In a turn, the prompt itself fails. Outside one it matters only if work was going on."""

        async def clear_up(was_busy: bool) -> None:
            await self._park(live, regardless=True)
            if was_busy:
                await self._recorder.note(live.row.id, Phrase.from_error(error), stderr)
                await self._store.write(lambda tx: close_tool_calls(tx, tx.conversation(live.row.id)))

        if not live.in_turn:
            self._jobs.spawn(clear_up(live.has_background_work))

    def _may_park(self, live: Live) -> bool:
        return not (live.in_turn or live.has_background_work or live.late_output)

    def _look_again(self, live: Live, seconds: float) -> None:
        if timer := self._timers.pop(live.row.id, None):
            timer.cancel()
        if not live.in_turn:
            loop = asyncio.get_running_loop()
            self._timers[live.row.id] = loop.call_later(seconds, lambda: self._jobs.spawn(self._gone_quiet(live)))

    async def _gone_quiet(self, live: Live) -> None:
        if live.late_output and not live.in_turn:
            live.late_output = False
            self._look_again(live, self._timings.park)
            await self._recorder.flush()
            await self._hooks.policies[live.row.kind].after_late_output(live.row)
        elif time.monotonic() - live.last_activity >= self._timings.park * 0.9:
            await self._park(live)

    async def _park(self, live: Live, *, regardless: bool = False) -> None:
        async with self.alone(live.row.id):
            if self._live.get(live.row.id) is live and (regardless or self._may_park(live)):
                await self.close(live.row.id)


def _save(tx: Tx, conversation: str, opened: OpenSession, spec: SessionSpec, *, forked: bool) -> ConversationRow:
    row = tx.conversation(conversation)
    if row.session != opened.id:
        row.session = opened.id
        row.introduced = forked
        row.cost = None
    row.options = opened.options
    row.sandboxed = spec.sandboxed
    if row.kind == "coordinator":
        row.guards = Guards(adapter_limits=opened.limits_applied)
    return row
