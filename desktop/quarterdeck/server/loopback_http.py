"""HTTP/1.1 for small requests from programs on this machine, on the h11 parser.

Webhooks use aiohttp, but only an engine with such a trigger loads it, while every engine with an agent serves tools.
Imported into a loaded engine of 65 MB on Linux, `aiohttp.web` adds 12 MB and 0.37 s of CPU, and h11 0.3 MB and 0.03 s.
"""

import asyncio
import logging
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus

import h11

from quarterdeck.domain.limits import KB, MB

BODY_BYTES = 4 * MB
_FIRST_REQUEST_SECONDS = 30
_LAST_BYTES_SECONDS = 2

Headers = dict[str, str]  # by lower-case name

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes = b""
    media_type: str = "text/plain"


_TOO_LARGE = Response(413, b"A request may hold %d MB at most" % (BODY_BYTES // MB))


@dataclass(frozen=True)
class Site:
    refuse: Callable[[Headers], Response | None]  # asked before any of the body is kept
    answer: Callable[[Headers, bytes], Awaitable[Response]]


async def serve_posts(listener: socket.socket, site: Site) -> None:
    """Until cancelled."""
    clients: set[asyncio.Task[None]] = set()

    def on_client(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        client = asyncio.create_task(_Exchange(site, reader, writer).serve())
        clients.add(client)
        client.add_done_callback(clients.discard)
        client.add_done_callback(lambda _: writer.close())

    server = await asyncio.start_server(on_client, sock=listener)
    try:
        await asyncio.Event().wait()
    finally:
        server.close()
        for client in clients:
            client.cancel()
        await asyncio.gather(*clients, return_exceptions=True)
        await asyncio.sleep(0)  # transports close on the loop's next round


class _Exchange:
    def __init__(self, site: Site, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._site = site
        self._reader = reader
        self._writer = writer
        self._http = h11.Connection(h11.SERVER)

    async def serve(self) -> None:
        with suppress(OSError, h11.ProtocolError):
            try:
                await self._converse()
            except h11.RemoteProtocolError as error:
                await self._send(Response(error.error_status_hint, b"Malformed request"))
            async with asyncio.timeout(_LAST_BYTES_SECONDS):  # hanging up on unread bytes would lose our answer
                while await self._reader.read(64 * KB):
                    pass

    async def _converse(self) -> None:
        # Only a stranger is timed out: closing an agent's idle connection could cross with its next call.
        patience: float | None = _FIRST_REQUEST_SECONDS
        while isinstance(request := await asyncio.wait_for(self._receive(), patience), h11.Request):
            await self._send(await self._respond(request), with_body=request.method != b"HEAD")
            if self._http.states != {h11.CLIENT: h11.DONE, h11.SERVER: h11.DONE}:
                return
            self._http.start_next_cycle()
            patience = None

    async def _receive(self) -> object:
        while (event := self._http.next_event()) is h11.NEED_DATA:
            self._http.receive_data(await self._reader.read(64 * KB))
        return event

    async def _respond(self, request: h11.Request) -> Response:
        headers = {name.decode(): value.decode("latin-1") for name, value in request.headers}
        if refusal := self._site.refuse(headers):
            return refusal
        if request.method != b"POST":
            return Response(405, b"Only POST")
        if int(headers.get("content-length", 0)) > BODY_BYTES:
            return _TOO_LARGE
        if self._http.they_are_waiting_for_100_continue:
            self._writer.write(self._http.send(h11.InformationalResponse(status_code=100, headers=[])))
        body = bytearray()
        while isinstance(part := await self._receive(), h11.Data):
            body += part.data
            if len(body) > BODY_BYTES:
                return _TOO_LARGE
        try:
            return await self._site.answer(headers, bytes(body))
        except Exception:
            log.exception("A request failed")
            return Response(500, b"Internal error")

    async def _send(self, response: Response, *, with_body: bool = True) -> None:
        headers = [("content-type", response.media_type), ("content-length", str(len(response.body)))]
        if response.status == 405:
            headers.append(("allow", "POST"))
        if self._http.their_state in (h11.SEND_BODY, h11.ERROR):
            headers.append(("connection", "close"))
        head = h11.Response(status_code=response.status, reason=HTTPStatus(response.status).phrase, headers=headers)
        events = [head, h11.Data(response.body if with_body else b""), h11.EndOfMessage()]
        self._writer.write(b"".join(self._http.send(event) or b"" for event in events))
        await self._writer.drain()
