"""ntfy, Bark, Feishu and the other services that Apprise knows."""

import logging
import re
from threading import Lock

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.notifications import Order, Outcome

_SECONDS = 30
_HTTP_STATUS = re.compile(r"error=(\d{3})\b")
_loading = Lock()  # Apprise finds its plugins on first use


def deliver(order: Order) -> Outcome:
    try:
        from apprise import Apprise, AppriseAsset
    except ImportError:
        raise KnownError("notify.APPRISE_MISSING") from None

    asset = AppriseAsset(app_id="Quarterdeck", app_desc="Quarterdeck", app_url="", image_url_mask="", image_url_logo="")
    with _loading:
        service = Apprise.instantiate(order.address, asset=asset)
    if service is None:
        raise KnownError("notify.ADDRESS_INVALID")
    outcome = Outcome(service=str(service.service_name))
    if order.notification is None:
        return outcome

    body = order.notification.body
    if order.origin:
        link = order.origin + order.notification.path
        if hasattr(service, "click"):  # a tap opens it
            service.click = link
        else:
            body += f"\n{link}"
    warnings: list[str] = []
    sent = Apprise(service, asset=asset).notify(
        body,
        order.notification.title,
        body_format="text",
        timeout=_SECONDS,
        log_callback=lambda entry, _: warnings.append(entry.message),
        log_level=logging.WARNING,
    )
    if sent:
        return outcome
    # Only the status is taken from Apprise's warnings, which may name a topic or a token.
    if status := _HTTP_STATUS.search("\n".join(warnings)):
        raise KnownError("notify.SERVICE_REFUSED", status=status[1])
    raise KnownError("notify.NOT_DELIVERED")
