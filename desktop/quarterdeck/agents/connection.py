"""One agent, in either version of ACP: a process tree and, normally, one session."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Self

from quarterdeck.agents.calls import call, explaining
from quarterdeck.agents.catalogue import quirks_of
from quarterdeck.agents.failures import CANCELLED, Refusal
from quarterdeck.agents.guards import without_outside_mentions
from quarterdeck.agents.handshake import NEWEST_PROTOCOL, PROTOCOL_VARIABLE, greeting, read_handshake
from quarterdeck.agents.link import MALFORMED, Link, OnTraffic
from quarterdeck.agents.meter import Meter
from quarterdeck.agents.option_setter import OptionSetter
from quarterdeck.agents.options import Options
from quarterdeck.agents.outgoing import prompt_blocks, session_params
from quarterdeck.agents.patterns import matches
from quarterdeck.agents.session import Access, Host, Launch, OpenSession, PromptFile, SessionSpec
from quarterdeck.agents.steering import inject, interrupt
from quarterdeck.agents.translator import read_commands, whole_messages
from quarterdeck.agents.turn import Turn
from quarterdeck.domain.agents import Handshake, ListedSession, SessionOption
from quarterdeck.domain.base import Json
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.updates import TurnEnd, Update
from quarterdeck.system.processes import ProcessId

START_SECONDS = 60
SIGN_IN_SECONDS = 600  # the person may be busy in a browser
_REPLAY_LULL_SECONDS = 0.3
_ACCOUNT_SECONDS = 10
_MOST_PAGES = 100


class AgentConnection:
    """Every method raises KnownError, with a key under `agents.`, for whatever the agent can do wrong."""

    handshake: Handshake

    def __init__(self, link: Link) -> None:
        self._link = link
        self._agent = link.launch.name
        self._translator = link.translator
        self._access: Access | None = None
        self._interrupts = False  # that is how it is steered
        self.on_answered: Callable[[], object] = lambda: None  # a turn ran to its end, so the account works

    @classmethod
    async def start(
        cls,
        launch: Launch,
        *,
        cwd: Path,
        host: Host,
        log: Path,
        on_spawn: Callable[[ProcessId], Awaitable[None]] | None = None,
        on_traffic: OnTraffic | None = None,
        is_watched: Callable[[], bool] = lambda: True,
        seconds: float = START_SECONDS,
    ) -> Self:
        """Masking copies every message, so `on_traffic` is called only while `is_watched`."""
        link = Link(launch, host, log, on_traffic, is_watched)
        await link.start(cwd)
        connection = cls(link)
        try:
            if on_spawn:
                await on_spawn(link.process.identity)
            await connection._greet(seconds)
        except BaseException:
            await link.close()
            raise
        return connection

    async def _greet(self, seconds: float) -> None:
        link = self._link
        offer = 1 if link.env.get(PROTOCOL_VARIABLE) == "1" else NEWEST_PROTOCOL
        try:
            try:
                answer = await link.request("initialize", greeting(offer), seconds=seconds)
            except Refusal:
                if offer == 1:
                    raise
                answer = await link.request("initialize", greeting(1), seconds=seconds)  # it should have said 1
            self.handshake = read_handshake(answer, link.command)
        except KnownError as error:
            await link.close()
            raise link.start_failure(self.stderr_tail or error.in_english()) from None
        except Refusal as refusal:
            raise link.start_failure(f"{refusal.cause}\n{self.stderr_tail}".strip()) from None
        except MALFORMED as error:
            raise link.start_failure(f"initialize: {error!r}") from None
        if not 1 <= self.handshake.protocol <= NEWEST_PROTOCOL:
            raise KnownError("agents.ACP_VERSION_UNSUPPORTED", agent=self._agent, version=self.handshake.protocol)
        self._translator.quirks = quirks_of(self.handshake.program)
        if self._translator.quirks.fork_is_unsafe:
            capabilities = self.handshake.capabilities.model_copy(update={"fork": False, "fork_at_message": False})
            self.handshake = self.handshake.model_copy(update={"capabilities": capabilities})
        can = self.handshake.capabilities
        self._interrupts = (
            not can.steering and self._translator.quirks.steers_by_interrupt and self.handshake.protocol >= 2
        )
        can.steering = can.steering or self._interrupts
        link.greeted = True

    @property
    def process(self) -> ProcessId:
        return self._link.process.identity

    @property
    def alive(self) -> bool:
        return not self._link.process.ending.is_set()

    @property
    def stderr_tail(self) -> str:
        return self._link.log.stderr_tail

    async def close(self) -> None:
        await self._link.close()

    # Sessions

    async def new_session(self, spec: SessionSpec) -> OpenSession:
        return await self._open("session/new", spec, {})

    async def reopen(self, session_id: str, spec: SessionSpec) -> OpenSession:
        can = self.handshake.capabilities
        if not (can.resume or can.load):
            raise KnownError("agents.SESSION_LOST", agent=self._agent)
        try:
            return await self._open("session/resume" if can.resume else "session/load", spec, {"sessionId": session_id})
        except KnownError as error:
            # Some, OpenCode for one, give a lost session the same error as any other failure.
            if error.code == "AGENT_ERROR" and await self._is_unlisted(session_id, spec.cwd):
                raise KnownError("agents.SESSION_LOST", agent=self._agent) from error
            raise

    async def _is_unlisted(self, session_id: str, cwd: Path) -> bool:
        try:
            return all(session.id != session_id for session in await self.list_sessions(cwd))
        except KnownError:
            return False

    async def fork(self, session_id: str, spec: SessionSpec, at_message: str | None = None) -> OpenSession:
        """`at_message` is the id of a `ForkPoint`. The fork becomes this connection's session."""
        self._require(self.handshake.capabilities.fork, "session/fork")
        cursor = {"cursorId": at_message} if at_message else {}
        return await self._open("session/fork", spec, {"sessionId": session_id, **cursor})

    async def history(self, session_id: str, spec: SessionSpec) -> list[Update]:
        """Opens a session and returns what was said in it, the person's side included."""
        self._require(self.handshake.capabilities.load, "session/load")
        updates: list[Update] = []
        deliver = self._link.deliver
        self._link.deliver = updates.append
        try:
            if self.handshake.protocol == 1:
                await self._open("session/load", spec, {"sessionId": session_id}, importing=True)
            else:
                params = {"sessionId": session_id, "replayFrom": {"type": "start"}}
                await self._open("session/resume", spec, params, importing=True)
        finally:
            self._link.deliver = deliver
            self._translator.phase = "replay"
        return whole_messages(updates)

    async def _open(self, method: str, spec: SessionSpec, params: Json, *, importing: bool = False) -> OpenSession:
        link = self._link
        translator = self._translator
        for server in spec.mcp_servers:
            link.secrets.add_named(server.headers | server.env)
        params = params | await asyncio.to_thread(
            session_params, spec, self.handshake, translator.quirks, agent=self._agent, path=link.env["PATH"]
        )
        reopening = method in ("session/load", "session/resume")
        link.session = params["sessionId"] if reopening else None
        self._access = None
        # Until the first prompt, whatever looks like conversation is history or a greeting.
        translator.phase = "import" if importing else "replay"
        translator.options = Options()
        answer = await call(self._link, method, params)
        with explaining(self._link):
            link.session = session_id = params["sessionId"] if reopening else str(answer["sessionId"])
            translator.options.read(answer)
            if commands := answer.get("availableCommands"):
                translator.add(read_commands(commands))
        if method == "session/load" and translator.quirks.late_replay:
            await self._lull()
        limited = await self._setter.apply(spec)
        self._access = spec.access
        link.asks.spec = spec
        translator.meter = Meter(inherits=method != "session/new")
        link.flush()
        return OpenSession(session_id, translator.options.all, limited)

    async def _lull(self) -> None:
        heard = -1
        while heard != self._link.heard:
            heard = self._link.heard
            await asyncio.sleep(_REPLAY_LULL_SECONDS)

    @property
    def options(self) -> list[SessionOption]:
        return self._translator.options.all

    async def choose_model(self, chosen: Mapping[str, str | bool]) -> None:
        await self._setter.choose_model(chosen)

    async def set_option(self, id: str, wanted: str | bool) -> list[SessionOption]:
        return await self._setter.choose(id, wanted, self._access)

    @property
    def _setter(self) -> OptionSetter:
        return OptionSetter(self._link, self.handshake.protocol)

    # Turns

    async def prompt(self, text: str, files: Sequence[PromptFile] = ()) -> TurnEnd:
        """Returns when the turn is over and all its updates are delivered. `close` ends it as cancelled."""
        link = self._link
        translator = self._translator
        assert self._access and not translator.turn, "a prompt needs an open session that is not in a turn"
        turn = translator.turn = Turn()
        try:
            blocks = await asyncio.to_thread(self._blocks, text, files)
            if turn.cancelled:
                return TurnEnd("cancelled")
            translator.phase = "live"
            translator.limit_ends = 0
            with explaining(self._link):
                end = await self._run(turn, {"sessionId": link.session, "prompt": blocks})
                while turn.follow_up and not turn.cancelled:
                    turn, blocks = turn.follow_up
                    translator.turn = turn
                    earlier = end.tokens
                    end = await self._run(turn, {"sessionId": link.session, "prompt": blocks})
                    if earlier and end.tokens is not None:
                        end.tokens += earlier
                return end
        except KnownError:
            if link.asked_to_end:
                return TurnEnd("cancelled")
            raise
        finally:
            translator.turn = None
            turn.finish()

    def _blocks(self, text: str, files: Sequence[PromptFile]) -> list[Json]:
        blocks = prompt_blocks(text, files, self.handshake.capabilities, agent=self._agent)
        spec = self._link.asks.spec
        if spec and self._translator.quirks.expands_mentions:
            return without_outside_mentions(blocks, spec.cwd)
        return blocks

    async def _run(self, turn: Turn, params: Json) -> TurnEnd:
        turn.sent.set()
        try:
            end: Json | None = await self._link.request("session/prompt", params, seconds=None)
        except Refusal as refusal:
            if refusal.code == CANCELLED:
                return TurnEnd("cancelled")
            raise
        if self.handshake.protocol >= 2:
            turn.accepted = True
            turn.taken.set_result(True)
            end = await turn.idle
        if end is None:
            raise self._link.ended()
        outcome = turn.outcome(end)
        per_turn = self.handshake.protocol >= 2 or self._translator.quirks.tokens_per_turn
        outcome.tokens = self._translator.meter.tokens(end, per_turn=per_turn)
        if outcome.stop_reason == "end_turn":
            self.on_answered()
        return outcome

    async def steer(self, text: str, files: Sequence[PromptFile] = ()) -> bool:
        """Puts a message into the running turn. False means that the agent has not taken it."""
        self._require(self.handshake.capabilities.steering, "_session/steering")
        turn = self._translator.turn
        if turn is None:
            return False
        await turn.sent.wait()
        blocks = await asyncio.to_thread(self._blocks, text, files)
        if self._translator.turn is not turn or turn.cancelled:
            return False
        with explaining(self._link):
            return await (interrupt(self._link, turn, blocks) if self._interrupts else inject(self._link, blocks))

    async def cancel(self) -> None:
        """Asks the agent to end its turn and withdraws its open requests. An agent may ignore it."""
        if self._translator.turn:
            self._translator.turn.cancelled = True
        if self._link.session:
            await self._link.notify("session/cancel", {"sessionId": self._link.session})
        self._link.asks.cancel_all()

    # What needs no open session

    async def set_title(self, session_id: str, title: str) -> str:
        self._require(self.handshake.capabilities.title, "session/set_title")
        answer = await call(self._link, "session/set_title", {"sessionId": session_id, "title": title})
        return self._translator.title(str(answer.get("title") or "")) or title

    async def list_sessions(self, cwd: Path | None = None) -> list[ListedSession]:
        self._require(self.handshake.capabilities.list_sessions, "session/list")
        params: Json = {"cwd": str(cwd)} if cwd else {}
        sessions: dict[str, ListedSession] = {}
        for _ in range(_MOST_PAGES):
            page = await call(self._link, "session/list", params)
            with explaining(self._link):
                for item in page["sessions"]:
                    title = self._translator.title(item.get("title") or "")
                    updated = item.get("updatedAt") or ""
                    session = ListedSession(id=item["sessionId"], cwd=item["cwd"], title=title, updated=updated)
                    sessions[session.id] = session
            if not page.get("nextCursor"):
                break
            params = params | {"cursor": page["nextCursor"]}
        return list(sessions.values())

    async def delete_session(self, id: str) -> None:
        self._require(self.handshake.capabilities.delete, "session/delete")
        await call(self._link, "session/delete", {"sessionId": id})

    async def says_signed_out(self) -> bool:
        """`initialize` succeeds either way, and most agents tell only when they are given work."""
        if not self.handshake.capabilities.sign_in_status:
            return False
        try:
            status = await call(self._link, "auth/status", {}, seconds=START_SECONDS)
        except KnownError as error:
            if self._translator.quirks.status_checks_program:
                raise self._link.start_failure(str(error.params.get("cause", error.in_english()))) from error
            return False
        return status.get("state") == "unauthenticated"

    async def is_still_signed_out(self, cwd: Path) -> bool:
        """For an agent that has refused work. It opens a session: Codex can claim an account and still refuse."""
        if await self.says_signed_out():
            return True
        try:
            await self.new_session(SessionSpec(cwd, "ask"))
        except KnownError as error:
            return error.code == "AGENT_SIGNED_OUT"
        quirks = self._translator.quirks
        account = self._link.account
        if quirks.account_notice:
            await asyncio.wait([account], timeout=_ACCOUNT_SECONDS)
        return account.done() and matches(quirks.no_account, account.result())

    async def sign_in(self, method_id: str) -> None:
        """For a method that the agent carries out itself; one with a `command` is run in a terminal instead."""
        method = "authenticate" if self.handshake.protocol == 1 else "auth/login"
        await call(self._link, method, {"methodId": method_id}, seconds=SIGN_IN_SECONDS)

    def _require(self, advertised: bool, method: str) -> None:
        if not advertised:
            raise KnownError("agents.ACP_METHOD_UNSUPPORTED", agent=self._agent, method=method)
