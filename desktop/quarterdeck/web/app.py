"""The web client's addresses, and how a failure is answered."""

import logging
from collections.abc import Awaitable, Callable
from functools import partial

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import ValidationError

from quarterdeck.api import wire
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.web import WebSettings
from quarterdeck.web import actions, files, parts
from quarterdeck.web.gate import HEADERS, Gate
from quarterdeck.web.link import Link
from quarterdeck.web.live import Streams
from quarterdeck.web.pages import PAGES
from quarterdeck.web.rendering import language_of, render, speaking
from quarterdeck.web.visit import Visit

_STATUSES = {
    "web.NOT_PAIRED": 401,
    "web.CODE_REFUSED": 403,
    "web.ORIGIN_REFUSED": 403,
    "web.PLAIN_PROXY": 403,
    "web.TOO_LARGE": 413,
    "web.HOST_REFUSED": 421,
    "web.TOO_FAST": 429,
    "web.TOO_MANY_PAGES": 429,
    "web.INTERNAL": 500,
    **dict.fromkeys(wire.ENDINGS, 503),
}

log = logging.getLogger(__name__)


def make_app(link: Link, settings: WebSettings) -> web.Application:
    gate = Gate(link, settings)

    def public(serve: Callable[[web.Request], web.Response]) -> Handler:
        async def handle(request: web.Request) -> web.StreamResponse:
            gate.files.spend()
            return serve(request)

        return handle

    def paired(serve: Callable[[Visit], Awaitable[web.StreamResponse]]) -> Handler:
        async def handle(request: web.Request) -> web.StreamResponse:
            return await serve(Visit(link, request, await gate.admit(request)))

        return handle

    async def pair(request: web.Request) -> web.StreamResponse:
        gate.strangers.spend()
        return await actions.pair(link, request)

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            gate.check_source(request)
            return await handler(request)
        except KnownError as error:
            return _refusal(request, error)
        except ValidationError:
            return _refusal(request, KnownError("web.BAD_REQUEST"))
        except web.HTTPException:
            raise
        except Exception:
            log.exception("%s failed", request.path)
            return _refusal(request, KnownError("web.INTERNAL"))

    app = web.Application(middlewares=[guard], handler_args={"auto_decompress": False})
    app.on_response_prepare.append(_add_headers)
    streams = Streams(gate)
    for path, page in PAGES.items():
        app.router.add_get(path, public(files.shell))
        app.router.add_get(f"/live{path}", paired(partial(streams.serve, page)), allow_head=False)
    for path, part in parts.PARTS.items():
        app.router.add_get(f"/part{path}", paired(part))
    app.router.add_post("/do/pair", pair)
    app.router.add_post("/do/{action}", paired(actions.perform))
    for name in files.names():
        app.router.add_get(f"/{name}", public(partial(files.static, name)))
    return app


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)


def _refusal(request: web.Request, error: KnownError) -> web.Response:
    """A browser that is not paired is also sent the page on which to pair."""
    language = language_of(request)
    status = _STATUSES.get(error.key, 400)
    with speaking(language):
        body = {"code": error.code, "error": str(error)}
    if status == 401:
        body["page"] = render("pair.html", language)
    return web.json_response(body, status=status, headers={"Retry-After": "60"} if status == 429 else None)
