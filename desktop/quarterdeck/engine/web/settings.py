"""Which ways of reaching the web client are allowed."""

import re
from urllib.parse import urlsplit

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.web import WebSettings, is_loopback
from quarterdeck.engine.core.ports import PROJECT_PORTS

_LAST_PORT = 65535
_EVERY_ADDRESS = ("0.0.0.0", "::")
_HOST = re.compile(r"[a-z0-9._:-]+")


def checked(settings: WebSettings) -> WebSettings:
    """Returns them as a browser would spell them. Nothing leaves the machine unencrypted."""
    host = settings.host.strip().strip("[]").lower()
    if not _HOST.fullmatch(host):
        raise KnownError("web.HOST_INVALID", host=settings.host)
    if settings.port is not None and not 0 <= settings.port <= _LAST_PORT:
        raise KnownError("web.PORT_INVALID", port=settings.port)
    if settings.port in PROJECT_PORTS:  # a worker's server there would have our origin, and with it the credentials
        raise KnownError("web.PORT_RESERVED", first=PROJECT_PORTS[0], last=PROJECT_PORTS[-1])
    if settings.key and not settings.certificate:
        raise KnownError("web.KEY_ALONE")
    if not is_loopback(host) and not settings.certificate:
        raise KnownError("web.HTTPS_NEEDED", host=host)
    if host in _EVERY_ADDRESS and not settings.url:
        raise KnownError("web.URL_NEEDED", host=host)
    return settings.model_copy(update={"host": host, "url": _origin(settings.url) if settings.url else None})


def _origin(url: str) -> str:
    url = url.strip()
    try:
        parts = urlsplit(url if "://" in url else f"https://{url}")
        port = parts.port
    except ValueError:
        raise KnownError("web.URL_INVALID", url=url) from None
    host = parts.hostname or ""
    has_more = parts.path.strip("/") or parts.query or parts.fragment or parts.username
    if parts.scheme != "https" or has_more or not _HOST.fullmatch(host):
        raise KnownError("web.URL_INVALID", url=url)
    if ":" in host:
        host = f"[{host}]"
    return f"https://{host}" if port in (None, 443) else f"https://{host}:{port}"
