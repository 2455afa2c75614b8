"""Chromium can reach no push service here, so its subscription is a stand-in. The worker and the pages are real."""

import json

from playwright.async_api import expect

from quarterdeck.api.methods.notifications import GetPushKey
from tests.support.engine import until
from tests.support.receiver import Subscriber, receiving

SHOWN = """async () => (await (await navigator.serviceWorker.ready).getNotifications())
    .map(({ title, body, data }) => ({ title, body, path: data }))"""


async def test_a_phone_subscribes_and_its_worker_shows_what_was_pushed(deck, browsers):
    page = await browsers.paired(permissions=["notifications"])
    with receiving() as receiver:
        phone = Subscriber(receiver, "phone")
        await page.goto("/settings")
        await page.evaluate(
            """async ({ endpoint, ...keys }) => {
                await navigator.serviceWorker.ready;
                PushManager.prototype.getSubscription = async () => null;
                PushManager.prototype.subscribe = async () => ({ toJSON: () => ({ endpoint, keys }) });
            }""",
            phone.subscription,
        )
        await page.get_by_role("button", name="Switch notifications on").click()
        await page.get_by_role("button", name="Send a test").click()
        key = await deck.call(GetPushKey())
        [message] = await until(lambda: phone.messages(key))

    registrations = []
    tools = await page.context.new_cdp_session(page)
    tools.on("ServiceWorker.workerRegistrationUpdated", lambda event: registrations.extend(event["registrations"]))
    await tools.send("ServiceWorker.enable")
    await until(lambda: registrations)
    push = {"origin": browsers.url, "registrationId": registrations[0]["registrationId"], "data": json.dumps(message)}
    await tools.send("ServiceWorker.deliverPushMessage", push)
    assert await until(lambda: page.evaluate(SHOWN)) == [message]

    await page.get_by_role("button", name="Switch notifications off").click()
    await expect(page.get_by_role("button", name="Switch notifications on")).to_be_visible()
