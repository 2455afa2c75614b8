import pytest

from quarterdeck.api.methods.notifications import GetNotifications, GetPushKey, SendTestNotification, SubscribeDevice
from quarterdeck.api.methods.requests import Inbox
from quarterdeck.api.methods.web import RevokeDevice
from quarterdeck.domain.notifications import PushSubscription
from quarterdeck.engine.notifications.news import compose, read_news
from tests.support.engine import refused, until
from tests.support.receiver import Subscriber, until_all_is_sent


async def test_a_subscribed_device_is_told_and_a_revoked_one_is_not(deck, site, receiver, quick):
    """Through the real web process and the real delivery process."""
    await deck.add_project()
    deck.agent.script([{"steps": [{"ask": "rm -rf build", "command": "rm -rf build"}]}])
    lost, phone = Subscriber(receiver, "lost"), Subscriber(receiver, "phone")
    await site.pair("Lost")
    assert (await site.post("subscribe", **lost.subscription))[0] == 200
    await site.pair("Phone")
    assert "Switch notifications on" in await site.page("/settings")
    async with site.request("GET", "/part/push-key") as response:
        key = (await response.json())["key"]
    assert (await site.post("subscribe", headers={"Accept-Language": "zh-CN"}, **phone.subscription))[0] == 200
    assert "Switch notifications off" in await site.page("/settings")
    await deck.call(RevokeDevice(device=(await deck.call(GetNotifications())).destinations[0].device))

    await deck.send(await deck.chat(), "Tidy up", wait=False)
    [message] = await until(lambda: phone.messages(key))
    await until_all_is_sent(deck)

    [request] = await deck.call(Inbox())
    assert message == {"title": "shop · Tidy up", "body": "请求权限", "path": f"/r/{request.id}"}
    assert lost.messages(key) == []
    assert (await site.post("unsubscribe"))[0] == 200
    assert (await deck.call(GetNotifications())).destinations == []
    assert list((deck.home / "secrets").iterdir()) == []


@pytest.fixture
async def device(deck):
    devices = deck.engine.web.devices
    return (await devices.admit(devices.invite().code, "Phone")).device.id


async def test_an_ended_subscription_says_so_and_a_new_one_replaces_it(deck, device, receiver, in_process):
    key = await deck.call(GetPushKey())
    old, new = Subscriber(receiver, "old"), Subscriber(receiver, "new")
    await deck.call(SubscribeDevice(device=device, subscription=PushSubscription(**old.subscription)))
    receiver.statuses = [410]
    [tried] = await deck.call(SendTestNotification())
    assert tried.problem.code == "SUBSCRIPTION_ENDED"

    await deck.call(SubscribeDevice(device=device, subscription=PushSubscription(**new.subscription)))
    await deck.restart()
    [tried] = await deck.call(SendTestNotification())
    assert (tried.name, tried.problem) == ("Phone", None)
    assert len(new.messages(key)) == len(old.messages(key)) == 1


async def test_a_subscription_that_cannot_work_is_refused(deck, device, receiver, in_process):
    good = Subscriber(receiver, "phone").subscription
    for bad in ({"endpoint": f"ftp://{receiver.host}/"}, {"endpoint": "https:///"}, {"p256dh": "AAAA"}, {"auth": ""}):
        with refused("SUBSCRIPTION_INVALID"):
            await deck.call(SubscribeDevice(device=device, subscription=PushSubscription(**good | bad)))
    with refused("DEVICE_NOT_FOUND"):
        await deck.call(SubscribeDevice(device="stranger", subscription=PushSubscription(**good)))
    assert receiver.received == []


async def test_the_longest_names_fit_in_what_every_push_service_takes(deck):
    await deck.add_project()
    deck.agent.script([{"steps": [{"say": "Hello"}]}])
    chat = await deck.chat()
    await deck.send(chat, "🚢" * 200)
    await deck.settle()
    await deck.set(name="🚢" * 200)
    [news] = await deck.engine.core.store.read(lambda tx: read_news(tx, [chat]))
    assert len(compose([news] * 5, "zh_CN").model_dump_json().encode()) <= 3993  # RFC 8291, section 4
