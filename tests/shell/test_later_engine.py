"""The window against an engine of another release: a real engine whose messages are rewritten on their way."""

import asyncio
import json
from contextlib import asynccontextmanager

from quarterdeck.api.client import Client
from quarterdeck.api.launch import reach
from quarterdeck.api.methods.conversations import Rename, SaveDraft
from quarterdeck.api.methods.triggers import SaveTrigger
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.triggers import ScheduleSource
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.preferences import preferences
from quarterdeck.ui.review.unsent import UnsentReviews
from quarterdeck.ui.shell.workspace import Location
from tests.support.window import until, words


class RewritingReader:
    """Passes each of the engine's messages through `rewrite`, which returns the messages to deliver instead."""

    def __init__(self, reader, rewrite):
        self._reader = reader
        self._rewrite = rewrite

    async def read(self, size):
        line = await self._reader.readline()
        if not line:
            return b""
        return b"".join(json.dumps(each).encode() + b"\n" for each in self._rewrite(json.loads(line)))


@asynccontextmanager
async def later_engine(shop, home, rewrite, writers=None):
    async def connect():
        reader, writer = await asyncio.open_connection(sock=reach(home, start=False), limit=2**24)
        if writers is not None:
            writers.append(writer)
        return await Client.over(RewritingReader(reader, rewrite), writer)

    link = EngineLink(connect, "attic")
    shop.workspace.add_link(link)
    link.start()
    await link.until_settled()
    try:
        yield link
    finally:
        await link.close()


def snapshot_in(message):
    result = message.get("result")
    return result if isinstance(result, dict) and "conversations" in result else None


async def test_an_unreadable_snapshot_is_asked_for_again(shop, home):
    unreadable = True

    def rewrite(message):
        if unreadable and snapshot_in(message):
            message["result"]["projects"] = "kept elsewhere now"
        return [message]

    async with later_engine(shop, home, rewrite) as link:
        assert link.state == "offline"
        assert link.problem
        unreadable = False
        await until(lambda: link.online)
        assert list(link.projects) == [shop.project.id]


def with_later_values(value):
    """Gives every conversation, task, agent and entry new enumeration values and a new field."""
    if isinstance(value, list):
        return [with_later_values(each) for each in value]
    if not isinstance(value, dict):
        return value
    record = {key: with_later_values(each) for key, each in value.items()}
    for key in ("lane", "mark", "turn", "kind", "state", "status", "role"):
        if isinstance(record.get(key), str):
            record |= {key: "on_hold", "added_later": 1}
    return record


async def test_unknown_values_events_and_fields_leave_the_window_working(shop, home):
    def rewrite(message):
        if message.get("method") != "event":
            return [with_later_values(message)]
        unknown = {"seq": message["params"]["seq"], "at": 0, "type": "weather.changed", "data": {}}
        return [message | {"params": unknown}, with_later_values(message)]

    chat = await shop.chat("hello there")
    task = await shop.task("Add a basket")
    async with later_engine(shop, home, rewrite) as link:
        assert link.online
        assert link.conversations[chat.id].mark == "on_hold"

        shop.workspace.open_conversation(link, link.conversations[chat.id])
        await shop.link.call(Rename(conversation=chat.id, title="Renamed"))
        await until(lambda: "Renamed" in [card.title for card in shop.lane("Needs you")])
        await until(lambda: "hello there" in shop.bench.chat.transcript.block_cache.blocks(0)[0].source)

        shop.workspace.open_conversation(link, link.conversations[task.conversation])
        await until(lambda: shop.bench.review.isVisible())
        shop.window.grab()
        shop.workspace.go(Location("settings", link, tab="agents"))
        await until(lambda: "on hold" in words(shop.window))
        assert link.online


async def test_the_window_takes_a_snapshot_when_its_events_are_gone(shop, home):
    gone = KnownError("api.EVENTS_GONE", after=1, oldest=9)

    def rewrite(message):
        if message.get("method") == "event" and "Missed" in json.dumps(message):
            writers[-1].close()
            return [{"jsonrpc": "2.0", "method": "goodbye", "params": gone.to_wire()}]
        return [message]

    writers = []
    chat = await shop.chat("hello")
    async with later_engine(shop, home, rewrite, writers) as link:
        await shop.link.call(Rename(conversation=chat.id, title="Missed"))
        await until(lambda: link.online and link.conversations[chat.id].title == "Missed")
        assert len(writers) == 2


async def test_a_fault_of_any_kind_ends_one_attempt_and_not_the_retries(shop, home):
    faults = [RuntimeError("surprise")]

    async def connect():
        if faults:
            raise faults.pop()
        return await Client.connect(home, start=False)

    link = EngineLink(connect, "attic")
    link.start()
    await link.until_settled()
    assert link.state == "offline"
    assert "surprise" in str(link.problem)
    await until(lambda: link.online)
    await link.close()


async def test_an_engine_without_task_actions_is_said_to_need_an_upgrade(shop, home):
    def rewrite(message):
        text = json.dumps(message)
        for name in ("taskActions", "actions", "next_action"):
            text = text.replace(f'"{name}"', '"unknown"')
        return [json.loads(text)]

    task = await shop.task("Add a basket")
    async with later_engine(shop, home, rewrite) as link:
        shop.workspace.open_conversation(link, link.conversations[task.conversation])
        await until(lambda: "too old to offer Merge" in words(shop.window))
        shop.workspace.open_conversation(shop.link, shop.link.conversations[task.conversation])
        await until(lambda: shop.bench.review.footer.main_button.isVisible())
        assert "too old" not in words(shop.window)


async def test_a_trigger_of_an_unknown_kind_is_listed_with_the_others(shop, home):
    def rewrite(message):
        return [json.loads(json.dumps(message).replace('"schedule", "when": "0 6', '"tide", "when": "0 6'))]

    for name, when in (("Low water", "0 6 * * *"), ("Morning", "0 9 * * *")):
        await shop.link.call(SaveTrigger(project="shop", name=name, instruction=name, source=ScheduleSource(when=when)))
    async with later_engine(shop, home, rewrite) as link:
        shop.workspace.open_project(link, shop.project.id, "triggers")
        await until(lambda: all(text in words(shop.window) for text in ("Low water", "Morning", "A “tide” trigger")))


async def test_an_old_unsent_review_outlives_an_engine_that_cannot_take_it(shop, monkeypatch):
    call = shop.link.call

    async def disk_is_full(request):
        if isinstance(request, SaveDraft):
            raise KnownError("api.INTERNAL")
        return await call(request)

    chat = await shop.chat("hello")
    preferences().remember("review.summaries", {chat.id: "Nearly"})
    monkeypatch.setattr(shop.link, "call", disk_is_full)
    await UnsentReviews(shop.link, shop.window).read(chat.id)
    assert (await UnsentReviews(shop.link, shop.window).read(chat.id)).summary == "Nearly"
