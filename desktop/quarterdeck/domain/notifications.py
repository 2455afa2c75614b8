"""Notifications that the engine sends by itself: where they go, and what the process that delivers them is told."""

from typing import Literal

from pydantic import Field

from quarterdeck.domain.base import Model, Phrase

LIST_NAME = "notifications"  # of the `ListChanged` event that follows every change


class Destination(Model):
    """Where notifications go. Its address is a secret, and never leaves the engine."""

    id: str
    name: str
    service: str  # such as "ntfy" or "Web Push"
    device: str | None = None  # the paired device, for Web Push
    language: str = "en"
    secret_in: str = "file"  # or "keyring"
    sent_at: float | None = None
    problem: Phrase | None = None  # why the last attempt failed


class NotificationStatus(Model):
    destinations: list[Destination] = []
    has_links: bool = False  # the web client runs, so a notification has a page to open
    keep_awake: bool = False
    is_awake: bool = False  # sleep is being held off now
    awake_problem: Phrase | None = None


class PushSubscription(Model):
    """What a browser's push manager gives."""

    endpoint: str = Field(max_length=4000)
    p256dh: str = Field(max_length=200)
    auth: str = Field(max_length=200)


class Notification(Model):
    title: str
    body: str
    path: str = "/"  # of the web client's page for it


class Order(Model):
    """One job for the delivery process. Without a notification, the address is only checked."""

    kind: Literal["service", "push", "push_key"]
    address: str = ""  # an Apprise URL, or a subscription as JSON
    notification: Notification | None = None
    origin: str | None = None  # of the web client
    private_key: str = ""  # ours, for Web Push


class Outcome(Model):
    """The delivery process's answer to an order."""

    problem: Phrase | None = None
    service: str = ""
    private_key: str = ""
    public_key: str = ""
