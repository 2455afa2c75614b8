"""Web Push, encrypted for the device and signed with our own key."""

from http import HTTPStatus
from urllib.parse import urlsplit

from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from py_vapid import Vapid
from py_vapid.utils import b64urlencode
from pywebpush import WebPusher, WebPushException, webpush
from requests import RequestException

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.notifications import Order, Outcome, PushSubscription
from quarterdeck.domain.web import is_loopback

_SECONDS = 20
_KEPT_SECONDS = 24 * 3600  # by the push service, for a device that is offline
# Push services require a contact, and Apple's refuses localhost. We have no address, and give none of the person's.
_CONTACT = "mailto:quarterdeck@example.com"


def new_key() -> Outcome:
    key = Vapid()
    key.generate_keys()
    public = key.public_key.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
    return Outcome(private_key=key.private_pem().decode(), public_key=b64urlencode(public))


def deliver(order: Order) -> Outcome:
    subscription = _checked(PushSubscription.model_validate_json(order.address))
    outcome = Outcome(service="Web Push")
    if order.notification is None:
        return outcome
    try:
        webpush(
            subscription,
            order.notification.model_dump_json(),
            vapid_private_key=Vapid.from_pem(order.private_key.encode()),
            vapid_claims={"sub": _CONTACT},
            headers={"Urgency": "high"},  # or a dozing Android phone holds it back
            ttl=_KEPT_SECONDS,
            timeout=_SECONDS,
        )
    except WebPushException as error:
        status = error.response.status_code
        if status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
            raise KnownError("notify.SUBSCRIPTION_ENDED") from None
        raise KnownError("notify.PUSH_REFUSED", status=status) from None
    except RequestException:
        raise KnownError("notify.NOT_DELIVERED") from None
    return outcome


def _checked(given: PushSubscription) -> dict[str, object]:
    """Returns it as pywebpush takes it."""
    subscription: dict[str, object] = {"endpoint": given.endpoint, "keys": {"p256dh": given.p256dh, "auth": given.auth}}
    try:
        url = urlsplit(given.endpoint)
        WebPusher(subscription).encode(b"trial")
    except (ValueError, IndexError, WebPushException):
        raise KnownError("notify.SUBSCRIPTION_INVALID") from None
    if not url.hostname or url.scheme not in (("https", "http") if is_loopback(url.hostname) else ("https",)):
        raise KnownError("notify.SUBSCRIPTION_INVALID")
    return subscription
