"""The event log and the attachments do not grow for ever."""

import asyncio
import base64
import os

import pytest

from quarterdeck.api.methods.conversations import Delete, Rename, Upload
from quarterdeck.api.methods.engine import FollowEvents, ListEvents, TakeSnapshot
from quarterdeck.domain.events import ListChanged
from quarterdeck.store import event_log
from tests.support.engine import refused, until


@pytest.fixture
def short_log(monkeypatch):
    monkeypatch.setattr(event_log, "BLOCK", 10)
    monkeypatch.setattr(event_log, "BLOCKS_KEPT", 2)


async def test_the_log_is_pruned_and_gives_back_whole_cards_from_their_differences(deck, short_log):
    await deck.add_project()
    chat = await deck.chat()
    heard = []
    deck.engine.store.bus.follow(heard.append)
    for number in range(45):
        await deck.call(Rename(conversation=chat, title=f"第 {number} 版"))

    kept = await deck.call(ListEvents())
    assert 20 <= len(kept) <= 30
    assert kept == heard[-len(kept) :]
    stored = await deck.engine.store.read(lambda tx: tx.sql("SELECT sum(length(data)) FROM events").fetchone()[0])
    assert stored < sum(len(each.model_dump_json()) for each in kept) / 3

    assert await deck.call(ListEvents(after=kept[0].seq - 1)) == kept
    for method in (ListEvents, FollowEvents):
        with refused("EVENTS_GONE"):
            await deck.call(method(after=kept[0].seq - 2))
    await deck.call(FollowEvents(after=(await deck.call(TakeSnapshot())).seq))


async def test_a_follower_that_falls_behind_the_log_is_told_and_never_given_a_gap(deck, short_log):
    seen = []
    ended = asyncio.get_running_loop().create_future()
    deck.client.on_event = lambda seq, event: seen.append(seq)
    deck.client.on_disconnect = ended.set_result
    await deck.call(FollowEvents())
    await deck.engine.store.write(lambda tx: [tx.emit(ListChanged(name="x" * 100_000)) for _ in range(100)])
    assert (await asyncio.wait_for(ended, 60)).code == "EVENTS_GONE"
    assert seen == list(range(seen[0], seen[-1] + 1))


async def test_an_attachment_is_deleted_once_nothing_refers_to_it(deck):
    await deck.add_project()
    chats = {}
    for text in ("deleted", "in a transcript", "recent"):
        chats[text] = await deck.chat()
        upload = Upload(name="a.txt", media_type="text/plain", data=base64.b64encode(text.encode()).decode())
        await deck.send(chats[text], "read this", files=[upload])
    files = {path.read_text(): path for path in (deck.home / "attachments").iterdir()}
    for text in ("deleted", "in a transcript"):
        os.utime(files[text], (0, 0))
    await deck.engine.unused_attachments.delete()
    assert all(path.exists() for path in files.values())

    # A fork is like this: it has the entries without the messages.
    only_entries = "DELETE FROM messages WHERE conversation = ?"
    await deck.engine.store.write(lambda tx: tx.sql(only_entries, chats["in a transcript"]).close())
    await deck.call(Delete(conversation=chats["recent"]))
    await deck.call(Delete(conversation=chats["deleted"]))
    await until(lambda: not files["deleted"].exists())
    await deck.engine.unused_attachments.delete()
    assert files["in a transcript"].exists() and files["recent"].exists()
