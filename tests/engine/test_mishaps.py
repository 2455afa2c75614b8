"""Turns that meet a fault of ours, a locked database, or another client at the wrong moment."""

import asyncio
import sqlite3
from contextlib import closing, contextmanager

import pytest

from quarterdeck.api.methods.conversations import Delete, Resume, ResumeInterrupted, Stop, WaitForTurn
from quarterdeck.api.methods.coordinators import ReplaceCoordinator, Say
from quarterdeck.maintenance.backups import DATABASE_NAME
from quarterdeck.store import store
from tests.support.command_line import has_ended
from tests.support.engine import refused, until
from tests.support.tasks import Crew

NEWS = "News since your last turn"


def wakes(agent):
    return [prompt for prompt in agent.prompts() if NEWS in prompt]


def connected(deck):
    return closing(sqlite3.connect(deck.home / DATABASE_NAME, isolation_level=None, timeout=60))


@contextmanager
def locked(deck):
    with connected(deck) as database:
        database.execute("BEGIN IMMEDIATE")
        yield


@pytest.fixture
async def impatient(deck, monkeypatch):
    """The store gives up on a lock at once, as it does on a full disk."""
    monkeypatch.setattr(store, "_LOCK_WAIT_SECONDS", 0.05)
    await deck.restart()


@pytest.fixture
def expected_errors(caplog):
    """Keeps the errors that a test provokes from failing it."""
    yield
    assert any(record.levelname == "ERROR" for record in caplog.get_records("call"))
    caplog.get_records("call").clear()


def faulty(*_):
    raise RuntimeError("a slip")


async def in_a_wake(deck):
    """The coordinator is held in the turn that carries T1's result."""
    await deck.add_project()
    crew = Crew(deck)
    crew.script({"when": NEWS, "times": 1, "steps": [{"gate": "wake"}, {"say": "Noted."}]})
    coordinator = await deck.say("Hello")
    await crew.start("Work", {"say": "Finished it."})
    await crew.at_gate("wake")
    return coordinator


async def test_a_fault_in_closing_a_turn_fails_it_and_it_can_go_on(deck, expected_errors):
    await deck.add_project()
    chat = await deck.chat()
    deck.engine.core.hooks.turn_ended.append(faulty)
    with refused("INTERNAL"):
        await asyncio.wait_for(deck.send(chat, "Hello"), 30)
    assert (await deck.conversation(chat)).lane == "needs_you"
    deck.engine.core.hooks.turn_ended.remove(faulty)
    assert await deck.send(chat, "Again") == "OK"


async def test_a_turn_that_cannot_begin_says_so_and_keeps_its_message(deck, expected_errors):
    await deck.add_project()
    chat = await deck.chat()
    with connected(deck) as database:
        database.execute(
            "CREATE TRIGGER slip BEFORE UPDATE ON messages WHEN new.state = 'sending' "
            "BEGIN SELECT raise(ABORT, 'a slip'); END"
        )
        with refused("INTERNAL"):
            await asyncio.wait_for(deck.send(chat, "Hello"), 30)
        database.execute("DROP TRIGGER slip")
    await deck.call(Resume(conversation=chat))
    await deck.settle()
    assert deck.agent.prompts() == ["Hello"]


async def test_a_dead_turn_that_cannot_be_closed_does_not_keep_the_engine_from_starting(deck, expected_errors):
    await deck.add_project()
    crew = Crew(deck)
    task = await crew.start("Work", {"gate": "never"})
    await crew.at_gate("never")
    await deck.stop()
    with connected(deck) as database:
        database.execute("UPDATE messages SET state = 'done'")
    await deck.start()
    assert (await crew.card(task)).lane == "needs_you"


async def test_an_agent_that_crashes_while_the_database_is_locked_still_fails_its_turn(deck, impatient, caplog):
    await deck.add_project()
    deck.agent.script([{"steps": [{"gate": "go"}, {"crash": "boom"}]}])
    sent = await deck.send(await deck.chat(), "Hello", wait=False)
    await until(lambda: deck.agent.results("gate"))
    await deck.engine.core.recorder.flush()
    with locked(deck):
        deck.agent.open_gate("go")
        await until(lambda: len(caplog.records) > 1 or "ERROR" in caplog.text)
    with refused("AGENT_CRASHED"):
        await asyncio.wait_for(deck.call(WaitForTurn(message=sent.message)), 30)


async def test_stop_holds_wakes_even_if_the_database_was_locked_at_the_time(deck, impatient):
    coordinator = await in_a_wake(deck)
    with locked(deck), refused("STORE_LOCKED"):
        await deck.call(Stop(conversation=coordinator))
    await deck.settle()
    assert (await deck.conversation(coordinator)).held
    assert len(wakes(deck.agent)) == 1


async def test_stop_during_the_start_ends_the_process_and_the_brief_is_sent_on_resume(deck):
    await deck.add_project()
    deck.agent.configure(before={"session/new": [{"gate": "start"}]})
    crew = Crew(deck)
    task = await crew.start("Work", {"write": "a.txt", "text": "a"})
    await crew.at_gate("start")
    assert (await deck.call(Stop(conversation=task.conversation))).task.state == "interrupted"
    assert has_ended(deck.agent.pids()[-1])
    deck.agent.open_gate("start")
    await deck.call(Resume(conversation=task.conversation))
    await deck.settle()
    assert (await crew.get(task)).evidence.files == 1


async def test_two_clients_speaking_first_at_once_get_one_coordinator_that_hears_both(deck):
    await deck.add_project()
    clients = [await deck.connect(), await deck.connect()]
    calls = (each.call(Say(project="shop", text=f"From {n}", agent="scripted")) for n, each in enumerate(clients))
    first, second = await asyncio.gather(*calls)
    await deck.settle()
    assert first.conversation == second.conversation
    assert sorted(prompt[-6:] for prompt in deck.agent.prompts()) == ["From 0", "From 1"]


async def test_a_result_that_the_old_coordinator_took_during_a_handover_reaches_the_new_one(deck):
    old = await in_a_wake(deck)
    successor = await deck.add_agent("successor", [{"when": "taking over", "steps": [{"gate": "brief"}]}])
    replacing = asyncio.create_task(deck.call(ReplaceCoordinator(project="shop", agent="successor")))
    await until(lambda: successor.results("gate"))
    deck.agent.open_gate("wake")
    await deck.until_conversation(old, lambda view: view.turn == "idle")
    successor.open_gate("brief")
    await replacing
    await deck.settle()
    _, wake = successor.prompts()
    assert "(Repeated" in wake and "Finished it." in wake


async def test_a_replaced_coordinator_whose_turn_died_is_not_resumed(deck):
    old = await in_a_wake(deck)
    successor = await deck.add_agent("successor", [{"when": "taking over", "times": 1, "steps": [{"hang": True}]}])
    replacing = asyncio.create_task(deck.call(ReplaceCoordinator(project="shop", agent="successor")))
    await until(lambda: successor.results("hang"))
    replacing.cancel()
    await deck.restart()
    assert old not in [each.id for each in await deck.call(ResumeInterrupted())]


async def test_a_result_outlives_a_coordinator_that_is_deleted_during_its_wake(deck):
    await deck.call(Delete(conversation=await in_a_wake(deck)))
    await deck.say("Hello again")
    await deck.settle()
    assert ["(Repeated" in wake for wake in wakes(deck.agent)] == [False, True]


async def test_after_a_crash_a_waiting_message_does_not_hold_back_itself_and_the_results(deck):
    await in_a_wake(deck)
    await deck.say("Also this", wait=False)
    await deck.restart()
    await deck.settle()
    message, wake = deck.agent.prompts()[-2:]
    assert message.endswith("Also this") and "interrupted" in message
    assert "(Repeated" in wake
