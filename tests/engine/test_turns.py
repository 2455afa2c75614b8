import asyncio
import sqlite3
from contextlib import closing

import psutil
import pytest

from quarterdeck.api.methods.conversations import (
    MarkSeen,
    ReadBody,
    Resume,
    ResumeInterrupted,
    Send,
    Stop,
    Unqueue,
    WaitForTurn,
)
from quarterdeck.api.methods.requests import Answer, Inbox
from quarterdeck.domain import limits
from quarterdeck.engine.core.timings import Timings
from tests.support.engine import refused, until


def running(pid):
    return psutil.pid_exists(pid) and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE


@pytest.fixture(params=[1, 2], ids=["v1", "v2"])
async def chat_in_each_version(deck, request):
    deck.agent.configure(protocol=request.param)
    await deck.add_project()
    return await deck.chat()


@pytest.fixture
async def chat(deck):
    await deck.add_project()
    return await deck.chat()


async def test_a_turn_is_recorded_in_order_and_is_unread_until_seen(deck, chat_in_each_version):
    chat = chat_in_each_version
    steps = [{"think": "hm"}, {"plan": ["read"]}, {"tool": "Read a", "output": "text"}, {"stream": 300, "text": "{n},"}]
    deck.agent.script([{"steps": steps}])
    answer = await deck.send(chat, "hello there")

    entries = await deck.entries(chat)
    assert [entry.role for entry in entries] == ["user", "thought", "plan", "tool", "agent"]
    assert (entries[3].tool.status, entries[3].text) == ("completed", "text")
    assert answer == entries[4].text and answer.count(",") == 300
    assert [(card.id, card.title, card.manual) for card in (await deck.settle()).unread] == [
        (chat, "hello there", True)
    ]
    await deck.call(MarkSeen(conversation=chat))
    assert (await deck.conversation(chat)).lane == "done"
    assert "systemPrompt" not in deck.agent.requests("session/new")[0]


async def test_after_a_restart_the_conversation_goes_on_and_nothing_doubles(deck, chat_in_each_version):
    await deck.send(chat_in_each_version, "one")
    await deck.restart()
    await deck.send(chat_in_each_version, "two")
    assert [entry.text for entry in await deck.entries(chat_in_each_version)] == ["one", "OK", "two", "OK"]
    assert len(deck.agent.requests("session/new")) == 1


async def test_messages_sent_during_a_turn_wait_and_can_be_taken_back(deck, chat):
    deck.agent.script([{"when": "first", "steps": [{"gate": "go"}, {"say": "done"}]}])
    await deck.send(chat, "first", wait=False)
    await until(lambda: deck.agent.results("gate"))
    second, third = [await deck.send(chat, text, wait=False) for text in ("second", "third")]
    assert [each.preview for each in (await deck.conversation(chat)).queued] == ["second", "third"]
    assert await deck.call(Unqueue(message=second.message)) == "second"
    deck.agent.open_gate("go")
    await deck.call(WaitForTurn(message=third.message))
    assert deck.agent.prompts() == ["first", "third"]


async def test_a_permission_request_reaches_the_person_and_the_answer_the_agent(deck, chat_in_each_version):
    deck.agent.script([{"steps": [{"ask": "Run make", "command": "make"}, {"say": "got ${result}"}]}])
    sent = await deck.send(chat_in_each_version, "build", wait=False)
    [card] = (await deck.settle()).needs_you
    [request] = await deck.call(Inbox())
    assert "Run make" in str(card.reason)
    with refused("OPTION_NOT_FOUND"):
        await deck.call(Answer(request=request.id, option="perhaps"))
    await deck.call(Answer(request=request.id, option="allow"))
    assert (await deck.call(WaitForTurn(message=sent.message))).answer == "got allow"
    with refused("REQUEST_CLOSED"):
        await deck.call(Answer(request=request.id, option="reject"))


async def test_a_dead_turn_is_interrupted_its_request_expires_and_one_action_resumes_all(deck, chat):
    other = await deck.chat()
    deck.agent.script([{"when": "build", "steps": [{"ask": "Run make"}]}])
    for each in (chat, other):
        await deck.send(each, "build", wait=False)
    await deck.settle()
    await deck.restart()

    assert await deck.call(Inbox()) == []
    assert [card.trouble.kind for card in (await deck.settle()).needs_you] == ["interrupted"] * 2
    assert (await deck.entries(chat, "request"))[0].request.state == "expired"
    assert len(await deck.call(ResumeInterrupted())) == 2
    assert len((await deck.settle()).unread) == 2


async def test_a_crash_fails_the_turn_with_the_end_of_stderr_and_resume_sends_the_text_again(deck, chat):
    deck.agent.script([{"times": 1, "steps": [{"crash": "out of cheese"}]}])
    with refused("AGENT_CRASHED"):
        await deck.send(chat, "my careful words")
    assert "out of cheese" in (await deck.entries(chat, "error"))[0].details
    await deck.call(Resume(conversation=chat))
    assert (await deck.settle()).needs_you == []
    assert deck.agent.prompts() == ["my careful words"] * 2
    assert len(await deck.entries(chat, "user")) == 1


async def test_text_that_a_signed_out_agent_never_took_goes_with_the_next_message(deck, chat):
    deck.agent.configure(signed_out=True)
    with refused("AGENT_SIGNED_OUT"):
        await deck.send(chat, "fix the login page")
    deck.agent.configure(signed_out=False)
    await deck.send(chat, "signed in now")
    assert deck.agent.prompts()[-1] == "fix the login page\n\nsigned in now"


async def test_stop_ends_an_agent_that_ignores_cancel_with_its_whole_tree(deck, chat):
    await deck.restart(Timings(flush=0.01, stop_grace=0.1))
    await deck.set(stall_minutes=0.005)
    steps = [{"grandchild": True}, {"say": "nearly"}, {"ignore_cancel": True}, {"hang": True}]
    deck.agent.script([{"when": "work", "steps": steps}])
    await deck.send(chat, "work", wait=False)
    await until(lambda: deck.agent.results("hang"))
    stalled = await deck.until_conversation(chat, lambda view: view.lane == "needs_you")
    assert (stalled.trouble.kind, stalled.turn) == ("stalled", "running")

    assert (await deck.call(Stop(conversation=chat))).turn == "idle"
    assert not running(deck.agent.pids()[-1]) and not running(int(deck.agent.results("grandchild")[0]))
    assert await deck.send(chat, "again") == "OK"


async def test_silence_brings_a_warning_and_the_late_result_is_accepted(deck, chat):
    await deck.set(stall_minutes=0.002)
    deck.agent.script([{"steps": [{"tool": "Build", "gate": "built"}, {"say": "it passed"}]}])
    sent = await deck.send(chat, "build", wait=False)
    await deck.until_conversation(chat, lambda view: view.trouble)
    deck.agent.open_gate("built")
    assert (await deck.call(WaitForTurn(message=sent.message))).answer == "it passed"
    assert (await deck.conversation(chat)).lane == "unread"


async def test_late_output_is_kept_and_marks_it_unread_and_only_then_is_the_process_parked(deck):
    await deck.restart(Timings(flush=0.01, park=0.05))
    deck.agent.configure(protocol=2)
    late = {"late": [{"gate": "built"}, {"say": "the build passed"}], "background": True}
    deck.agent.script([{"when": "build", "steps": [{"say": "waiting"}, late]}])
    await deck.add_project()
    busy, idle = await deck.chat(), await deck.chat()
    await deck.send(busy, "build")
    await deck.call(MarkSeen(conversation=busy))
    await deck.send(idle, "hello")
    *_, busy_pid, idle_pid = deck.agent.pids()
    await until(lambda: not running(idle_pid))
    assert running(busy_pid)

    deck.agent.open_gate("built")
    await deck.until_conversation(busy, lambda view: view.unread)
    await until(lambda: not running(busy_pid))
    assert (await deck.entries(busy, "agent"))[-1].text.endswith("the build passed")
    assert await deck.send(idle, "still there?") == "OK"


async def test_a_session_that_the_agent_lost_is_replaced_and_told_what_came_before(deck, chat):
    await deck.send(chat, "the codeword is heron")
    await deck.restart()
    deck.agent.lose_sessions()
    await deck.send(chat, "which codeword?")
    assert "the codeword is heron" in deck.agent.prompts()[-1]
    assert deck.agent.prompts()[-1].count("which codeword?") == 1
    assert [entry.phrase.code for entry in await deck.entries(chat, "notice")] == ["session_lost"]


async def test_a_long_body_is_kept_whole_and_sent_folded(deck, chat):
    deck.agent.script([{"steps": [{"stream": 3000, "text": "登录" * 40 + "{n}\n"}]}])
    answer = await deck.send(chat, "go")
    entry = (await deck.entries(chat, "agent"))[0]
    assert answer.count("登录") == 120_000 and entry.size == len(answer)
    assert len(entry.text.encode()) <= limits.INLINE_BODY_BYTES
    rest = await deck.call(ReadBody(conversation=chat, position=entry.position, offset=len(entry.text)))
    assert entry.text + rest.text == answer


async def test_file_requests_outside_the_folder_are_refused_even_through_a_link(deck, chat, tmp_path):
    (tmp_path / "private").mkdir()
    (deck.repository / "door").symlink_to(tmp_path / "private")
    paths = ["inside.txt", "../private/a.txt", "door/b.txt", ".git/hooks/pre-commit"]
    deck.agent.script([{"steps": [{"client_write": path, "text": "x"} for path in paths]}])
    await deck.send(chat, "write")
    assert [result.startswith("error") for result in deck.agent.results("client_write")] == [False, True, True, True]
    assert list((tmp_path / "private").iterdir()) == []


async def test_stop_reaches_the_agent_while_another_program_holds_the_database(deck, chat):
    deck.agent.script([{"steps": [{"gate": "go"}, {"say": "kept"}, {"hang": True}]}])
    await deck.send(chat, "work", wait=False)
    await until(lambda: deck.agent.results("gate"))
    with closing(sqlite3.connect(deck.home / "quarterdeck.db", isolation_level=None, timeout=60)) as other:
        other.execute("BEGIN IMMEDIATE")
        deck.agent.open_gate("go")
        await until(lambda: deck.agent.results("hang"))
        stopping = asyncio.create_task(deck.call(Stop(conversation=chat)))
        await until(lambda: deck.agent.requests("session/cancel"))
    assert (await stopping).turn == "idle"
    assert [entry.text for entry in await deck.entries(chat, "agent")] == ["kept"]


async def test_empty_and_oversized_messages_are_refused(deck, chat):
    with refused("MESSAGE_EMPTY"):
        await deck.call(Send(conversation=chat, text=" \n"))
    with refused("MESSAGE_TOO_LARGE"):
        await deck.call(Send(conversation=chat, text="字" * (limits.PERSON_TEXT_BYTES // 3 + 1)))
    assert await deck.entries(chat) == []
