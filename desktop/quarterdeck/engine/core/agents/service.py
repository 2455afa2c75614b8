"""Adds, probes, installs and starts agents. "Ready" means that this very program has passed a handshake."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Literal
from weakref import WeakValueDictionary

from quarterdeck.agents.catalogue import catalogue_entry, entry_behind
from quarterdeck.agents.connection import AgentConnection
from quarterdeck.agents.diagnostics import prune_logs
from quarterdeck.agents.inherited_servers import override
from quarterdeck.agents.install_folders import install_folder
from quarterdeck.agents.installation import Located, install, locate
from quarterdeck.agents.session import Access, Host, Launch, Unattended
from quarterdeck.domain.agents import Agent, AgentStatus
from quarterdeck.domain.base import Json, Phrase
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import Progress, Traffic
from quarterdeck.domain.secrets import masked_words
from quarterdeck.domain.updates import FormAsk
from quarterdeck.engine.core.agents import keys, records
from quarterdeck.engine.core.agents.confinement import bring_session, for_agent, share_sign_in
from quarterdeck.engine.core.agents.records import all_agents, change_agent, find_agent
from quarterdeck.engine.core.children import Children
from quarterdeck.engine.core.jobs import Jobs
from quarterdeck.engine.core.sandboxes import sandbox_folder
from quarterdeck.store.store import Store
from quarterdeck.store.tables.agents import AgentRow
from quarterdeck.store.transaction import Tx
from quarterdeck.system.command_lines import join_command
from quarterdeck.system.launcher import Scope
from quarterdeck.system.login_shell import login_environment, search_path
from quarterdeck.system.processes import ProcessId

_STATUS_OF: dict[str, AgentStatus] = {
    "AGENT_NOT_FOUND": "missing",
    "AGENT_START_FAILED": "failed",
    "ACP_VERSION_UNSUPPORTED": "failed",
    "AGENT_SIGNED_OUT": "signed_out",
}
_UNDER_WAY = ("probing", "installing")
_UNCHECKED = ("unprobed", "stale", "probing")
_PROBES_AT_ONCE = 3  # each is a few hundred megabytes


class _SigningIn(Unattended):
    """Passes on the address, and often a code, at which the person signs in. Nothing is opened for them."""

    def __init__(self, direct: Callable[[Phrase], Awaitable[None]]) -> None:
        self._direct = direct

    async def ask_form(self, ask: FormAsk) -> Json | None:
        if ask.url is None:
            return None
        await self._direct(Phrase.of("agents.sign_in_at", url=ask.url, message=ask.message))
        return {}


class Agents:
    """Adds, probes, installs and starts agents."""

    def __init__(self, store: Store, jobs: Jobs, children: Children) -> None:
        self._store = store
        self._jobs = jobs
        self._children = children
        self._logs = store.home / "logs" / "agents"
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._detecting = asyncio.Semaphore(_PROBES_AT_ONCE)

    async def start(self) -> None:
        for row in await self._store.read(records.rows):
            if row.status in _UNDER_WAY:
                await self._change(row.name, status="unprobed")
            if row.keyring_entry is None and keys.possible_keys(row.env):
                self._jobs.spawn(self._move_keys(row.name))
        await asyncio.to_thread(prune_logs, self._logs)

    async def all(self) -> list[Agent]:
        """Looks at the programs' files first, which starts none of them."""
        await self._look(await self._store.read(records.rows))
        return await self._store.read(all_agents)

    async def add(self, name: str, command: list[str], env: dict[str, str]) -> Agent:
        name = name.strip()
        async with self._alone(name):
            stored, entry = await keys.put_away(env)
            try:
                replaced = await self._store.write(lambda tx: records.save_agent(tx, name, command, stored, entry))
            except KnownError:
                await keys.forget(entry)
                raise
            await keys.forget(replaced)
            return await self._probe(name)

    async def remove(self, name: str) -> None:
        async with self._alone(name):
            row = await self._row(name)
            await self._store.write(lambda tx: records.remove_agent(tx, name))
            await keys.forget(row.keyring_entry)

    async def variables(self) -> list[dict[str, str]]:
        """Each agent's, keys included, so that they can be hidden in what is shown."""
        return [await keys.environment_of(row) for row in await self._store.read(records.rows)]

    async def _move_keys(self, name: str) -> None:
        """Keys leave the database only once the keyring has given them back."""

        def move(tx: Tx) -> None:
            tx.sql("PRAGMA secure_delete = ON")
            change_agent(tx, name, env=stored, keyring_entry=entry)

        async with self._alone(name):
            row = await self._store.read(lambda tx: records.row_named(tx, name))
            if row and row.keyring_entry is None:
                stored, entry = await keys.put_away(row.env)
                if entry:
                    await self._store.write_eventually(move)

    async def probe(self, name: str) -> Agent:
        """A failure is in the result's `problem`."""
        if (await self._find(name)).status in ("missing", "failed"):
            await search_path(refresh=True)  # an installer may have just changed the person's profile
        async with self._alone(name):
            return await self._probe(name)

    def detect(self) -> None:
        """Probes, in the background, whatever is installed and has no record or a stale one."""
        self._jobs.pump(self, lambda: self._probe_all(_UNCHECKED))

    async def install(self, name: str) -> Agent:
        async with self._alone(name):
            agent = await self._find(name)
            entry = catalogue_entry(agent.name)
            if entry is None or not agent.from_catalogue:
                raise KnownError("agents.INSTALL_OWN", agent=agent.name)
            if not entry.packages:
                raise KnownError("agents.INSTALL_BY_HAND", agent=entry.label, docs=entry.docs)
            async with self._showing(agent, "installing"), self._adopting() as started:
                folder = install_folder(self._store.home, agent.name)
                await install(entry, folder, on_spawn=partial(self._adopt, started))
                return await self._probe(name)

    async def sign_in(self, name: str, method_id: str, request_id: str | None = None) -> Agent:
        async def direct(phrase: Phrase) -> None:
            self._store.bus.signal(Progress(request=request_id or "", step=phrase))
            await self._change(name, status="signed_out", problem=phrase)

        async with self.briefly(name, host=_SigningIn(direct)) as connection:
            method = next((method for method in connection.handshake.sign_in if method.id == method_id), None)
            if method is None:
                raise KnownError("agents.SIGN_IN_UNKNOWN", agent=name, method=method_id)
            if method.command:
                raise KnownError(
                    "agents.SIGN_IN_IN_TERMINAL", agent=name, command=join_command(masked_words(method.command))
                )
            try:
                await connection.sign_in(method_id)
            finally:
                if (await self._find(name)).status == "signed_out":  # its directions are out of date by now
                    await self._change(name, problem=Phrase.of("agents.AGENT_SIGNED_OUT", agent=name))
        return await self.probe(name)

    async def usable(self, name: str) -> Agent:
        """With a handshake on record that is not stale, probing if need be. Raises whatever stops it from starting."""
        await self._look([await self._row(name)])
        agent = await self._find(name)
        if agent.status != "ready":
            agent = await self._probe_if(name, ("missing", "failed", "signed_out", *_UNCHECKED))
        # Whether it is still signed out is for the session to show: the agent knows better than our record.
        if agent.problem and agent.status != "signed_out":
            raise agent.problem.to_error()
        return agent

    async def candidates(self) -> list[Agent]:
        """The agents that are ready, the best default first: the person's own, and none that is at a limit."""
        if not any(agent.can_coordinate for agent in await self.all()):
            await self._probe_all(("failed", "signed_out", *_UNCHECKED))
        ready = [agent for agent in await self._store.read(all_agents) if agent.status == "ready"]
        return sorted(ready, key=lambda agent: (agent.limited_until is not None, agent.from_catalogue))

    async def connect(
        self,
        name: str,
        *,
        cwd: Path,
        host: Host,
        conversation: str | None = None,
        scope: Scope | None = None,
        access: Access = "ask",
    ) -> AgentConnection:
        """The caller closes the connection and then calls `Children.forget`."""
        row = await self._row(name)
        bus = self._store.bus
        located = await self._locate(row)
        scope = scope or await self._children.scope(None, cwd)
        env = await keys.environment_of(row)
        entry = entry_behind(located.command, row.handshake.program if row.handshake else "")
        if entry and (variable := entry.quirks.settings_variable):
            env = env | await asyncio.to_thread(override, variable, access, cwd, await login_environment() | env)

        def show(direction: Literal["in", "out"], message: Json) -> None:
            bus.signal(
                Traffic(agent=row.name, conversation=conversation, direction=direction, at=time.time(), message=message)
            )

        async with self._adopting() as started:
            connection = await AgentConnection.start(
                Launch(row.name, located.command, env, for_agent(scope, row, located.command), located.adapter),
                cwd=cwd,
                host=host,
                log=self._logs / f"{conversation or 'probe'}.log",
                on_spawn=partial(self._adopt, started),
                on_traffic=show,
                is_watched=lambda: bus.is_watched("traffic"),
            )
            fields: Json = {"handshake": connection.handshake, "fingerprint": located.fingerprint}
            if row.status == "signed_out":  # a handshake passes either way
                connection.on_answered = lambda: self._jobs.spawn(self._change(name, status="ready", problem=None))
            elif conversation:
                fields |= {"status": "ready", "problem": None}
            try:
                await self._store.write(lambda tx: _change_if_same(tx, row, fields))
            except BaseException:
                await asyncio.shield(connection.close())
                raise
            started.clear()
        return connection

    async def bring_session(self, name: str, project: str, session: str, *, inside: bool) -> None:
        """Lets the agent find, `inside` the project's sandbox or outside it, a session from the other side."""
        await bring_session(await self._row(name), sandbox_folder(self._store.home, project), session, inside=inside)

    async def share_sign_in(self, name: str, project: str) -> None:
        """Saves a token that the agent renewed in the project's sandbox."""
        with suppress(KnownError):  # it has been removed
            await share_sign_in(await self._row(name), sandbox_folder(self._store.home, project))

    @asynccontextmanager
    async def briefly(
        self, name: str, cwd: Path | None = None, *, host: Host | None = None
    ) -> AsyncIterator[AgentConnection]:
        """A process for requests that need no turn."""
        connection = await self.connect(name, cwd=cwd or self._store.home, host=host or Unattended())
        try:
            yield connection
        finally:
            await connection.close()
            await self._children.forget(connection.process)

    async def note_failure(self, name: str, error: KnownError) -> None:
        if error.code == "USAGE_LIMIT":
            until = float(error.params.get("until", 0))
            await self._store.write_eventually(lambda tx: records.note_limit(tx, name, until))
        elif status := _STATUS_OF.get(error.code):
            await self._change(name, status=status, problem=Phrase.from_error(error))

    async def _probe_all(self, statuses: tuple[str, ...]) -> None:
        async def probe(name: str) -> None:
            async with self._detecting:
                await self._probe_if(name, statuses)

        names = [agent.name for agent in await self.all() if agent.status in statuses]
        for failure in await asyncio.gather(*map(probe, names), return_exceptions=True):
            if failure and not (isinstance(failure, KnownError) and failure.code == "AGENT_UNKNOWN"):
                raise failure

    async def _probe_if(self, name: str, statuses: tuple[str, ...]) -> Agent:
        async with self._alone(name):  # whoever held it may have just probed
            agent = await self._find(name)
            return await self._probe(name) if agent.status in statuses else agent

    async def _probe(self, name: str) -> Agent:
        agent = await self._find(name)
        # A ready agent stays on offer while it is probed again.
        async with self._showing(agent, "ready" if agent.status == "ready" else "probing"):
            try:
                async with self.briefly(name) as connection:
                    was_out = agent.status == "signed_out"
                    home = self._store.home
                    if await (connection.is_still_signed_out(home) if was_out else connection.says_signed_out()):
                        raise KnownError("agents.AGENT_SIGNED_OUT", agent=agent.name)
            except KnownError as error:
                await self._change(name, status=_STATUS_OF.get(error.code, "failed"), problem=Phrase.from_error(error))
            else:
                await self._change(name, status="ready", problem=None)
        return await self._find(name)

    async def _look(self, rows: list[AgentRow]) -> None:
        """Notes which programs have gone, come or changed."""
        changes = [(row, news) for row in rows if (news := _news_of(row, await self._locate(row)))]

        def apply(tx: Tx) -> None:
            for row, news in changes:
                now = records.row_named(tx, row.name)
                if now and (now.status, now.fingerprint) == (row.status, row.fingerprint):
                    _change_if_same(tx, row, news)

        if changes:
            await self._store.write(apply)

    async def _locate(self, row: AgentRow) -> Located:
        entry = catalogue_entry(row.name)
        if row.command or entry is None:
            return await locate(row.command or [], row.env, None)
        installed = install_folder(self._store.home, row.name)
        return await locate(entry.command, row.env, installed, entry.name if entry.adapter else None)

    @asynccontextmanager
    async def _showing(self, agent: Agent, status: AgentStatus) -> AsyncIterator[None]:
        try:
            await self._change(agent.name, status=status)
            yield
        except BaseException:
            earlier = "unprobed" if agent.status in _UNDER_WAY else agent.status
            await asyncio.shield(self._store.write(lambda tx: change_agent(tx, agent.name, status=earlier)))
            raise

    @asynccontextmanager
    async def _adopting(self) -> AsyncIterator[list[ProcessId]]:
        """Whatever is still in the list at the end has ended, and comes off the record."""
        started: list[ProcessId] = []
        try:
            yield started
        finally:
            for process in started:
                await self._children.forget(process)

    async def _adopt(self, started: list[ProcessId], process: ProcessId) -> None:
        started.append(process)
        await self._children.adopt(process)

    def _alone(self, name: str) -> asyncio.Lock:
        return self._locks.setdefault(name.casefold(), asyncio.Lock())

    async def _row(self, name: str) -> AgentRow:
        return await self._store.read(lambda tx: records.required_row(tx, name))

    async def _find(self, name: str) -> Agent:
        return await self._store.read(lambda tx: find_agent(tx, name))

    async def _change(self, name: str, **fields: object) -> None:
        await self._store.write_eventually(lambda tx: change_agent(tx, name, **fields))


def _news_of(row: AgentRow, located: Located) -> Json:
    if row.status in _UNDER_WAY:
        return {}
    if not located.found:
        problem = Phrase.of("agents.AGENT_NOT_FOUND", agent=row.name, program="".join(located.command[:1]))
        return {} if row.status == "missing" else {"status": "missing", "problem": problem}
    if row.status == "missing" or (row.status == "ready" and row.fingerprint != located.fingerprint):
        return {"status": "stale" if row.handshake else "unprobed", "problem": None}
    return {}


def _change_if_same(tx: Tx, earlier: AgentRow, fields: Json) -> None:
    """What was learnt of one command says nothing of the one that has replaced it."""
    row = records.row_named(tx, earlier.name)
    if row and (row.command, row.env, row.keyring_entry) == (earlier.command, earlier.env, earlier.keyring_entry):
        change_agent(tx, row.name, **fields)
