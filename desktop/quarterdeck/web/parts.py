"""What a page fetches only when the person asks: earlier entries, long bodies, photos, files of a diff, and logs."""

import base64
from collections.abc import Awaitable, Callable

from aiohttp import web

from quarterdeck.api.methods.conversations import ReadAttachment, ReadBody, ReadEntries
from quarterdeck.api.methods.tasks import ReadLog
from quarterdeck.domain.entries import Entry
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.limits import MB
from quarterdeck.web.changes import read_changes, task_of
from quarterdeck.web.diff_lines import line_count
from quarterdeck.web.push import push_key
from quarterdeck.web.visit import Visit

ENTRIES_A_PAGE = 30
_ENTRY_BYTES_A_PAGE = 60_000
_BODY_CHARACTERS = MB // 4
_LINES_A_PART = 500


def rendered_entries(visit: Visit, conversation: str, entries: list[Entry]) -> list[tuple[int, str]]:
    """The last of them, up to a size that a phone loads quickly."""
    rendered: list[tuple[int, str]] = []
    size = 0
    for entry in reversed(entries):
        html = visit.render("entry.html", entry=entry, conversation=conversation)
        size += len(html.encode(errors="replace"))
        if rendered and size > _ENTRY_BYTES_A_PAGE:
            break
        rendered.append((entry.position, html))
    return rendered[::-1]


def _html(text: str) -> web.Response:
    response = web.Response(body=text.encode(errors="replace"), content_type="text/html", charset="utf-8")
    response.enable_compression()
    return response


async def earlier(visit: Visit) -> web.Response:
    conversation = visit.request.match_info["conversation"]
    end = visit.number("before")
    start = max(end - ENTRIES_A_PAGE, 0)
    entries: list[Entry] = []
    while start + len(entries) < end:  # a page of large entries holds fewer than were asked for
        first = start + len(entries)
        page = await visit.call(ReadEntries(conversation=conversation, start=first, limit=end - first))
        if not page.entries:
            break
        entries += page.entries
    return _html("".join(html for _, html in rendered_entries(visit, conversation, entries)))


async def body(visit: Visit) -> web.Response:
    conversation = visit.request.match_info["conversation"]
    position = visit.number("position")
    offset = visit.number("offset")
    page = await visit.call(ReadEntries(conversation=conversation, start=position, limit=1))
    if not page.entries:
        raise KnownError("web.BAD_REQUEST")
    read = ReadBody(conversation=conversation, position=position, offset=offset, limit=_BODY_CHARACTERS)
    context = {"entry": page.entries[0], "body": await visit.call(read), "offset": offset}
    return _html(visit.render("entry_body.html", conversation=conversation, **context))


async def attachment(visit: Visit) -> web.Response:
    """Never under the type that its sender named, which could be one that runs scripts."""
    names = visit.request.match_info
    data = await visit.call(ReadAttachment(conversation=names["conversation"], attachment=names["attachment"]))
    return web.Response(body=base64.b64decode(data), content_type="application/octet-stream")


async def file(visit: Visit) -> web.Response:
    conversation = await visit.conversation()
    changes = await read_changes(visit, conversation)
    found = next((each for each in changes.files if each.path == visit.request.query.get("path")), None)
    if found is None or changes.fingerprint != visit.request.query.get("of"):
        raise KnownError("web.MOVED_ON")
    lines = {"start": visit.number("start"), "count": _LINES_A_PART, "total": line_count(found)}
    return _html(visit.render("file.html", conversation=conversation, changes=changes, file=found, **lines))


async def check_log(visit: Visit) -> web.Response:
    task = task_of(await visit.conversation())
    return _html(visit.render("log.html", log=await visit.call(ReadLog(project=task.project, task=task.id))))


PARTS: dict[str, Callable[[Visit], Awaitable[web.StreamResponse]]] = {
    "/c/{conversation}/earlier": earlier,
    "/c/{conversation}/body": body,
    "/c/{conversation}/attachment/{attachment}": attachment,
    "/c/{conversation}/file": file,
    "/c/{conversation}/log": check_log,
    "/push-key": push_key,
}
