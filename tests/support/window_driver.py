"""The real window on a running engine, as fixtures."""

import os

import pytest

from quarterdeck.api.methods.agents import AddAgent
from quarterdeck.api.methods.conversations import NewConversation, Send, WaitForTurn
from quarterdeck.api.methods.projects import AddProject
from quarterdeck.api.methods.tasks import StartTask
from quarterdeck.domain.tasks import TaskSpec
from tests.support.engine import engine_in_thread
from tests.support.repositories import make_repository
from tests.support.scripted_agent import ScriptedAgent
from tests.support.window import main_window, until


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A data folder whose engine is running, and finds none of this machine's own agents."""
    monkeypatch.setenv("PATH", os.defpath)
    monkeypatch.setenv("HOME", str(tmp_path))
    with engine_in_thread(tmp_path / "home"):
        yield tmp_path / "home"


class WindowDriver:
    """The main window, with short ways to give it agents, projects, chats and tasks."""

    def __init__(self, window, folder):
        self.window, self.folder = window, folder
        self.workspace, self.link = window.workspace, window.workspace.local
        self.agent = ScriptedAgent(folder / "agent")

    @property
    def bench(self):
        return self.window.workbench

    async def add_agent(self, name="scripted", agent=None):
        await self.link.call(AddAgent(name=name, command=(agent or self.agent).command()))
        await until(lambda: name in self.link.agents and self.link.agents[name].status != "probing")

    async def add_project(self, name="shop", files=None):
        project = await self.link.call(AddProject(source=str(make_repository(self.folder / name, files))))
        await until(lambda: project.id in self.link.projects and self.workspace.location.page != "home")
        return project

    async def chat(self, text, project="shop", *, wait=True):
        conversation = await self.link.call(NewConversation(project=project, agent="scripted"))
        sent = await self.link.call(Send(conversation=conversation.id, text=text))
        if wait:
            await self.link.call(WaitForTurn(message=sent.message))
        return await until(lambda: self.link.conversations.get(conversation.id))

    async def task(self, title, project="shop"):
        return await self.link.call(
            StartTask(project=project, spec=TaskSpec(title=title, brief=title, agent="scripted"))
        )

    def lane(self, name):
        """The cards that the board shows under this heading."""
        cards, heading = [], None
        for row in self.bench.board.cards.rows:
            if row.heading:
                heading = row.title
            elif heading == name:
                cards.append(row)
        return cards


@pytest.fixture
async def driver(home, tmp_path):
    async with main_window(home) as window:
        yield WindowDriver(window, tmp_path)


@pytest.fixture
async def shop(driver):
    """The window on the project "shop", with the agent "scripted"."""
    await driver.add_agent()
    driver.project = await driver.add_project()
    return driver
