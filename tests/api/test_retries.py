"""A command that is repeated under its id after the engine died."""

from contextlib import contextmanager

import pytest

from quarterdeck.api.contract import Command
from quarterdeck.api.methods.conversations import ListConversations, NewConversation
from quarterdeck.api.methods.engine import RetireEngine
from quarterdeck.api.methods.tasks import GetDiff
from quarterdeck.api.methods.triggers import ListTriggers, SaveTrigger
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.tasks import TaskSpec
from quarterdeck.domain.triggers import ScheduleSource
from quarterdeck.engine.core.turns.messages import earlier_tries
from quarterdeck.engine.tasks.starting import start_tasks
from quarterdeck.server.commands import CommandRunner
from quarterdeck.store import receipts
from tests.support.engine import refused


@contextmanager
def dying_after_the_change():
    """Nothing is written after the command's own transactions."""

    async def nothing(*_):
        pass

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(CommandRunner, "_update_receipt", nothing)
        yield


async def test_a_repeat_gets_the_saved_result_or_is_refused_and_never_runs_twice(deck):
    await deck.add_project()
    chat = NewConversation(project="shop", agent="scripted", request_id="chat")
    source = ScheduleSource(when="0 9 * * *", zone="UTC")
    trigger = SaveTrigger(project="shop", name="Morning", instruction="Look", source=source, request_id="trigger")
    with dying_after_the_change():
        first = await deck.call(chat)
        await deck.call(trigger)
        await deck.restart()

    assert await deck.call(chat) == first
    assert len(await deck.call(ListConversations())) == 1
    with refused("OUTCOME_UNKNOWN"):
        await deck.call(trigger)
    assert len(await deck.call(ListTriggers(project="shop"))) == 1


async def test_several_tasks_under_one_request_each_get_their_brief_once(deck):
    project = await deck.add_project()
    caller = Caller("tester", request_id="both")
    specs = [TaskSpec(title=name, brief=f"Write the {name}", agent="scripted") for name in ("cart", "till")]

    def start_twice(tx):
        for _ in range(2):
            assert len(start_tasks(tx, caller, tx.project(project.id), specs)) == 2
        return earlier_tries(tx, caller)

    briefs = await deck.engine.store.write(start_twice)
    titles = {each.id: each.title for each in await deck.call(ListConversations())}
    assert len(titles) == 2
    assert [(titles[each.conversation], each.text) for each in briefs] == [(each.title, each.brief) for each in specs]

    await deck.settle()
    assert issubclass(GetDiff, Command) and issubclass(RetireEngine, Command)
    for origin in ("person", "assistant", "agent"):
        client = await deck.connect(origin=origin)
        assert (await client.call(GetDiff(project="shop", task="T1", request_id="diff"))).files == []
    assert await deck.engine.store.read(lambda tx: receipts.find(tx, "diff")) is None
