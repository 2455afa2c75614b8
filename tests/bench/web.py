"""The web client, in Chromium at the size of a phone."""

import time
from functools import partial

import psutil
from playwright.sync_api import sync_playwright

from tests.bench.figures import Figure, in_turns
from tests.bench.footprint import REST_SECONDS
from tests.bench.rig import cpu_ms, pss_mb, until_quiet
from tests.bench.sizes import with_history
from tests.support.browser import PHONE, chromium_path

# From the tap to the frame after the transcript is drawn.
_OPEN = """async ([path, last]) => {
    const live = await import("/live.js");
    const shown = (selector) => new Promise((resolve) => {
        document.addEventListener("drawn", () => document.querySelector(selector) && resolve());
    });
    live.go("/settings");
    await shown("#page.settings");
    const began = performance.now();
    live.go(path);
    await shown(`#entry-${last}`);
    await new Promise(requestAnimationFrame);
    return performance.now() - began;
}"""


def measure_web(rig):
    site = with_history(rig, 0, 100, 100_000)
    status = site.call("web.start", settings={"port": 0})
    chats = {each["title"]: f"/c/{each['id']}" for each in site.call("conversation.list")}
    playwright = rig.stack.enter_context(sync_playwright())
    browser = playwright.chromium.launch(executable_path=chromium_path(), args=["--no-proxy-server"])
    rig.stack.callback(browser.close)
    page = browser.new_context(service_workers="block", **PHONE).new_page()
    page.goto(site.call("web.pair")["url"])
    page.click("#pair button")
    page.wait_for_selector("#page")

    received = []
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    network.on("Network.dataReceived", lambda event: received.append(event["dataLength"]))
    for what, path, ready in (("the inbox", "/", "#page"), ("a long chat", chats["100000 entries"], ".entry")):
        network.send("Network.clearBrowserCache")
        received.clear()
        page.goto(status["url"] + path)
        page.wait_for_selector(ready)
        page.wait_for_timeout(1000)  # the icons come after the page
        yield Figure(
            f"Web: first screen of {what}, nothing cached, uncompressed", "KB", [sum(received) / 1000], under=150
        )

    def opening(size):
        return page.evaluate(_OPEN, [chats[f"{size} entries"], size - 1])

    large, small = in_turns(rig.rounds(15), partial(opening, 100_000), partial(opening, 100))
    yield Figure("Web: opening 100,000 entries", "ms", large, "100 entries", small, at_most=1.5)
    yield Figure("Web: memory of its process", "MB", [pss_mb(status["pid"])], under=80)
    yield Figure("… counting shared pages in full", "MB", [psutil.Process(status["pid"]).memory_info().rss / 1e6])

    until_quiet(status["pid"])
    page.wait_for_timeout(3000)  # takes in the reports of what the last page loaded
    received.clear()
    before = cpu_ms(status["pid"])
    began = time.monotonic()
    page.wait_for_timeout(REST_SECONDS * 1000)
    share = (cpu_ms(status["pid"]) - before) / (time.monotonic() - began) / 10
    yield Figure("Web: at rest with a page open", "% of a core", [share], under=0.2)
    yield Figure("… and sent to that page", "bytes", [sum(received)], under=1)
