"""Listens for webhooks. A port is open only while an active trigger uses it."""

import asyncio
import logging
import math
import os
import time
from collections import deque

from aiohttp import web
from aiohttp.http import HttpProcessingError

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.limits import MB, WEBHOOK_BYTES, WEBHOOKS_A_MINUTE
from quarterdeck.domain.triggers import WebhookSource
from quarterdeck.engine.triggers.listener import Listener, backlog_full
from quarterdeck.engine.triggers.payloads import SIGNATURE, is_sent_once, is_signed, read_event
from quarterdeck.engine.triggers.transactions import SENT_ONCE_BACKLOG

HEAD_SECONDS = 10.0  # for a connection to bring a request's headers, or its next request's
_BODY_SECONDS = 10
_STATUSES = {
    "HOOK_NOT_JSON": 400,
    "HOOK_TOO_DEEP": 400,
    "HOOK_INCOMPLETE": 400,
    "HOOK_BAD_SIGNATURE": 401,
    "HOOK_NOT_FOUND": 404,
    "HOOK_NOT_POST": 405,
    "HOOK_TOO_LARGE": 413,
    "HOOK_TOO_FREQUENT": 429,
}

# aiohttp logs each malformed request with its content, which would let anyone write to our log.
_unheard = logging.Logger(__name__, logging.CRITICAL + 1)


class _Hook:
    def __init__(self, listener: Listener, secret: str) -> None:
        self._listener = listener
        self._secret = secret
        self._recent: deque[float] = deque(maxlen=WEBHOOKS_A_MINUTE)
        self._reported: set[str] = set()  # since the last good request, so that a flood of bad ones writes nothing

    async def answer(self, request: web.BaseRequest) -> web.Response:
        try:
            return await self._take(request)
        except KnownError as error:
            if error.code not in self._reported:
                self._reported.add(error.code)
                await self._listener.report(error)
            return _refusal(error)

    async def _take(self, request: web.BaseRequest) -> web.Response:
        body = await _read(request)
        if not is_signed(self._secret, body, request.headers.get(SIGNATURE, "")):
            raise KnownError("triggers.HOOK_BAD_SIGNATURE", header=SIGNATURE)
        # Only signed requests count, or a stranger could use up the sender's allowance.
        now = time.monotonic()
        sent_once = is_sent_once(request.headers)
        if not sent_once and len(self._recent) == WEBHOOKS_A_MINUTE and (left := self._recent[0] + 60 - now) > 0:
            raise KnownError("triggers.HOOK_TOO_FREQUENT", limit=WEBHOOKS_A_MINUTE, seconds=math.ceil(left))
        if not sent_once:
            self._recent.append(now)
        if request.headers.get("X-GitHub-Event") == "ping":
            await self._listener.report(None)
            status = "pong"
        else:
            status = await self._listener.record([await asyncio.to_thread(read_event, request.headers, body)])
        if status == "full":
            raise KnownError("triggers.HOOK_NOT_RESENT", limit=SENT_ONCE_BACKLOG) if sent_once else backlog_full()
        self._reported.clear()
        return web.json_response({"status": status}, status=202 if status == "accepted" else 200)


class _Port:
    def __init__(self) -> None:
        self.hooks: dict[str, _Hook] = {}
        server = web.Server(
            self._answer, logger=_unheard, access_log=None, auto_decompress=False, keepalive_timeout=HEAD_SECONDS
        )
        self.runner = web.ServerRunner(server, shutdown_timeout=1)

    async def _answer(self, request: web.BaseRequest) -> web.Response:
        hook = self.hooks.get(request.path.rstrip("/"))
        if hook is None:
            return _refusal(KnownError("triggers.HOOK_NOT_FOUND"))
        if request.method != "POST":
            return _refusal(KnownError("triggers.HOOK_NOT_POST"))
        return await hook.answer(request)


class Webhooks:
    """Shares one HTTP server among the webhook triggers on a port."""

    def __init__(self) -> None:
        self._ports: dict[tuple[str, int], _Port] = {}
        self._changing = asyncio.Lock()

    async def listen(self, listener: Listener) -> None:
        source = listener.row.source
        assert isinstance(source, WebhookSource)
        hook = _Hook(listener, (await listener.secrets()).webhook)
        address = (source.host, source.port)
        path = f"/hooks/{listener.row.id}"
        try:
            async with self._changing:
                (self._ports.get(address) or await self._open(address)).hooks[path] = hook
            await listener.working()
            await asyncio.Future()
        finally:
            async with self._changing:
                if port := self._ports.get(address):
                    port.hooks.pop(path, None)
                    if not port.hooks:
                        await self._ports.pop(address).runner.cleanup()

    async def _open(self, address: tuple[str, int]) -> _Port:
        port = _Port()
        try:
            await port.runner.setup()
            await web.TCPSite(port.runner, *address).start()
        except BaseException as error:
            await port.runner.cleanup()
            if isinstance(error, OSError):
                cause = os.strerror(error.errno) if error.errno else error
                raise KnownError("triggers.CANNOT_LISTEN", host=address[0], port=address[1], cause=cause) from error
            raise
        self._ports[address] = port
        return port


async def _read(request: web.BaseRequest) -> bytes:
    too_large = KnownError("triggers.HOOK_TOO_LARGE", limit=WEBHOOK_BYTES // MB)
    if (request.content_length or 0) > WEBHOOK_BYTES:
        raise too_large
    body = bytearray()
    try:
        if request.headers.get("Expect", "").lower() == "100-continue":
            await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
            request.writer.output_size = 0
        async with asyncio.timeout(_BODY_SECONDS):
            async for chunk in request.content.iter_any():
                body += chunk
                if len(body) > WEBHOOK_BYTES:
                    raise too_large
    except (OSError, HttpProcessingError, web.RequestPayloadError):
        raise KnownError("triggers.HOOK_INCOMPLETE", seconds=_BODY_SECONDS) from None
    return bytes(body)


def _refusal(error: KnownError) -> web.Response:
    status = _STATUSES.get(error.code, 503)
    # The store's own errors name local paths, which are no business of the sender's.
    message = error.in_english() if error.key.startswith("triggers.") else "Not saved. Send it again later."
    headers = {"Retry-After": str(error.params.get("seconds", 60))} if status in (429, 503) else None
    return web.json_response({"error": {"code": error.code, "message": message}}, status=status, headers=headers)
