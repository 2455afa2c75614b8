"""The web client: where it listens, who is paired with it, and the addresses of its pages."""

import ipaddress
from urllib.parse import quote

from quarterdeck.domain.base import Model, Phrase

USUAL_PORT = 7420
LIST_NAME = "web"  # of the `ListChanged` event that follows every change


class WebSettings(Model):
    """How the web client is reached."""

    host: str = "127.0.0.1"
    port: int | None = None  # None until the first start has chosen one
    url: str | None = None  # the HTTPS origin under which devices reach it
    certificate: str | None = None  # PEM files on the engine's machine
    key: str | None = None

    @property
    def origin(self) -> str:
        if self.url:
            return self.url
        scheme = "https" if self.certificate else "http"
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{scheme}://{host}:{self.port}"


class Device(Model):
    """A paired browser."""

    id: str
    name: str
    paired_at: float
    seen_at: float  # to within ten minutes


class WebStatus(Model):
    enabled: bool = False  # it starts with the engine
    running: bool = False
    url: str | None = None  # while it runs
    pid: int | None = None
    problem: Phrase | None = None  # why it is enabled and not running
    settings: WebSettings = WebSettings()
    devices: list[Device] = []


class Pairing(Model):
    """An invitation for one device."""

    url: str  # holds the code after `#`, which a browser sends to no server
    code: str
    expires_at: float


class Admission(Model):
    """A newly paired device, with the credential that only it will know."""

    device: Device
    token: str


class WebLaunch(Model):
    """What the engine writes to the standard input of the web process."""

    home: str
    account: str
    credential: str
    settings: WebSettings


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def request_path(request: str) -> str:
    return f"/r/{quote(request, safe='')}"


def project_path(project: str) -> str:
    return f"/p/{quote(project, safe='')}"


def conversation_path(conversation: str) -> str:
    return f"/c/{quote(conversation, safe='')}"


def review_path(conversation: str) -> str:
    return f"{conversation_path(conversation)}/review"
