"""The real web process of a `deck`, reached over HTTP as a browser's script would reach it."""

import json
import os
import urllib.request
from contextlib import asynccontextmanager

import aiohttp
import pytest

from quarterdeck.api.methods.web import PairDevice, StartWeb
from quarterdeck.domain.web import WebSettings


class Site:
    def __init__(self, deck, session, port):
        self.deck = deck
        self.session = session
        self.url = f"http://127.0.0.1:{port}"
        self.token = None

    def request(self, method, path, *, token=None, headers=(), **options):
        token = self.token if token is None else token
        sent = {"Authorization": f"Bearer {token}"} if token else {}
        return self.session.request(method, self.url + path, headers=sent | dict(headers), **options)

    async def status(self, path, method="GET", **options):
        async with self.request(method, path, **options) as response:
            return response.status

    async def post(self, action, *, id=None, files=(), token=None, headers=(), **fields):
        """The status and the answer."""
        form = {"id": id or os.urandom(8).hex(), "files": files, "fields": {k: [v] for k, v in fields.items()}}
        async with self.request("POST", f"/do/{action}", json=form, token=token, headers=headers) as response:
            return response.status, await response.json()

    async def pair(self, name="Phone"):
        _, answer = await self.post("pair", code=(await self.deck.call(PairDevice())).code, name=name)
        self.token = answer["token"]
        return self.token

    @asynccontextmanager
    async def stream(self, path, **options):
        """Yields a function that returns the next message, or None at the end."""
        async with self.request("GET", f"/live{path}", **options) as response:
            assert response.status == 200, await response.text()

            async def receive():
                return json.loads(await response.content.readline() or "null")

            yield receive

    async def page(self, path, **options):
        async with self.stream(path, **options) as receive:
            return (await receive())["page"]


def first_page(url, code):
    """Pairs with a web client that something else has started, and returns its inbox."""
    fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    form = json.dumps({"id": "1", "fields": {"code": [code]}}).encode()
    with fetch(urllib.request.Request(f"{url}/do/pair", form, {"Content-Type": "application/json"})) as answer:
        headers = {"Authorization": f"Bearer {json.load(answer)['token']}"}
    with fetch(f"{url}/app.js") as script, fetch(urllib.request.Request(f"{url}/live/", headers=headers)) as stream:
        assert script.read()
        return json.loads(stream.readline())["page"]


def logged(deck):
    return (deck.home / "logs" / "web.log").read_text()


@pytest.fixture
async def site(deck):
    """Anything that the web process logs fails the test."""
    status = await deck.call(StartWeb(settings=WebSettings(port=0, url="https://deck.test")))
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(force_close=True), read_bufsize=2**20) as session:
        yield Site(deck, session, status.settings.port)
    assert logged(deck) == ""
