"""JSON-RPC with one agent process, from its launch to the end of its tree."""

import asyncio
import logging
import os
import re
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from quarterdeck.agents.asks import Asks
from quarterdeck.agents.catalogue import default_environment
from quarterdeck.agents.diagnostics import DiagnosticLog
from quarterdeck.agents.failures import Refusal
from quarterdeck.agents.framing import Frame, Refused, Stray
from quarterdeck.agents.masking import Secrets
from quarterdeck.agents.patterns import dig, matches
from quarterdeck.agents.session import Host, Launch
from quarterdeck.agents.translator import Translator
from quarterdeck.agents.transport import AgentProcess
from quarterdeck.domain.base import Json, Phrase
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.limits import AGENT_MESSAGE_BYTES, JSON_DEPTH, MB
from quarterdeck.domain.secrets import masked_words
from quarterdeck.domain.updates import Notice, Update
from quarterdeck.system.command_lines import join_command
from quarterdeck.system.launcher import Policy, Scope, environment
from quarterdeck.system.login_shell import find_program, search_path
from quarterdeck.system.platforms import own_command

if TYPE_CHECKING:
    from quarterdeck.agents.sdk import Connection

Direction = Literal["in", "out"]
OnTraffic = Callable[[Direction, Json], None]
MALFORMED = (LookupError, TypeError, AttributeError, ValueError, OverflowError)

_CALL_ID = re.compile(r'"toolCallId"\s*:\s*"([^"\\]+)"')

_logger = logging.getLogger(__name__)


class Link:
    """Owns one agent process and carries requests to it and from it."""

    env: dict[str, str]
    command: list[str]  # with the program's absolute path
    _rpc: "Connection"
    _life: asyncio.Task[None]

    def __init__(
        self, launch: Launch, host: Host, log: Path, on_traffic: OnTraffic | None, is_watched: Callable[[], bool]
    ) -> None:
        self.launch = launch
        self.secrets = Secrets()
        self.log = DiagnosticLog(log, self.secrets)
        self.translator = Translator(launch.name)
        self.asks = Asks(host, self.translator)
        self.process = AgentProcess(self.log, self._on_frames, lambda message: self._show("out", message))
        self.session: str | None = None  # updates of any other, such as a subagent's, are not ours
        self.deliver: Callable[[Update], None] = host.on_update
        self.greeted = False  # until then a failure is the start's to report, not the host's
        self.account: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        self.heard = 0  # messages so far
        self.asked_to_end = False
        self.exit_status: int | None = None
        self._host = host
        self._on_traffic = on_traffic
        self._is_watched = is_watched
        self._fault: KnownError | None = None

    async def start(self, cwd: Path) -> None:
        launch = self.launch
        path = launch.env.get("PATH") or await search_path()
        program = await asyncio.to_thread(self._prepare, cwd, path)
        self.command = [str(program), *launch.command[1:]]
        if launch.adapter:
            self.command = own_command("adapter", launch.adapter, "--", *self.command)
        policy = await self._policy(launch.scope or Scope(cwd), program)
        self.env = await environment(policy)
        self.secrets.add_named(self.env)
        from quarterdeck.agents.sdk import Connection

        try:
            await self.process.start(self.command, policy)
        except (OSError, ValueError) as error:
            raise self.start_failure(str(error)) from error
        self._rpc = Connection(self._on_request, self.process)
        self._life = asyncio.create_task(self._live())

    def _prepare(self, cwd: Path, path: str) -> Path:
        launch = self.launch
        import_module("quarterdeck.agents.sdk")
        if not cwd.is_dir():
            raise KnownError("agents.FOLDER_MISSING", agent=launch.name, folder=cwd)
        program = find_program(launch.command[0], path) if launch.command else None
        if program is None:
            raise KnownError("agents.AGENT_NOT_FOUND", agent=launch.name, program="".join(launch.command[:1]))
        return program

    async def _policy(self, scope: Scope, program: Path) -> Policy:
        env = self.launch.env | {"QUARTERDECK_AGENT": "1"}
        if sandbox := scope.sandbox:
            scope = replace(scope, sandbox=replace(sandbox, programs=(*sandbox.programs, str(program))))
        policy = Policy("agent", scope, env=env, defaults=default_environment(self.launch.command))
        path = (await environment(policy)).get("PATH", os.defpath)
        if str(program.parent) in path.split(os.pathsep) or any(map(program.is_relative_to, scope.checkouts)):
            return policy
        # An adapter runs the agent that was installed beside it.
        return replace(policy, env=env | {"PATH": path + os.pathsep + str(program.parent)})

    def start_failure(self, cause: str) -> KnownError:
        return KnownError(
            "agents.AGENT_START_FAILED",
            agent=self.launch.name,
            command=self.secrets.mask_text(join_command(masked_words(self.launch.command))),
            stderr=self.secrets.mask_text(cause),
        )

    async def close(self) -> None:
        if not self.process.ending.is_set():
            self.asked_to_end = True
            self.process.ending.set()
        await asyncio.shield(self._life)

    async def _live(self) -> None:
        try:
            await self.process.ending.wait()
        except asyncio.CancelledError:  # the loop is shutting down; the tree still ends with us
            self.asked_to_end = True
        self.exit_status = await self.process.end(asked=self.asked_to_end or self._fault is not None)
        try:
            if self.greeted and not self.asked_to_end:
                self._host.on_exit(self.ended(), self.log.stderr_tail)
        finally:
            if self.translator.turn:
                self.translator.turn.settle(None)
            await self._rpc.close()

    def ended(self) -> KnownError:
        if self.asked_to_end:
            return KnownError("agents.AGENT_STOPPED", agent=self.launch.name)
        status = "?" if self.exit_status is None else self.exit_status
        return self._fault or KnownError("agents.AGENT_CRASHED", agent=self.launch.name, status=status)

    async def request(self, method: str, params: Json, *, seconds: float | None) -> Json:
        """Raises Refusal with the agent's error, or KnownError when it has gone or does not answer."""
        from quarterdeck.agents.sdk import RequestError

        try:
            async with asyncio.timeout(seconds):
                answer = await self._rpc.send_request(method, params)
        except RequestError as error:
            raise Refusal(error.code, str(error), error.data) from None
        except ConnectionError:
            raise self.ended() from None
        except TimeoutError:
            raise KnownError("agents.AGENT_TIMEOUT", agent=self.launch.name, method=method, seconds=seconds) from None
        return answer if isinstance(answer, dict) else {}

    async def notify(self, method: str, params: Json) -> None:
        if not self.process.ending.is_set():
            await self._rpc.send_notification(method, params)

    def flush(self) -> None:
        for update in self.translator.take():
            try:
                self.deliver(update)
            except Exception:  # one update that the engine chokes on must not cost the rest of the stream
                _logger.exception("Could not take in an update from %s", self.launch.name)

    async def _on_request(self, method: str, params: Any, _is_notification: bool) -> Json:
        from quarterdeck.agents.sdk import RequestError

        try:
            return await self.asks.answer(method, params)
        except Refusal as refusal:
            raise RequestError(refusal.code, str(refusal)) from None

    def _show(self, direction: Direction, message: Json) -> None:
        if self._on_traffic and self._is_watched():
            self._on_traffic(direction, self.secrets.mask(message))

    def _on_frames(self, frames: list[Frame]) -> None:
        heard = self.heard
        for frame in frames:
            if isinstance(frame, dict):
                self.heard += 1
                self._on_message(frame)
            elif isinstance(frame, Stray):
                self.log.note("stdout", frame.text)
            else:
                self._on_refused(frame)
        if heard != self.heard:
            self._host.on_activity()
        self.flush()

    def _on_message(self, message: Json) -> None:
        self._show("in", message)
        method = message.get("method")
        if method == "session/update":
            try:
                params = message["params"]
                if self.session is None or params["sessionId"] == self.session:
                    self.translator.read(params["update"])
            except MALFORMED as error:
                self.log.note("update not understood", f"{error!r}: {str(message)[:500]}")
        elif "id" in message or method == "$/cancel_request":
            # Noted here, because the turn's end may be next in this very read.
            if self.translator.turn and dig(message, "result.messageId"):
                self.translator.turn.accepted = True
            if "error" in message and not isinstance(message["error"], dict):
                message["error"] = {"message": str(message["error"])}
            self.process.pass_on(message)
        elif method == self.translator.quirks.retry_notice:
            if matches(self.translator.quirks.key_refused, message.get("params") or {}):
                self._fault = KnownError("agents.AGENT_SIGNED_OUT", agent=self.launch.name)
                self.process.ending.set()
        elif method == self.translator.quirks.account_notice and not self.account.done():
            self.account.set_result(message.get("params") or {})

    def _on_refused(self, frame: Refused) -> None:
        self.log.note("refused", frame.head)
        if frame.limit == "size":
            error = KnownError("agents.MESSAGE_TOO_LARGE", agent=self.launch.name, limit=AGENT_MESSAGE_BYTES // MB)
        elif frame.limit == "memory":
            error = KnownError("agents.MESSAGE_PAST_MEMORY", agent=self.launch.name)
        else:
            error = KnownError("agents.MESSAGE_TOO_DEEP", agent=self.launch.name, limit=JSON_DEPTH)
        if '"session/update"' in frame.head:
            self.translator.add(Notice(Phrase.from_error(error)))
            if call := _CALL_ID.search(frame.head):  # it may have been the call's end, which would never come again
                self.translator.read({"sessionUpdate": "tool_call_update", "toolCallId": call[1], "status": "failed"})
        else:  # one side would wait for it for ever
            self._fault = error
            self.process.ending.set()
