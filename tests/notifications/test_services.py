import asyncio
from dataclasses import replace

import pytest
from apprise.plugins.feishu import NotifyFeishu

from quarterdeck.api.methods.conversations import MarkSeen, Rename
from quarterdeck.api.methods.notifications import (
    AddDestination,
    GetNotifications,
    RemoveDestination,
    SendTestNotification,
)
from quarterdeck.api.methods.requests import Answer, Inbox
from quarterdeck.api.methods.tasks import StartTask
from quarterdeck.delivery.main import carry_out
from quarterdeck.domain.notifications import Notification, Order
from quarterdeck.domain.tasks import TaskSpec
from quarterdeck.domain.web import WebStatus
from quarterdeck.engine.notifications.batches import ATTEMPTS, Batches
from tests.support.engine import refused, until
from tests.support.receiver import until_all_is_sent

TOPIC = "topic-7f3a9c"
LINK = "https://deck.test/r/1"


@pytest.fixture
async def ntfy(deck, receiver, quick, in_process):
    await deck.add_project()
    await deck.call(AddDestination(address=f' "ntfy://{receiver.host}/{TOPIC}?mode=private"\r\n'))
    return receiver


@pytest.fixture
def gathered(monkeypatch):
    """Holds a batch back until it is set."""
    event = asyncio.Event()
    send = Batches._send_batch

    async def send_later(self):
        await event.wait()
        return await send(self)

    monkeypatch.setattr(Batches, "_send_batch", send_later)
    return event


def deliver(address):
    notification = Notification(title="shop · T1", body="可以审阅", path="/r/1")
    outcome = carry_out(Order(kind="service", address=address, notification=notification, origin="https://deck.test"))
    assert outcome.problem is None


def test_ntfy_and_bark_open_the_page_on_a_tap_and_feishu_shows_its_address(receiver, monkeypatch):
    monkeypatch.setattr(NotifyFeishu, "notify_url", f"http://{receiver.host}/feishu/{{token}}")
    deliver(f"ntfy://{receiver.host}/{TOPIC}?mode=private")
    deliver(f"bark://{receiver.host}/devicekey")
    deliver("feishu://abc123")
    ntfy, bark, feishu = receiver.received
    assert (ntfy.json()["topic"], ntfy.json()["message"], ntfy.headers["X-Click"]) == (TOPIC, "可以审阅", LINK)
    assert (bark.json()["title"], bark.json()["body"], bark.json()["url"]) == ("shop · T1", "可以审阅", LINK)
    assert feishu.json()["content"]["text"].split() == ["shop", "·", "T1", "可以审阅", LINK]


async def test_a_finished_task_opens_its_review(deck, ntfy, monkeypatch):
    monkeypatch.setattr(deck.engine.web, "status", lambda: WebStatus(url="https://deck.test"))
    deck.agent.script([{"steps": [{"write": "a.py", "text": "secret = 1\n"}, {"say": "I wrote secret = 1"}]}])
    task = await deck.call(StartTask(project="shop", spec=TaskSpec(title="Add totals", brief="Go", agent="scripted")))
    await deck.settle()
    await until_all_is_sent(deck)
    [sent] = ntfy.received
    assert (sent.json()["title"], sent.json()["message"]) == ("shop · T1 Add totals", "Ready for review")
    assert sent.headers["X-Click"] == f"https://deck.test/c/{task.conversation}/review"


async def test_news_goes_as_one_without_code_and_without_what_was_seen(deck, ntfy, gathered):
    deck.agent.script(
        [
            {"when": "Deploy", "steps": [{"ask": "make deploy", "command": "make deploy"}]},
            {"when": "total", "steps": [{"crash": "KeyError in total()"}]},
        ]
    )
    asks, fails, seen = [await deck.chat() for _ in range(3)]
    await deck.send(asks, "Deploy it", wait=False)
    await deck.send(fails, "def total(cart): pass", wait=False)
    await deck.send(seen, "Hello")
    await deck.call(MarkSeen(conversation=seen))
    await deck.settle()
    gathered.set()
    await until_all_is_sent(deck)
    [sent] = ntfy.received
    assert sent.json()["title"] == "2 updates"
    assert sent.json()["message"].splitlines() == [
        "shop · Deploy it: Asks for permission",
        "shop · A conversation: Failed",
    ]


async def test_the_same_question_asked_again_is_news_and_a_restart_repeats_nothing(deck, ntfy):
    deck.agent.script([{"steps": [{"ask": "make", "command": "make"}] * 2 + [{"say": "Done"}]}])
    chat = await deck.chat()
    await deck.send(chat, "Build", wait=False)
    for count in (1, 2):
        await until(lambda count=count: len(ntfy.received) == count)
        [request] = await deck.call(Inbox())
        await deck.call(Answer(request=request.id, option="allow"))
    await deck.settle()
    await until_all_is_sent(deck)
    await deck.restart(replace(deck.timings, notify_gather=0, notify_rest=0))
    await deck.call(Rename(conversation=chat, title="Another name"))
    await until_all_is_sent(deck)
    said = [each.json()["message"] for each in ntfy.received]
    assert said == ["Asks for permission", "Asks for permission", "Has answered"]


async def test_a_failure_is_tried_again_and_shown_without_the_address(deck, ntfy, caplog):
    ntfy.statuses = [403] * ATTEMPTS
    await deck.send(await deck.chat(), "Hello")
    await until_all_is_sent(deck)
    assert len(ntfy.received) == ATTEMPTS
    status = await deck.call(GetNotifications())
    assert "HTTP 403" in str(status.destinations[0].problem)

    ours = "".join(record.getMessage() for record in caplog.records if record.name.startswith("quarterdeck"))
    assert TOPIC not in status.model_dump_json() + ours
    [holder] = [file for file in deck.home.rglob("*") if file.is_file() and TOPIC.encode() in file.read_bytes()]
    assert (holder.parent.name, holder.stat().st_mode & 0o077) == ("secrets", 0)

    [tried] = await deck.call(SendTestNotification(destination="NTFY"))
    assert tried.problem is None
    await deck.call(RemoveDestination(destination="ntfy"))
    assert not holder.exists()


async def test_bad_input_is_refused_without_being_repeated(deck, receiver, in_process, caplog):
    caplog.set_level("CRITICAL", "apprise")
    caplog.handler.setLevel(0)
    address = f"ntfy://{receiver.host}/{TOPIC}?mode=private"
    for bad in ("", TOPIC, f"pigeon://{TOPIC}", f"{address}\n{address}"):
        with refused("ADDRESS_INVALID") as caught:
            await deck.call(AddDestination(address=bad))
        assert TOPIC not in str(caught.value)
    with refused("NO_DESTINATIONS"):
        await deck.call(SendTestNotification())
    with refused("DESTINATION_NOT_FOUND"):
        await deck.call(RemoveDestination(destination="ntfy"))
    assistant = await deck.connect(origin="assistant")
    with refused("REFUSED_TO_ASSISTANT"):
        await assistant.call(AddDestination(address=address))
    assert [(await deck.call(AddDestination(address=address))).name for _ in range(2)] == ["ntfy", "ntfy 2"]
    assert receiver.received == []
