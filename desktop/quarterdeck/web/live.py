"""An open page is one stream of JSON lines. It starts with the whole page, so reconnecting loses and doubles nothing.

{"page": html}                                   again whenever it would look different
{"entries": [[position, html]], "fresh": bool}   a transcript's entries; `fresh` starts it anew from its end

It ends when the device is revoked.
"""

import asyncio
import json
import logging
from collections import Counter
from contextlib import AsyncExitStack

from aiohttp import web

from quarterdeck.api import wire
from quarterdeck.api.methods.conversations import ReadEntries
from quarterdeck.domain.errors import KnownError
from quarterdeck.web.gate import Gate
from quarterdeck.web.pages import Page, View, surroundings
from quarterdeck.web.parts import ENTRIES_A_PAGE, rendered_entries
from quarterdeck.web.visit import Visit

PAGES_A_DEVICE = 12
_PAUSE_SECONDS = 0.1
_BYTES_A_SECOND = 100_000  # a long reply is sent less often as it grows

log = logging.getLogger(__name__)


class Streams:
    """Serves open pages, up to a limit for each device."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._open: Counter[str] = Counter()

    async def serve(self, page: Page, visit: Visit) -> web.StreamResponse:
        if self._open[visit.device.id] >= PAGES_A_DEVICE:
            raise KnownError("web.TOO_MANY_PAGES", limit=PAGES_A_DEVICE)
        self._open[visit.device.id] += 1
        try:
            return await _Stream(self._gate, page, visit).run()
        finally:
            self._open[visit.device.id] -= 1


class _Stream:
    def __init__(self, gate: Gate, page: Page, visit: Visit) -> None:
        self._gate = gate
        self._page = page
        self._visit = visit
        # Proxies pass this type on as it comes, where they would buffer another.
        self._response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"})
        self._woken = asyncio.Event()
        self._is_stale = True
        self._html = ""
        self._transcript: str | None = None
        self._watch = AsyncExitStack()
        self._changed: set[int] = set()
        self._bytes = 0

    async def run(self) -> web.StreamResponse:
        await self._response.prepare(self._visit.request)
        with self._visit.link.following(self._on_change):
            try:
                async with self._watch:
                    await self._follow()
            except (KnownError, ConnectionError):
                pass  # the script connects again, and is then told why
            except Exception:  # the status has been sent, so all that is left is to end the stream
                log.exception("%s failed", self._visit.request.path)
        return self._response

    async def _follow(self) -> None:
        while True:
            self._woken.clear()
            self._bytes = 0
            await self._gate.identify(self._visit.request)
            if self._is_stale:
                self._is_stale = False
                await self._send_page()
            await self._send_changed_entries()
            await asyncio.sleep(_PAUSE_SECONDS + min(self._bytes / _BYTES_A_SECOND, 1))
            await self._woken.wait()

    def _on_change(self) -> None:
        self._is_stale = True
        self._woken.set()

    def _on_entry(self, position: int) -> None:
        self._changed.add(position)
        self._woken.set()

    async def _send_page(self) -> None:
        shared = await surroundings(self._visit)
        try:
            view = await self._page(self._visit)
            html = self._visit.render(view.template, **(shared | view.context))
        except Exception as error:
            view = View("problem.html", {"error": _as_shown(error)})
            html = self._visit.render(view.template, **(shared | view.context))
        if html != self._html:
            self._html = html
            await self._send(page=html)
        if view.transcript != self._transcript:
            await self._open_transcript(view.transcript)

    async def _open_transcript(self, conversation: str | None) -> None:
        await self._watch.aclose()
        self._changed.clear()
        self._transcript = conversation
        if conversation:
            await self._watch.enter_async_context(self._visit.link.watching(conversation, self._on_entry))
            page = await self._visit.call(ReadEntries(conversation=conversation, limit=ENTRIES_A_PAGE))
            await self._send(entries=rendered_entries(self._visit, conversation, page.entries), fresh=True)

    async def _send_changed_entries(self) -> None:
        """They are read again, so a missed or repeated signal does no harm."""
        positions = self._changed
        self._changed = set()
        while positions and self._transcript:
            first = min(positions)
            limit = min(max(positions) - first + 1, ENTRIES_A_PAGE)
            page = await self._visit.call(ReadEntries(conversation=self._transcript, start=first, limit=limit))
            entries = [entry for entry in page.entries if entry.position in positions]
            positions -= {first, *(entry.position for entry in entries)}
            for entry in entries:
                await self._send(entries=rendered_entries(self._visit, self._transcript, [entry]), fresh=False)

    async def _send(self, **message: object) -> None:
        line = json.dumps(message, ensure_ascii=False).encode(errors="replace") + b"\n"
        self._bytes += len(line)
        await self._response.write(line)


def _as_shown(error: Exception) -> KnownError:
    if not isinstance(error, KnownError):
        log.error("A page failed", exc_info=error)
        return KnownError("web.INTERNAL")
    if error.key in wire.ENDINGS:
        raise error
    return error
