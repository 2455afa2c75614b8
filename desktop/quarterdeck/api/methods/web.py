"""The web client, and the devices that are paired with it."""

from quarterdeck.api.contract import Command, Query, Returns
from quarterdeck.domain.web import Admission, Device, Pairing, WebSettings, WebStatus


class _Unrecorded(Command):
    """Its answer is a secret, or true only for now, so it leaves no receipt."""

    keeps_receipt = False
    after_crash = "repeat"


class GetWebStatus(Query, Returns[WebStatus]):
    """Whether the web client runs, where, and for which devices."""

    method = "web.status"


class StartWeb(_Unrecorded, Returns[WebStatus]):
    """Starts the web client, now and with every later engine. Without `settings` it keeps the last ones."""

    method = "web.start"
    settings: WebSettings | None = None


class StopWeb(_Unrecorded, Returns[WebStatus]):
    """Stops the web client. Its devices stay paired."""

    method = "web.stop"


class PairDevice(_Unrecorded, Returns[Pairing]):
    """A code that admits one device within five minutes. It ends any earlier code."""

    method = "web.pair"


class RevokeDevice(_Unrecorded, Returns[Device]):
    """Ends a device's credential, and its open streams."""

    method = "web.revoke"
    device: str


class AdmitDevice(_Unrecorded, Returns[Admission]):
    """For the web process: trades a pairing code for a device's credential."""

    method = "web.admit"
    code: str
    name: str


class IdentifyDevice(_Unrecorded, Returns[Device]):
    """For the web process: the device that holds a credential."""

    method = "web.identify"
    token: str
