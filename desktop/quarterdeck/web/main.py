"""The web process. The engine starts it, and it ends when its connection to the engine does."""

import asyncio
import json
import logging
import os
import socket
import ssl
import sys
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from aiohttp import web

from quarterdeck.api.client import Client
from quarterdeck.domain.base import Json
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.limits import MB
from quarterdeck.domain.web import USUAL_PORT, WebLaunch, WebSettings
from quarterdeck.web.app import make_app
from quarterdeck.web.link import Link


def main() -> int:
    order = sys.stdin.buffer.read()
    if not order:  # the engine died just as it started us
        return 1
    launch = WebLaunch.model_validate_json(order)
    log = RotatingFileHandler(Path(launch.home, "logs", "web.log"), maxBytes=MB, backupCount=1, encoding="utf-8")
    logging.basicConfig(handlers=[log], format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    try:
        asyncio.run(_serve(launch))
    except KnownError as error:
        _tell_engine({"error": error.to_wire()})
        return 1
    except Exception:
        logging.exception("The web client failed")
        return 1
    return 0


def _tell_engine(answer: Json) -> None:
    """Unbuffered, so that nothing is left to fail at exit if the engine has died."""
    with suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), json.dumps(answer).encode() + b"\n")


async def _serve(launch: WebLaunch) -> None:
    tls = _tls(launch.settings)
    connecting = Client.connect_as_web(Path(launch.home), account=launch.account, credential=launch.credential)
    async with await connecting as client:
        link = Link(client)
        await link.start()
        listener = _listen(launch.settings)
        settings = launch.settings.model_copy(update={"port": listener.getsockname()[1]})
        runner = web.AppRunner(make_app(link, settings), access_log=None, handler_cancellation=True, shutdown_timeout=1)
        await runner.setup()
        try:
            await web.SockSite(runner, listener, ssl_context=tls).start()
            _tell_engine({"port": settings.port})
            await client.wait_closed()
        finally:
            await runner.cleanup()


def _tls(settings: WebSettings) -> ssl.SSLContext | None:
    if not settings.certificate:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    key = os.path.expanduser(settings.key) if settings.key else None
    try:
        # With no password given, OpenSSL would ask for one.
        context.load_cert_chain(os.path.expanduser(settings.certificate), key, password="")
    except OSError as error:
        raise KnownError("web.CERTIFICATE_UNUSABLE", path=settings.certificate, cause=error.strerror) from error
    return context


def _listen(settings: WebSettings) -> socket.socket:
    """Only the first start may choose another port, since a paired device is bound to the one that it knows."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    if settings.port is None:
        with suppress(OSError):
            return socket.create_server((settings.host, USUAL_PORT), family=family)
    try:
        return socket.create_server((settings.host, settings.port or 0), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise KnownError("web.CANNOT_LISTEN", host=settings.host, port=settings.port or 0, cause=cause) from error
