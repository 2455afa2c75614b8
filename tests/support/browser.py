"""The system's Chromium, which reaches a web process on loopback as https://deck.test and reaches no other name."""

import base64
import hashlib
import os
import shutil
from contextlib import asynccontextmanager

import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from playwright.async_api import async_playwright, expect

from quarterdeck.api.methods.web import PairDevice, StartWeb
from quarterdeck.domain.web import WebSettings
from tests.support.web import logged

NAME = "deck.test"
_PATIENCE_MS = 30_000
PHONE = {"viewport": {"width": 390, "height": 780}, "is_mobile": True, "has_touch": True}
DESKTOP = {"viewport": {"width": 1360, "height": 800}}


def chromium_path():
    path = shutil.which("chromium") or shutil.which("google-chrome")
    if path is None and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    return path


class Browsers:
    """Makes devices, each with storage of its own."""

    def __init__(self, deck, browser, url, certificate):
        self.deck = deck
        self.browser = browser
        self.url = url
        self.certificate = certificate
        self.faults = []

    async def stranger(self, size=PHONE, **options):
        context = await self.browser.new_context(base_url=self.url, **size, **options)
        context.set_default_timeout(_PATIENCE_MS)
        context.on("weberror", lambda error: self.faults.append(error.error))
        context.on("console", lambda said: "Content Security Policy" in said.text and self.faults.append(said.text))
        context.on("dialog", lambda dialog: dialog.accept())
        return await context.new_page()

    async def paired(self, size=PHONE, **options):
        page = await self.stranger(size, **options)
        await page.goto((await self.deck.call(PairDevice())).url)
        await page.locator("#pair button").click()
        await expect(page.locator("#page.inbox")).to_be_visible()
        return page


@asynccontextmanager
async def open_browsers(deck):
    executable = chromium_path()
    issued = trustme.CA().issue_cert(NAME, "other.test")
    certificate = deck.folder / "deck.pem"
    issued.private_key_and_cert_chain_pem.write_to_path(certificate)
    settings = WebSettings(port=0, certificate=str(certificate))
    settings.port = (await deck.call(StartWeb(settings=settings))).settings.port
    settings.url = f"https://{NAME}:{settings.port}"
    await deck.call(StartWeb(settings=settings))

    public = x509.load_pem_x509_certificate(issued.cert_chain_pems[0].bytes()).public_key()
    pin = hashlib.sha256(public.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).digest()
    arguments = [
        f"--ignore-certificate-errors-spki-list={base64.b64encode(pin).decode()}",  # trusts this one key
        f"--host-resolver-rules=MAP {NAME} 127.0.0.1, MAP other.test 127.0.0.1, MAP * ~NOTFOUND",
        "--no-proxy-server",
    ]
    expect.set_options(timeout=_PATIENCE_MS)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=executable, args=arguments)
        try:
            yield Browsers(deck, browser, settings.url, issued)
        finally:
            await browser.close()


@pytest.fixture
async def browsers(deck):
    """An error in a script, a breach of the content security policy or a line in the log fails the test."""
    async with open_browsers(deck) as made:
        yield made
    assert (made.faults, logged(deck)) == ([], "")
