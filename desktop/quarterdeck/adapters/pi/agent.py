"""The ACP methods of `quarterdeck adapter pi`."""

import asyncio
import os
import subprocess
from pathlib import Path

from quarterdeck.adapters.opening import OPENING_METHODS, read_opening
from quarterdeck.adapters.pi import files
from quarterdeck.adapters.pi.client import Client
from quarterdeck.adapters.pi.session import Session
from quarterdeck.adapters.program import Program
from quarterdeck.adapters.wire import MALFORMED, PROTOCOL, Json, agent_info, error_object
from quarterdeck.agents.sdk import RequestError
from quarterdeck.domain.errors import KnownError
from quarterdeck.system.platforms import child_environment
from quarterdeck.text.i18n import tr

_SIGN_IN = "--login"  # a client appends it to our command
_CAPABILITIES = {
    "loadSession": True,
    "promptCapabilities": {"image": True},
    "mcpCapabilities": {"http": True},
    "sessionCapabilities": {name: {} for name in ("close", "fork", "list", "resume", "systemPrompt", "title")},
    "auth": {"status": {}},
}


def serve(program: Program, command: list[str]) -> int:
    if command[-1:] == [_SIGN_IN]:
        return subprocess.call(program.located(command[:-1]).command, env=child_environment())
    return asyncio.run(_serve(program.located(command)))


async def _serve(program: Program) -> int:
    return await PiAgent(program).serve()


class PiAgent:
    """Serves one client, with a Pi process for each open session."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._sessions: dict[str, Session] = {}
        self._status: asyncio.Future[int] = asyncio.get_running_loop().create_future()
        self._client = Client(self._handle, on_end=lambda: self._leave(0))

    async def serve(self) -> int:
        try:
            return await self._status
        finally:
            await asyncio.gather(*(session.rpc.stop() for session in self._sessions.values()))

    def _leave(self, status: int) -> None:
        if not self._status.done():
            self._status.set_result(status)

    async def _handle(self, method: str, params: Json, _is_notification: bool) -> Json:
        try:
            return await self._answer(method, params)
        except KnownError as error:
            raise RequestError(**error_object(error)) from error
        except MALFORMED as error:
            raise RequestError(**error_object(KnownError("adapters.PARAMS_INVALID", cause=repr(error)))) from error

    async def _answer(self, method: str, params: Json) -> Json:
        if method in OPENING_METHODS:
            return await self._open(method, params)
        match method:
            case "initialize":
                return self._initialize(params)
            case "auth/status":
                await asyncio.to_thread(self._program.check_version)
                return {"state": "unknown"}  # opening a session tells
            case "session/prompt":
                return await self._session(params).prompt(params["prompt"])
            case "_session/steering":
                taken = await self._session(params).steer(params["prompt"])
                return {"outcome": "injected" if taken else "promptRequired"}
            case "session/set_config_option":
                return {"configOptions": await self._session(params).options.set(params["configId"], params["value"])}
            case "session/set_title":
                return {"title": await self._rename(params["sessionId"], params["title"])}
            case "session/list":
                return {"sessions": await asyncio.to_thread(files.listing, params.get("cwd"))}
            case "session/cancel":
                await self._session(params).cancel()
                return {}
            case "session/close":
                await self._close(self._session(params).id)
                return {}
        raise RequestError.method_not_found(method)

    def _initialize(self, params: Json) -> Json:
        self._client.capabilities = params.get("clientCapabilities") or {}
        sign_in = {
            "id": "login",
            "type": "terminal",
            "name": tr("adapters.sign_in"),
            "description": tr("adapters.sign_in_how"),
            "args": [_SIGN_IN],
        }
        return {
            "protocolVersion": PROTOCOL,
            "agentInfo": agent_info(self._program.name, self._program.label),
            "agentCapabilities": _CAPABILITIES,
            "authMethods": [sign_in] if self._client.takes("auth", "terminal") else [],
            "_meta": {"steering": {"supported": True}},
        }

    def _session(self, params: Json) -> Session:
        if session := self._sessions.get(params["sessionId"]):
            return session
        raise KnownError("adapters.SESSION_UNKNOWN", session=params["sessionId"])

    async def _open(self, method: str, params: Json) -> Json:
        opening = read_opening(params)
        session = Session(self._program, self._client, opening)
        file = await self._file_for(method, params, opening.cwd)
        try:
            # If Pi dies the adapter leaves too, so the client sees a crash as it would of any agent.
            options = await session.open(file, params.get("mcpServers") or [], on_crash=lambda: self._leave(1))
        except BaseException:
            if file and method == "session/fork":
                file.unlink()
            raise
        self._sessions[session.id] = session
        if method == "session/load":
            session.replay()
        session.announce_commands()
        is_new = method in ("session/new", "session/fork")
        return {"configOptions": options} | ({"sessionId": session.id} if is_new else {})

    async def _file_for(self, method: str, params: Json, cwd: str) -> Path | None:
        if method == "session/new":
            return None
        file = files.find(params["sessionId"], cwd)
        if method == "session/fork":
            return files.fork(file, cwd, params.get("cursorId"))
        await self._close(params["sessionId"])  # its prompt, servers or limits may have changed
        return files.move_to(file, cwd)

    async def _close(self, session_id: str) -> None:
        if session := self._sessions.pop(session_id, None):
            await session.close()

    async def _rename(self, session_id: str, title: str) -> str:
        title = " ".join(title.split())
        if not title:
            raise KnownError("adapters.PARAMS_INVALID", cause="title")
        if session := self._sessions.get(session_id):
            await session.rpc.command("set_session_name", name=title)
        else:
            files.rename(files.find(session_id, os.getcwd()), title)
        return title
