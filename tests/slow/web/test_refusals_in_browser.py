"""What a browser itself does for, and against, another site."""

import ssl

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from playwright.async_api import expect

from quarterdeck.api.methods.web import GetWebStatus, PairDevice, RevokeDevice
from quarterdeck.domain.web import conversation_path
from quarterdeck.web import gate
from tests.support.browser import NAME
from tests.support.engine import until

pytestmark = pytest.mark.timeout(600)

MARKUP = '<img src=x onerror="document.title=1"> [link](javascript:document.title=1) ![](https://other.test/a.png)'
_FETCH = """([url, options]) => fetch(url, options).then((answer) => answer.status, () => "blocked")"""


async def test_pairing_revoking_and_every_refusal(deck, browsers):
    deck.agent.script([{"steps": [{"say": MARKUP}]}])
    await deck.add_project()
    chat = await deck.chat()
    await deck.send(chat, MARKUP)

    page = await browsers.stranger()
    await page.goto(conversation_path(chat))
    await page.get_by_label("Pairing code").fill("AAAA-AAAA")
    await page.locator("#pair button").tap()
    await expect(page.get_by_role("alert")).to_contain_text("That code is wrong")
    code = (await deck.call(PairDevice())).code
    await page.get_by_label("Pairing code").fill(code.lower())
    await page.locator("#pair button").tap()
    await expect(page.locator(".agent-entry")).to_contain_text("<img src=x")
    assert await page.locator("#entries img, #entries [href^=javascript]").count() == 0

    second = await browsers.stranger()
    await second.goto(f"/pair#{code}")
    await second.locator("#pair button").tap()
    await expect(second.get_by_role("alert")).to_contain_text("used")
    assert (await second.goto(browsers.url.replace(NAME, "other.test"))).status == 421

    # A worker's Try it page: the same name and certificate, on another port.
    received = []

    async def try_it(request):
        received.append(dict(request.headers))
        return web.Response(text=f'<iframe src="{browsers.url}"></iframe>', content_type="text/html")

    app = web.Application()
    app.router.add_get("/", try_it)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    browsers.certificate.configure_cert(tls)
    server = TestServer(app)
    await server.start_server(ssl=tls)
    token = await page.evaluate("localStorage.token")
    neighbour = await page.context.new_page()
    try:
        await neighbour.goto(f"https://{NAME}:{server.port}/")
        assert received and token not in str(received) and "Cookie" not in received[0]
        assert await neighbour.evaluate("[localStorage.length, document.cookie]") == [0, ""]
        assert await neighbour.frame_locator("iframe").locator("#app").count() == 0
        for options in ({"credentials": "include"}, {"headers": {"Authorization": f"Bearer {token}"}}):
            assert await neighbour.evaluate(_FETCH, [f"{browsers.url}/live/", options]) == "blocked"
    finally:
        await neighbour.close()
        await server.close()

    await page.evaluate("document.body.insertAdjacentHTML('beforeend', '<img src=/x onerror=\"window.ran=1\">')")
    await until(lambda: browsers.faults)
    assert await page.evaluate("window.ran") is None
    browsers.faults.clear()

    pairing = {"method": "POST", "headers": {"Content-Type": "application/json"}, "body": " " * 2000}
    statuses = [await page.evaluate(_FETCH, ["/do/pair", pairing]) for _ in range(gate.STRANGER_REQUESTS_A_MINUTE + 1)]
    assert (statuses[0], statuses[-1]) == (413, 429)

    await deck.call(RevokeDevice(device=(await deck.call(GetWebStatus())).devices[0].id))
    await expect(page.get_by_text("Pair this device")).to_be_visible()
    await expect(page.locator("#entries")).to_have_count(0)
