import asyncio
import os
import signal

import pytest

from quarterdeck.api.client import Client
from quarterdeck.api.methods.conversations import ListConversations, NewConversation, Rename, Send
from quarterdeck.api.methods.engine import StopEngine
from quarterdeck.api.methods.projects import ListProjects
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import EntryChanged
from quarterdeck.ui.link import EngineLink
from tests.support.window import click, main_window, until, words


class Cable:
    """Connections that a test can cut, and keep cut."""

    def __init__(self, home):
        self.home, self.plugged = home, asyncio.Event()
        self.plugged.set()

    async def connect(self):
        await self.plugged.wait()
        self.client = await Client.connect(self.home, start=False)
        return self.client

    def cut(self):
        self.plugged.clear()
        self.client._writer.transport.abort()


@pytest.fixture
async def remote(shop, home):
    cable = Cable(home)
    link = EngineLink(cable.connect, "attic")
    shop.workspace.add_link(link)
    link.start()
    await link.until_online()
    return link, cable


async def test_after_a_cut_the_mirror_catches_up_and_watches_go_on(shop, remote):
    link, cable = remote
    chat = await shop.link.call(NewConversation(project="shop", agent="scripted"))
    signals = []
    link.signalled.connect(signals.append)
    await link.watch(f"conversation/{chat.id}")
    shop.workspace.open_project(link, shop.project.id)
    cable.cut()
    await until(lambda: "Offline" in words(shop.window))
    assert "attic · offline" in [row.title for row in shop.window.sidebar.rows.rows]
    with pytest.raises(KnownError, match="nothing was sent"):
        await link.call(ListProjects())

    await shop.link.call(Rename(conversation=chat.id, title="While cut"))
    cable.plugged.set()
    await until(lambda: [card.title for card in shop.lane("Done")] == ["While cut"] and link.online)
    assert not shop.window.strip.isVisible()
    await shop.link.call(Send(conversation=chat.id, text="hello"))
    await until(lambda: any(isinstance(each, EntryChanged) for each in signals))


async def test_a_command_whose_answer_was_lost_happens_once(shop, remote):
    link, cable = remote
    cable.client._writer.transport.pause_reading()
    calling = asyncio.ensure_future(link.call(NewConversation(project="shop", agent="scripted")))
    await until(lambda: shop.link.conversations)
    cable.cut()
    cable.plugged.set()
    assert [each.id for each in await shop.link.call(ListConversations())] == [(await calling).id]
    assert len(await shop.link.call(ListConversations())) == 1


async def test_nothing_is_shown_as_working_while_offline(shop, remote):
    link, cable = remote
    shop.agent.script([{"steps": [{"hang": True}]}])
    await shop.chat("go", wait=False)
    shop.workspace.open_project(link, shop.project.id)
    await until(lambda: [card.mark for card in shop.lane("In progress")] == ["working"])
    cable.cut()
    await until(lambda: [card.detail for card in shop.lane("In progress")] == ["Unknown while offline"])


async def test_a_removed_machine_takes_its_pages_with_it(shop, remote):
    link, _ = remote
    shop.workspace.open_project(link, shop.project.id)
    shop.workspace.remove_link(link)
    await link.close()
    assert shop.workspace.location.link is shop.link
    assert [row.title for row in shop.window.sidebar.rows.rows] == ["shop", "Add a project"]


async def test_a_crashed_engine_is_started_again_and_a_stopped_one_is_not(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)
    home = tmp_path / "home"

    async def engine_pid():
        async with await Client.connect(home, start=False) as client:
            return client.welcome.pid

    async with main_window(home) as window:
        link, connections = window.workspace.local, []
        link.synced.connect(lambda: connections.append(True))
        try:
            os.kill(crashed := await engine_pid(), signal.SIGKILL)
            await until(lambda: connections)
            assert await engine_pid() != crashed
        finally:
            await link.call(StopEngine())
        await until(lambda: "was stopped" in words(window))
        assert link.problem.code == "ENGINE_STOPPED"
        await click(window, "Reconnect")
        await until(lambda: len(connections) == 2)
        await link.call(StopEngine())
