"""The real engine, its API and a client, inside the test's process.

    async def test_something(deck):
        project = await deck.add_project()                       # a real repository; its name is "shop"
        deck.agent.script([...])                                 # the agent "scripted"
        await deck.say("delegate")                               # waits for that turn
        await deck.settle()                                      # until nothing can go on without the person

Window tests, whose loop is Qt's, use `engine_in_thread`.
"""

import asyncio
import inspect
import logging
import threading
from contextlib import AsyncExitStack, contextmanager

import pytest

from quarterdeck.api.client import Client
from quarterdeck.api.methods.agents import AddAgent
from quarterdeck.api.methods.conversations import GetConversation, NewConversation, ReadEntries, Send, WaitForTurn
from quarterdeck.api.methods.coordinators import Say
from quarterdeck.api.methods.projects import AddProject, GetProject, SetProject, WaitForProject
from quarterdeck.domain.errors import KnownError
from quarterdeck.engine.core.timings import Timings
from quarterdeck.engine.engine import Engine
from quarterdeck.server.api_server import ApiServer
from quarterdeck.server.tools_endpoint import McpEndpoint
from tests.support.repositories import make_repository
from tests.support.scripted_agent import ScriptedAgent

PATIENCE = 90
QUICK = Timings(flush=0.01, stop_grace=2, gather_turns=0, gather_checks=0)


async def until(look):
    """Returns the first true value of `look`, which may be a coroutine function."""
    async with asyncio.timeout(PATIENCE):
        while True:
            found = look()
            if found := await found if inspect.isawaitable(found) else found:
                return found
            await asyncio.sleep(0.03)


@contextmanager
def refused(code):
    with pytest.raises(KnownError) as caught:
        yield caught
    assert caught.value.code == code, str(caught.value)


async def serve(stack, home, timings=QUICK):
    home.mkdir(parents=True, exist_ok=True)
    tools = McpEndpoint()
    stack.push_async_callback(tools.close)
    engine = await Engine.open(home, tools, timings)
    stack.push_async_callback(engine.close)
    tools.attach(engine)
    stack.push_async_callback((await ApiServer.start(engine, home)).close)
    return engine


@contextmanager
def engine_in_thread(home, timings=QUICK):
    """Serves `home` from a loop of its own. Yields `run(lambda engine: coroutine)`, which returns its result."""
    loop, stack = asyncio.SelectorEventLoop(), AsyncExitStack()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()

    def run(work):
        return asyncio.run_coroutine_threadsafe(work, loop).result(PATIENCE)

    try:
        engine = run(serve(stack, home, timings))
        yield lambda work: run(work(engine))
    finally:
        run(stack.aclose())
        run(loop.shutdown_asyncgens())
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


class Deck:
    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.repository = folder / "shop"
        self.agent = ScriptedAgent(folder / "agent")
        self.timings = QUICK
        self._stack = AsyncExitStack()

    async def start(self):
        self.engine = await serve(self._stack, self.home, self.timings)
        self.client = await self.connect()

    async def connect(self, account="tester", **options):
        return await self._stack.enter_async_context(
            await Client.connect(self.home, account=account, start=False, **options)
        )

    async def stop(self):
        """Leaves running turns as a crash would."""
        await self._stack.aclose()

    async def restart(self, timings=None):
        await self.stop()
        self.timings = timings or self.timings
        await self.start()

    async def call(self, call):
        return await self.client.call(call)

    async def add_agent(self, name, rules=(), **settings):
        agent = ScriptedAgent(self.folder / f"agent-{name}", rules, **settings)
        await self.call(AddAgent(name=name, command=agent.command()))
        return agent

    async def add_project(self, files=None, **rules):
        """Also adds `self.agent`, so configure that first."""
        make_repository(self.repository, files or {"README.md": "# Shop\n"})
        await self.call(AddAgent(name="scripted", command=self.agent.command()))
        await self.call(AddProject(source=str(self.repository)))
        await self.set(**rules)
        return await self.project()

    async def set(self, **rules):
        for key, value in rules.items():
            await self.call(SetProject(project="shop", key=key, value=value))

    async def project(self):
        return await self.call(GetProject(project="shop"))

    async def say(self, text, *, wait=True, **options):
        """Returns the coordinator's id."""
        if "agent" not in options and (await self.project()).coordinator is None:
            options["agent"] = "scripted"
        sent = await self.call(Say(project="shop", text=text, **options))
        if wait:
            await self.call(WaitForTurn(message=sent.message))
        return sent.conversation

    async def chat(self, agent="scripted", **options):
        return (await self.call(NewConversation(project="shop", agent=agent, **options))).id

    async def send(self, conversation, text, *, wait=True, **options):
        sent = await self.call(Send(conversation=conversation, text=text, **options))
        return (await self.call(WaitForTurn(message=sent.message))).answer if wait else sent

    async def settle(self):
        """Returns the board."""
        return await self.call(WaitForProject(project="shop", timeout=PATIENCE))

    async def conversation(self, conversation):
        return await self.call(GetConversation(conversation=conversation))

    async def until_conversation(self, conversation, holds):
        async def look():
            view = await self.conversation(conversation)
            return view if holds(view) else None

        return await until(look)

    async def entries(self, conversation, role=None):
        page = await self.call(ReadEntries(conversation=conversation, start=0, limit=10_000))
        return [entry for entry in page.entries if role in (None, entry.role)]


@pytest.fixture
async def deck(tmp_path, caplog):
    """Anything that the engine logs as an error fails the test."""
    deck = Deck(tmp_path)
    try:
        await deck.start()
        yield deck
    finally:
        await deck.stop()
    records = [*caplog.get_records("call"), *caplog.records]
    assert not [caplog.handler.format(record) for record in records if record.levelno >= logging.ERROR]
