"""An editor's end of `quarterdeck acp`, in both protocol versions. All of its traffic is held to the schemas."""

import asyncio

import pytest
from acp import RequestError
from acp._transport import memory_transport_pair
from acp.connection import Connection

from quarterdeck.bridges.acp.methods import AcpBridge
from tests.support.acp_schema import check_traffic
from tests.support.engine import until


class Editor:
    def __init__(self, deck, version):
        self.deck, self.version = deck, version
        self.traffic = []
        self.asked = []  # (params, the future of our answer)

    async def connect(self):
        ours, theirs = memory_transport_pair()
        self._serving = asyncio.create_task(AcpBridge(await self.deck.connect(), theirs).run())
        self._connection = Connection(self._handle, ours, observers=[self._record])
        offer = {"protocolVersion": self.version, "info": {"name": "editor", "version": "1"}}
        self.welcome = await self._connection.send_request("initialize", offer)

    async def hang_up(self):
        await self._connection.close()
        await self._serving

    def _record(self, event):
        self.traffic.append(("in" if event.direction == "incoming" else "out", event.message))

    async def _handle(self, method, params, is_notification):
        if method == "session/request_permission":
            answer = asyncio.Future()
            self.asked.append((params, answer))
            return {"outcome": await answer}
        return None

    async def call(self, method, session=None, **params):
        params |= {"sessionId": session} if session else {}
        if method in ("new", "load", "resume"):
            params = {"cwd": str(self.deck.repository), "mcpServers": [], **params}
        return await self._connection.send_request(f"session/{method}", params)

    async def error(self, method, session=None, **params):
        with pytest.raises(RequestError) as caught:
            await self.call(method, session, **params)
        return caught.value

    async def new(self, **params):
        return (await self.call("new", **params))["sessionId"]

    async def replay(self, session):
        await (
            self.call("load", session)
            if self.version == 1
            else self.call("resume", session, replayFrom={"type": "start"})
        )

    async def cancel(self, session):
        await self._connection.send_notification("session/cancel", {"sessionId": session})

    async def prompt(self, session, text, *blocks):
        """Returns the stop reason, and raises the turn's failure."""
        before = len(self.updates("state_update"))
        answer = await self.call("prompt", session, prompt=[{"type": "text", "text": text}, *blocks])
        if self.version == 1:
            return answer["stopReason"]
        assert answer["messageId"] in [update["messageId"] for update in self.updates("user_message_chunk")]
        [end, *_] = await until(lambda: [u for u in self.updates("state_update")[before:] if u["state"] == "idle"])
        if "error" in end:
            raise RequestError(**end["error"])
        return end["stopReason"]

    def updates(self, kind):
        sent = [message["params"]["update"] for _, message in self.traffic if message.get("method") == "session/update"]
        return [update for update in sent if update["sessionUpdate"] == kind]

    def said(self, who="agent"):
        return "".join(update["content"]["text"] for update in self.updates(f"{who}_message_chunk"))

    async def titles(self, **params):
        return {each["sessionId"]: each["title"] for each in (await self.call("list", **params))["sessions"]}


@pytest.fixture(params=[1, 2], ids=["v1", "v2"])
async def editor(request, deck):
    await deck.add_project()
    editor = Editor(deck, request.param)
    await editor.connect()
    yield editor
    await editor.hang_up()
    messages = [each for each in editor.traffic if each[1].get("method") != "$/cancel_request"]
    assert check_traffic(editor.version, messages)
