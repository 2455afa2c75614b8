"""Notifications that arrive with the window closed, and keeping the machine awake."""

from pydantic import Field

from quarterdeck.api.contract import Command, Query, Returns
from quarterdeck.domain.notifications import Destination, NotificationStatus, PushSubscription


class GetNotifications(Query, Returns[NotificationStatus]):
    """Where notifications go, without their addresses, and whether the machine is kept awake."""

    method = "notify.status"


class AddDestination(Command, Returns[Destination]):
    """Adds a service by its Apprise URL. Nothing is sent."""

    method = "notify.add"
    address: str = Field(max_length=4000, repr=False)
    name: str = ""
    language: str = "en"


class RemoveDestination(Command, Returns[Destination]):
    """Removes a destination, by its name or id, with its secret."""

    method = "notify.remove"
    destination: str


class SendTestNotification(Command, Returns[list[Destination]]):
    """Sends a test to one destination or to all. Each comes back with its `problem`, if it had one."""

    method = "notify.test"
    destination: str | None = None


class KeepAwake(Command, Returns[NotificationStatus]):
    """Sets whether sleep is held off while work runs."""

    method = "notify.keep_awake"
    enabled: bool


class GetPushKey(Command, Returns[str]):
    """The public key with which a browser subscribes. It is made on first use."""

    method = "notify.push_key"


class SubscribeDevice(Command, Returns[Destination]):
    """Sends Web Push to a paired device, until it is revoked."""

    method = "notify.subscribe"
    device: str
    subscription: PushSubscription = Field(repr=False)
    language: str = "en"
