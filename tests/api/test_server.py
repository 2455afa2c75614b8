import asyncio
import json
import logging
import stat
from contextlib import asynccontextmanager, suppress
from typing import get_type_hints

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarterdeck.api import address, wire
from quarterdeck.api.catalogue import methods
from quarterdeck.api.client import Client
from quarterdeck.api.methods.agents import AddAgent, ListAgents
from quarterdeck.api.methods.conversations import ListConversations, NewConversation, SaveDraft, WaitForTurn
from quarterdeck.api.methods.coordinators import Say
from quarterdeck.api.methods.engine import CancelRequest, FollowEvents, ListEvents, RetireEngine, Unwatch, Watch
from quarterdeck.api.methods.projects import ListProjects
from quarterdeck.api.methods.requests import Answer
from quarterdeck.domain.events import EntryGrew, Event, ListChanged
from quarterdeck.domain.limits import JSON_DEPTH, MB
from quarterdeck.engine.core.faults import known
from quarterdeck.server.api_server import ApiServer
from quarterdeck.server.client_requests import OWN_METHODS
from quarterdeck.server.registry import routes
from tests.support.engine import refused, until
from tests.support.examples import examples
from tests.support.scripted_agent import ScriptedAgent


class Raw:
    """A client that says exactly what it is told to, and reads only when asked."""

    def __init__(self, reader, writer):
        self.reader, self.writer = reader, writer

    async def read(self):
        return json.loads(await self.reader.readline())

    async def send(self, line):
        self.writer.write(line + b"\n")
        return await self.read()

    async def call(self, method, **params):
        return await self.send(wire.request_line(1, method, params))


@asynccontextmanager
async def raw(home, *, greet=True):
    client = Raw(*await asyncio.open_connection(sock=address.dial(home), limit=MB))
    try:
        if greet:
            await client.call("hello", api=1, account="raw")
        yield client
    finally:
        client.writer.close()


def code(response):
    return response["error"]["data"]["code"]


async def announce(deck, count, name="x"):
    await deck.engine.store.write(lambda tx: [tx.emit(ListChanged(name=name)) for _ in range(count)])


async def test_the_handshake_announces_capabilities_on_a_socket_of_the_owners_alone(deck):
    assert deck.client.announces("coordinatorSessions")
    assert not deck.client.announces("telepathy")
    assert stat.S_IMODE(deck.home.stat().st_mode) == 0o700
    assert stat.S_IMODE((deck.home / address.SOCKET).stat().st_mode) == 0o600


def test_every_method_has_one_handler_that_takes_it():
    declared = {method.method for area in methods().values() for method in area}
    assert declared == routes().keys() | OWN_METHODS.keys()
    for route in routes().values():
        assert get_type_hints(route.handler)["call"] is route.method


async def test_a_repeated_command_runs_once_at_the_same_moment_later_and_after_a_restart(deck):
    await deck.add_project()
    command = NewConversation(project="shop", agent="scripted", request_id="once")
    other = await deck.connect()
    made = [*await asyncio.gather(deck.call(command), other.call(command)), await deck.call(command)]
    await deck.restart()
    made.append(await deck.call(command))
    assert {each.id for each in made} == {each.id for each in await deck.call(ListConversations())} == {made[0].id}


async def test_a_failed_command_may_be_repeated_under_its_id(deck):
    command = NewConversation(project="shop", agent="scripted", request_id="again")
    with refused("PROJECT_NOT_FOUND"):
        await deck.call(command)
    await deck.add_project()
    assert (await deck.call(command)).agent == "scripted"


async def slow_command(deck, client):
    agent = ScriptedAgent(deck.folder / "slow", before={"initialize": [{"gate": "go"}]})
    call = asyncio.create_task(client.call(AddAgent(name="slow", command=agent.command(), request_id="slow")))
    await until(lambda: agent.results("gate"))
    return agent, call


async def test_a_command_goes_on_when_its_client_leaves_and_holds_up_no_other(deck):
    leaver = await deck.connect()
    agent, call = await slow_command(deck, leaver)
    assert await leaver.call(ListProjects()) == []
    await leaver.close()
    with refused("DISCONNECTED"):
        await call
    agent.open_gate("go")

    async def is_ready():
        return any(each.name == "slow" and each.status == "ready" for each in await deck.call(ListAgents()))

    await until(is_ready)


async def test_a_long_command_can_be_cancelled(deck):
    _, call = await slow_command(deck, deck.client)
    await deck.call(CancelRequest(request="slow"))
    with refused("CANCELLED"):
        await call


async def test_a_query_ends_when_it_is_abandoned_or_its_client_leaves(deck, monkeypatch):
    monkeypatch.setattr("quarterdeck.server.client_requests.REQUESTS_AT_ONCE", 5)
    deck.agent.script([{"steps": [{"hang": True}]}])
    await deck.add_project()
    sent = await deck.send(await deck.chat(), "hang", wait=False)
    client = await deck.connect()

    def waiting():
        return sum(task.get_name() == WaitForTurn.method for task in asyncio.all_tasks())

    calls = [asyncio.create_task(client.call(WaitForTurn(message=sent.message))) for _ in range(5)]
    await until(lambda: waiting() == 5)
    with refused("TOO_MANY_REQUESTS"):
        await client.call(ListProjects())
    calls[0].cancel()
    await until(lambda: waiting() == 4)
    await client.close()
    await until(lambda: waiting() == 0)
    await asyncio.gather(*calls, return_exceptions=True)


async def test_following_has_no_gap_and_no_double_while_events_keep_coming(deck):
    class FromALaterRelease(Event):
        type = "novelty"

    await announce(deck, 700)
    seen = []
    deck.client.on_event = lambda seq, event: seen.append(seq)

    async def keep_announcing():
        for _ in range(40):
            await announce(deck, 3)

    await asyncio.gather(deck.call(FollowEvents(after=5)), keep_announcing())
    await deck.engine.store.write(lambda tx: tx.emit(FromALaterRelease()))
    log = await deck.call(ListEvents(after=5, limit=10_000))
    await until(lambda: deck.client.seq >= log[-1].seq)
    assert seen == [each.seq for each in log if each.type != "novelty"]
    assert len(seen) >= 815


async def test_a_follower_that_stops_reading_holds_up_nobody_and_misses_nothing(deck):
    start = (await deck.engine.snapshot())[0]
    async with raw(deck.home) as sleeper:
        await sleeper.call("events.follow", after=start)
        await deck.call(FollowEvents(after=start))
        await announce(deck, 600, "x" * 20_000)
        await until(lambda: deck.client.seq >= start + 600)
        assert [(await sleeper.read())["params"]["seq"] - start for _ in range(600)] == list(range(1, 601))


async def test_signals_go_only_to_watchers_and_one_that_stops_reading_is_dropped(deck):
    heard = []
    deck.client.on_signal = lambda signal: heard.append(signal.position)

    async def grow(conversation, position, text=""):
        deck.engine.store.bus.signal(EntryGrew(conversation=conversation, position=position, offset=0, text=text))
        await deck.call(ListProjects())

    await deck.call(Watch(topic="conversation/a"))
    async with raw(deck.home) as sleeper:
        await sleeper.call("watch", topic="conversation/b")
        for position in range(50):
            await grow("b", position, "x" * (MB // 2))
        await until(lambda: not deck.engine.store.bus.is_watched("conversation/b"))
    await grow("a", 1)
    await deck.call(Unwatch(topic="conversation/a"))
    await grow("a", 2)
    assert heard == [1]


async def test_bad_requests_are_refused_by_name_and_the_connection_goes_on(deck):
    def nested(depth):
        return b'{"id":7,"method":"project.list","params":{"a":' + b"[" * depth + b"]" * depth + b"}}"

    async with raw(deck.home, greet=False) as client:
        assert code(await client.call("project.list")) == "HELLO_FIRST"
        await client.call("hello", api=1, account="raw")
        assert (await client.send(b"{oops"))["error"]["code"] == -32700
        for line in (b"42", b"[]", b'{"id":1}', b'{"id":1,"method":"hello","params":[]}', b'{"id":[],"method":"x"}'):
            assert code(await client.send(line)) == "NOT_A_REQUEST"
        assert code(await client.send(b'{"id":1,"method":"\xff"}')) == "NOT_JSON"
        assert code(await client.call("levitate")) == "METHOD_UNKNOWN"
        invalid = await client.call("agent.add", name="a", command=["a"], env={"KEY": ["sk-very-secret"]})
        assert "`env.KEY`" in invalid["error"]["message"]
        assert "sk-very-secret" not in json.dumps(invalid)
        assert (await client.send(nested(JSON_DEPTH - 3)))["result"] == []
        for line, expected in ((nested(JSON_DEPTH), "TOO_DEEP"), (nested(21 * MB), "MESSAGE_TOO_LARGE")):
            response = await client.send(line)
            assert (response["id"], code(response)) == (7, expected)
        assert (await client.call("project.list"))["result"] == []


async def test_the_client_refuses_an_oversized_request_and_mends_text_that_is_not_unicode(deck):
    with refused("MESSAGE_TOO_LARGE"):
        await deck.call(SaveDraft(place="x", text="x" * wire.REQUEST_BYTES))
    with refused("PROJECT_NOT_FOUND") as caught:
        await deck.call(ListConversations(project="caf\udce9"))
    assert "caf?" in str(caught.value)


def test_an_unexpected_failure_is_logged_and_reported_without_the_input_that_it_quotes(caplog):
    error = known(ValueError("no good\n[parameters: ('sk-secret',)]"), "task.start")
    assert (error.key, error.params) == ("common.INTERNAL", {"cause": "ValueError: no good"})
    assert [(record.levelno, record.exc_info[0]) for record in caplog.records] == [(logging.ERROR, ValueError)]


async def test_an_assistant_may_talk_but_not_answer_and_an_agent_may_only_read(deck):
    await deck.add_project()
    assistant, agent = await deck.connect(origin="assistant"), await deck.connect(origin="agent")
    say = Say(project="shop", text="hello", agent="scripted")
    await assistant.call(WaitForTurn(message=(await assistant.call(say)).message))
    with refused("REFUSED_TO_ASSISTANT"):
        await assistant.call(Answer(request="any", option="allow"))
    with refused("REFUSED_TO_AGENT"):
        await agent.call(say)
    assert not await agent.call(RetireEngine())
    assert len(await agent.call(ListProjects())) == 1


async def test_an_engine_in_a_turn_does_not_give_way_to_a_later_release(deck):
    deck.agent.script([{"steps": [{"gate": "go"}]}])
    await deck.add_project()
    await deck.send(await deck.chat(), "work", wait=False)
    await until(lambda: deck.agent.results("gate"))
    assert not await deck.call(RetireEngine())
    deck.agent.open_gate("go")
    await until(lambda: deck.call(RetireEngine()))


@pytest.mark.parametrize("socket_file", [True, False], ids=["socket", "loopback port, as on Windows"])
async def test_a_long_data_folder_with_a_chinese_name_is_served(deck, socket_file):
    home = deck.folder / ("很长的 名字" * 12)
    server = await ApiServer.start(deck.engine, home, socket_file=socket_file)
    try:
        async with await Client.connect(home, start=False) as client:
            assert await client.call(ListProjects()) == []
        if not socket_file:
            port, secret = (home / address.PORT_FILE).read_text().split()
            reader, writer = await asyncio.open_connection("127.0.0.1", int(port))
            writer.write(b"0" * len(secret) + b"\n" + wire.request_line(1, "hello", {"api": 1, "account": "x"}))
            with suppress(ConnectionError):
                assert await reader.read() == b""
            writer.close()
    finally:
        await server.close()
    with refused("NOT_RUNNING"):
        await Client.connect(home, start=False)


@examples(80)
@given(st.lists(st.text(alphabet="ab \n中", max_size=9).map(str.encode), max_size=12))
def test_lines_are_the_same_however_the_stream_is_cut(chunks):
    splitter = wire.LineSplitter(limit=8)
    found = [line for chunk in [*chunks, b"\n"] for line in splitter.feed(chunk)]
    lines = [line for line in b"".join(chunks).split(b"\n") if line.strip() or len(line) > 8]
    assert [None if isinstance(line, wire.Oversized) else line for line in found] == [
        line if len(line) <= 8 else None for line in lines
    ]
