"""The ACP methods that we serve, in protocol versions 1 and 2."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from acp import RequestError
from acp.connection import Connection
from pydantic import BaseModel, ValidationError

from quarterdeck import __version__
from quarterdeck.api.client import Client
from quarterdeck.api.methods.conversations import Archive, Delete, Rename
from quarterdeck.api.methods.engine import FollowEvents, TakeSnapshot
from quarterdeck.api.methods.projects import SetProject
from quarterdeck.bridges.acp import directory, params, streams, turns
from quarterdeck.bridges.acp.directory import Target
from quarterdeck.bridges.acp.permissions import Permissions
from quarterdeck.bridges.acp.session import EditorSession
from quarterdeck.domain.base import Json
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import (
    ConversationChanged,
    ConversationSignal,
    Event,
    ProjectChanged,
    RequestChanged,
    Signal,
)
from quarterdeck.domain.titles import required_title
from quarterdeck.system.platforms import data_folder

_PAGE = 100
_PARTING_SECONDS = 5
_INFO = {"name": "quarterdeck", "title": "Quarterdeck", "version": __version__}


def _welcome(version: int) -> Json:
    session: Json = {"delete": {}, "archive": {}, "title": {}}
    if version == 2:
        session["prompt"] = {"image": {}, "embeddedContext": {}}
        return {"protocolVersion": 2, "info": _INFO, "capabilities": {"session": session}, "authMethods": []}
    capabilities = {
        "loadSession": True,
        "promptCapabilities": {"image": True, "embeddedContext": True},
        "sessionCapabilities": session | {"list": {}, "resume": {}, "close": {}},
    }
    return {"protocolVersion": 1, "agentInfo": _INFO, "agentCapabilities": capabilities, "authMethods": []}


class AcpBridge:
    """Serves the engine to one editor, as if it were an ACP agent."""

    def __init__(self, client: Client, writer: Any, reader: asyncio.StreamReader | None = None) -> None:
        self._client = client
        self._editor = Connection(self._handle, writer, reader, listening=False)
        self._version = 0
        self._permissions = Permissions(client, self._editor, 1)
        self._sessions: dict[str, EditorSession] = {}
        self._serving: set[asyncio.Task[Any]] = set()
        self._turns: set[asyncio.Task[str | RequestError]] = set()
        # Requests start in the order of their arrival and a lock is fair, so they take effect in that order.
        self._changing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._sending: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._methods: dict[str, tuple[type[BaseModel], Callable[[Any], Awaitable[Json]]]] = {
            "initialize": (params.Initialize, self._initialize),
            "session/new": (params.New, self._new),
            "session/list": (params.Listing, self._list),
            "session/load": (params.Reopen, lambda request: self._reopen(request, replay=True)),
            "session/resume": (params.Reopen, self._reopen),
            "session/prompt": (params.Prompt, self._prompt),
            "session/cancel": (params.Named, self._cancel),
            "session/set_title": (params.SetTitle, self._set_title),
            "session/close": (params.Named, self._close),
            "session/delete": (params.Named, self._delete),
            "session/archive": (params.Named, lambda request: self._archive(request, archived=True)),
            "session/unarchive": (params.Named, lambda request: self._archive(request, archived=False)),
        }

    async def run(self) -> None:
        """Serves until the client hangs up; the work that it began goes on. Raises if the engine goes first."""
        lost: asyncio.Future[KnownError] = asyncio.Future()
        self._client.on_event = self._on_event
        self._client.on_signal = self._on_signal
        self._client.on_disconnect = lost.set_result
        await self._client.call(FollowEvents(after=(await self._client.call(TakeSnapshot())).seq))
        listening = asyncio.create_task(self._editor.main_loop())
        try:
            await asyncio.wait((listening, lost), return_when=asyncio.FIRST_COMPLETED)
            if lost.done():
                raise lost.result()
            await self._answer_last_requests()
        finally:
            listening.cancel()
            for session_id in list(self._sessions):
                self._detach(session_id)
            for turn in self._turns:
                turn.cancel()
            with suppress(ConnectionError):
                await self._editor.close()

    async def _answer_last_requests(self) -> None:
        """A script may send its requests and close our input at once."""
        await asyncio.sleep(0)
        if self._serving:
            await asyncio.wait(self._serving, timeout=_PARTING_SECONDS)
            await asyncio.sleep(0.05)  # the SDK sends each response from a task of its own

    def _on_event(self, seq: int, event: Event) -> None:
        match event:
            case ConversationChanged():
                project = event.conversation.project
            case RequestChanged():
                project = event.request.project
            case ProjectChanged():
                project = event.project.id
            case _:
                return
        for session in self._sessions.values():
            if session.target.project.id == project:
                session.refresh_soon()

    def _on_signal(self, signal: Signal) -> None:
        if isinstance(signal, ConversationSignal):
            for session in self._sessions.values():
                session.on_signal(signal)

    async def _handle(self, method: str, given: Any, is_notification: bool) -> Json | None:
        if task := asyncio.current_task():
            self._serving.add(task)
            task.add_done_callback(self._serving.discard)
        if method not in self._methods or (method == "session/load" and self._version == 2):
            if is_notification:
                return None
            raise RequestError.method_not_found(method)
        if not self._version and method != "initialize":
            raise RequestError.invalid_request({"details": "Send initialize first."})
        shape, serve_method = self._methods[method]
        try:
            request = shape.model_validate({} if given is None else given)
        except ValidationError as error:
            faults = [f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()]
            raise RequestError.invalid_params({"details": "; ".join(faults)}) from None
        try:
            return await serve_method(request)
        except KnownError as error:
            raise turns.protocol_error(error) from None

    async def _initialize(self, request: params.Initialize) -> Json:
        if not self._version:
            self._version = 1 if request.protocol_version == 1 else 2
            self._permissions = Permissions(self._client, self._editor, self._version)
        return _welcome(self._version)

    async def _new(self, request: params.New) -> Json:
        target = await directory.coordinator_of(self._client, request.cwd)
        if target.session_id not in self._sessions:
            await self._attach(target.session_id, target, replay=False)
        return {"sessionId": target.session_id}

    async def _reopen(self, request: params.Reopen, *, replay: bool = False) -> Json:
        replay = replay or (self._version == 2 and request.replay_from is not None)
        target = await directory.find(self._client, request.session_id)
        if replay or request.session_id not in self._sessions:
            await self._attach(request.session_id, target, replay=replay)
        return {}

    async def _attach(self, session_id: str, target: Target, *, replay: bool) -> None:
        self._detach(session_id)
        session = EditorSession(session_id, target, self._client, self._editor, self._permissions, self._version)
        self._sessions[session_id] = session
        await session.open(replay=replay)

    def _detach(self, session_id: str) -> None:
        if session := self._sessions.pop(session_id, None):
            session.close()

    def _exists(self, target: Target) -> bool:
        """A coordinator that has not started counts once a client has attached to it or named it."""
        return bool(target.conversation or target.title or target.session_id in self._sessions)

    def _is_subagent(self, target: Target) -> bool:
        return self._version == 2 and target.is_worker

    async def _list(self, request: params.Listing) -> Json:
        shown = {"include": (False, True), "only": (True,)}.get(request.archived or "exclude", (False,))
        targets = [
            target
            for target in await directory.everything(self._client, request.cwd)
            if self._exists(target) and not self._is_subagent(target) and target.archived in shown
        ]
        start = int(request.cursor or 0)
        page: Json = {"sessions": [target.info() for target in targets[start : start + _PAGE]]}
        return page | {"nextCursor": str(start + _PAGE)} if len(targets) > start + _PAGE else page

    async def _prompt(self, request: params.Prompt) -> Json:
        async with self._sending[request.session_id]:
            session = self._sessions.get(request.session_id)
            if session is None:
                raise KnownError("bridges.SESSION_NOT_FOUND", session=request.session_id)
            spoken = await turns.send(self._client, session, *request.message())
        turn = asyncio.create_task(turns.finish(self._client, session, spoken))
        self._turns.add(turn)
        turn.add_done_callback(self._turns.discard)
        if self._version == 2:
            await asyncio.wait((turn, spoken.inserted), return_when=asyncio.FIRST_COMPLETED)
            if spoken.inserted.done():
                return {"messageId": spoken.inserted.result()}
        outcome = await asyncio.shield(turn)
        if isinstance(outcome, RequestError):
            raise outcome
        if self._version == 2:
            raise RequestError.request_cancelled()
        return {"stopReason": outcome}

    async def _cancel(self, request: params.Named) -> Json:
        async with self._sending[request.session_id]:
            if session := self._sessions.get(request.session_id):
                await turns.cancel(self._client, session)
        return {}

    async def _changeable(self, session_id: str) -> Target:
        target = await directory.find(self._client, session_id)
        if not self._exists(target):
            raise KnownError("bridges.SESSION_NOT_FOUND", session=session_id)
        if self._is_subagent(target):
            raise KnownError("bridges.SUBAGENT_SESSION")
        return target

    async def _name_coordinator(self, target: Target, name: str | None) -> None:
        await self._client.call(SetProject(project=target.project.id, key="coordinator_name", value=name))

    async def _set_title(self, request: params.SetTitle) -> Json:
        title = required_title(request.title)
        async with self._changing[request.session_id]:
            target = await self._changeable(request.session_id)
            if target.conversation:
                title = (await self._client.call(Rename(conversation=target.conversation.id, title=title))).title
            else:
                await self._name_coordinator(target, title)
            if session := self._sessions.get(request.session_id):
                await session.catch_up()
        return {"title": title}

    async def _close(self, request: params.Named) -> Json:
        try:
            await self._changeable(request.session_id)
        except KnownError as error:
            if not directory.is_not_found(error):  # closing what is not there succeeds
                raise
        self._detach(request.session_id)
        return {}

    async def _delete(self, request: params.Named) -> Json:
        async with self._changing[request.session_id]:
            target = await directory.find(self._client, request.session_id)
            if self._is_subagent(target):
                raise KnownError("bridges.SUBAGENT_SESSION")
            if target.conversation:
                await self._client.call(Delete(conversation=target.conversation.id))
            if target.leads and target.project.rules.coordinator_name:
                await self._name_coordinator(target, None)
            self._detach(request.session_id)
        return {}

    async def _archive(self, request: params.Named, *, archived: bool) -> Json:
        async with self._changing[request.session_id]:
            target = await self._changeable(request.session_id)
            if target.conversation:
                await self._client.call(Archive(conversation=target.conversation.id, archived=archived))
            if archived:
                self._detach(request.session_id)
        return {}


async def serve() -> None:
    async with await Client.connect(data_folder()) as client:
        await AcpBridge(client, streams.Output(), streams.open_input()).run()
