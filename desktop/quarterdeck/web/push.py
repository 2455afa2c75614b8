"""Switches Web Push on and off for the device that asks."""

from aiohttp import web

from quarterdeck.api.methods import notifications as api
from quarterdeck.domain.notifications import Destination, PushSubscription
from quarterdeck.web.rendering import language_of
from quarterdeck.web.submission import Submission
from quarterdeck.web.visit import Visit


async def destination_of(visit: Visit) -> Destination | None:
    status = await visit.call(api.GetNotifications())
    return next((each for each in status.destinations if each.device == visit.device.id), None)


async def push_key(visit: Visit) -> web.Response:
    return web.json_response({"key": await visit.call(api.GetPushKey())})


async def subscribe(visit: Visit, form: Submission) -> None:
    subscription = PushSubscription(endpoint=form["endpoint"], p256dh=form["p256dh"], auth=form["auth"])
    language = language_of(visit.request)
    await visit.call(api.SubscribeDevice(device=visit.device.id, subscription=subscription, language=language))


async def unsubscribe(visit: Visit, form: Submission) -> None:
    if destination := await destination_of(visit):
        await visit.call(api.RemoveDestination(destination=destination.id))


async def test_push(visit: Visit, form: Submission) -> None:
    """A failure shows on the page, as the destination's problem."""
    if destination := await destination_of(visit):
        await visit.call(api.SendTestNotification(destination=destination.id, request_id=form.id))
