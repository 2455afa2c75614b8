"""Who gets in: the host, the origin, the device, and the size and rate of its requests.

A device sends its credential in a header, from storage that belongs to our origin. There is no cookie, because a
browser would also send that to any other port of this host, such as a worker's Try it server.
"""

import time
from collections import deque
from urllib.parse import urlsplit

from aiohttp import web

from quarterdeck.api.methods.web import IdentifyDevice
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.web import Device, WebSettings, is_loopback
from quarterdeck.web.link import Link

DEVICE_REQUESTS_A_MINUTE = 600
STRANGER_REQUESTS_A_MINUTE = 30  # pairing attempts and unknown credentials, from everyone together
FILE_REQUESTS_A_MINUTE = 1200

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
    "manifest-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Rate:
    """Counts the requests of the last minute."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._times: deque[float] = deque(maxlen=limit)

    def spend(self) -> None:
        now = time.monotonic()
        if len(self._times) == self._limit and now - self._times[0] < 60:
            raise KnownError("web.TOO_FAST", limit=self._limit)
        self._times.append(now)


class Gate:
    """Each check raises the KnownError that the browser is then sent."""

    def __init__(self, link: Link, settings: WebSettings) -> None:
        self._link = link
        origins = {settings.origin}
        if is_loopback(settings.host):
            for host in (settings.host, "localhost"):
                origins.add(settings.model_copy(update={"host": host, "url": None}).origin)
        origins = {_as_browsers_spell(origin) for origin in origins}
        self._origins = {urlsplit(origin).netloc: origin for origin in origins}
        self._devices: dict[str, Rate] = {}  # by credential
        self.strangers = Rate(STRANGER_REQUESTS_A_MINUTE)
        self.files = Rate(FILE_REQUESTS_A_MINUTE)

    def check_source(self, request: web.Request) -> None:
        """Another site may link to a page, which holds nothing until its script has run. It may do no more."""
        origin = self._origins.get(request.headers.get("Host", "").lower())
        if origin is None:
            raise KnownError("web.HOST_REFUSED")
        forwarded = request.headers.get("X-Forwarded-Proto")
        if forwarded not in (None, "https"):
            raise KnownError("web.PLAIN_PROXY")
        if request.headers.get("Origin", origin) != origin:
            raise KnownError("web.ORIGIN_REFUSED")
        is_link = request.method == "GET" and request.headers.get("Sec-Fetch-Mode") == "navigate"
        if request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin") and not is_link:
            raise KnownError("web.ORIGIN_REFUSED")

    async def admit(self, request: web.Request) -> Device:
        """Strangers share one allowance, so they cannot use up that of a device that is known."""
        token = _token_of(request)
        if not token:
            raise KnownError("web.NOT_PAIRED")
        self._devices.get(token, self.strangers).spend()
        device = await self.identify(request)
        self._devices.setdefault(token, Rate(DEVICE_REQUESTS_A_MINUTE))
        return device

    async def identify(self, request: web.Request) -> Device:
        """The engine is asked every time, so a revocation holds at once."""
        return await self._link.call(IdentifyDevice(token=_token_of(request)))


def _token_of(request: web.Request) -> str:
    return request.headers.get("Authorization", "").removeprefix("Bearer ")


def _as_browsers_spell(origin: str) -> str:
    return origin.removesuffix(":443" if origin.startswith("https") else ":80")
