"""The window against an engine of a later release: a real engine whose messages are rewritten on their way."""

import asyncio
import json
from contextlib import asynccontextmanager

from quarterdeck.api.client import Client
from quarterdeck.api.launch import reach
from quarterdeck.ui.link import EngineLink
from tests.support.window import until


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
async def later_engine(shop, home, rewrite):
    async def connect():
        reader, writer = await asyncio.open_connection(sock=reach(home, start=False), limit=2**24)
        return await Client.over(RewritingReader(reader, rewrite), writer)

    link = EngineLink(connect, "attic")
    shop.workspace.add_link(link)
    link.start()
    await link.until_settled()
    yield link
    await link.close()


def snapshot_in(message):
    result = message.get("result")
    return result if isinstance(result, dict) and "conversations" in result else None


async def test_an_unreadable_snapshot_is_explained_and_asked_for_again(shop, home):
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
