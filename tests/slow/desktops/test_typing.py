"""The real program, typed at with real key presses: on Wayland, and in Pinyin through fcitx5 and ibus."""

import asyncio

import pytest

from quarterdeck.api.methods.conversations import GetDraft
from quarterdeck.system.platforms import own_command
from tests.support.engine import until
from tests.support.repositories import write_files

SIDEBAR_PIXEL = bytes.fromhex("F4F6F6")  # the light sidebar, in the X server's blue-green-red order
FCITX_PROFILE = """[Groups/0]
Name=Default
Default Layout=us
DefaultIM=pinyin
[Groups/0/Items/0]
Name=keyboard-us
[Groups/0/Items/1]
Name=pinyin
[GroupOrder]
0=Default
"""


class Typist:
    """Types into the message box of a conversation. The saved draft shows what arrived."""

    def __init__(self, deck, desktop):
        self.deck = deck
        self.desktop = desktop

    async def run(self, *command):
        return await asyncio.to_thread(self.desktop.output, *command)

    async def open_window(self, **variables):
        await self.deck.add_project()
        self.conversation = await self.deck.say("hello")
        variables |= {"QUARTERDECK_HOME": str(self.deck.home), "QUARTERDECK_ACCOUNT": "tester"}
        window = self.desktop.start(*own_command("open", "shop"), **variables)
        await until(lambda: window.poll() is not None or self.desktop.pixels().count(SIDEBAR_PIXEL) > 50_000)
        assert window.poll() is None

        async def takes_keys():
            await self.press("ctrl+2", "ctrl+a", "1")
            await asyncio.sleep(1)  # a draft is saved only when the typing pauses
            return await self.draft()

        await until(takes_keys)
        await self.press("ctrl+a", "BackSpace")
        await self.until_draft("")

    async def press(self, *keys):
        await self.run("xdotool", "key", "--delay", "200", *keys)

    async def draft(self):
        return await self.deck.call(GetDraft(place=self.conversation))

    async def until_draft(self, text):
        async def look():
            return await self.draft() == text

        try:
            await until(look)
        except TimeoutError:
            assert await self.draft() == text

    async def until_output(self, text, *command):
        async def look():
            return text in await self.run(*command)

        await until(look)

    async def send(self):
        """Returns all that the person has said."""
        await self.press("Return")
        await until(lambda: len(self.deck.agent.prompts()) > 1)
        return [entry.text for entry in await self.deck.entries(self.conversation, "user")]


@pytest.fixture
def typist(deck, desktop):
    yield Typist(deck, desktop)
    assert not (deck.home / "logs" / "window.log").exists(), (deck.home / "logs" / "window.log").read_text()


async def types_pinyin(typist):
    await typist.press(*"nihao", "space")
    await typist.until_draft("你好")
    await typist.press(*"git", "Return")  # while composing, Enter takes the letters as they are and sends nothing
    await typist.until_draft("你好git")
    await typist.press(*"bu", "Escape", *"shijie", "space")
    await typist.until_draft("你好git世界")
    assert await typist.send() == ["hello", "你好git世界"]


async def test_on_wayland_the_window_draws_and_takes_keys(typist, desktop):
    # Weston runs inside the X server, which gives it a keyboard. The window itself is given no X server.
    size = ["--width=1400", "--height=900"]
    desktop.start("weston", "--backend=x11-backend.so", "--use-pixman", "--socket=wayland", "--idle-time=0", *size)
    await until((desktop.runtime / "wayland").exists)
    await typist.open_window(WAYLAND_DISPLAY="wayland", DISPLAY="")
    await typist.press(*"ship")
    await typist.until_draft("ship")
    assert await typist.send() == ["hello", "ship"]


async def test_pinyin_through_fcitx5(typist, desktop):
    write_files(desktop.folder / ".config/fcitx5", {"profile": FCITX_PROFILE, "conf/pinyin.conf": "FirstRun=False\n"})
    desktop.start("openbox")
    desktop.start("fcitx5", "--disable=cloudpinyin,wayland,waylandim")
    bus = ["dbus-send", "--print-reply", "--dest=org.freedesktop.DBus", "/", "org.freedesktop.DBus.ListNames"]
    await typist.until_output("org.freedesktop.portal.IBus", *bus)
    await typist.open_window(QT_IM_MODULE="fcitx", XMODIFIERS="@im=fcitx")
    await typist.run("fcitx5-remote", "-o")
    await typist.until_output("pinyin", "fcitx5-remote", "-n")
    await types_pinyin(typist)


async def test_pinyin_through_ibus(typist, desktop):
    desktop.env["GSETTINGS_BACKEND"] = "memory"
    desktop.start("openbox")
    desktop.start("ibus-daemon", "--panel=disable", "--emoji-extension=disable")
    await typist.until_output("libpinyin", "ibus", "list-engine")
    await typist.open_window(QT_IM_MODULE="ibus")
    await typist.until_output("libpinyin", "sh", "-c", "ibus engine libpinyin; ibus engine")
    await types_pinyin(typist)
