"""A second client acts on a task while the first is still stopping or archiving it."""

import asyncio

from quarterdeck.api.methods.tasks import ArchiveTask, CancelTask
from quarterdeck.domain.events import ConversationChanged
from tests.support.engine import refused, until
from tests.support.tasks import rule, writes


async def test_a_message_sent_while_a_cancelled_worker_stops_is_not_dropped(deck, crew):
    await deck.add_project()
    task = await crew.start("Deaf", {"ignore_cancel": True}, {"gate": "go"})
    await crew.at_gate("go")
    crew.script(rule("Do this instead", *writes({"b.txt": ""})))
    cancelling = asyncio.create_task(crew.call(CancelTask, task))
    await deck.until_conversation(task.conversation, lambda card: card.turn != "running")
    await deck.send(task.conversation, "Do this instead", wait=False)
    deck.agent.open_gate("go")
    await cancelling
    await deck.settle()
    task = await crew.get(task)
    assert (task.state, task.evidence and task.evidence.files) == ("finished", 1)


async def test_a_task_that_gets_a_message_while_it_is_being_archived_stays_on_the_board(deck, crew):
    await deck.add_project(max_workers=1)
    task = await crew.finish("First", {"a.txt": ""})
    await crew.start("Takes the slot", {"gate": "never"})
    await crew.at_gate("never")
    async with deck.engine.tasks._parts.worktrees.alone(task.conversation):  # holds the archive before its snapshot
        archiving = asyncio.create_task(crew.call(ArchiveTask, task))
        await until(lambda: deck.engine.core.sessions.live(task.conversation) is None)
        await deck.send(task.conversation, "One more thing", wait=False)
    with refused("STILL_WORKING"):
        await archiving
    assert not (await crew.card(task)).archived


async def test_the_coordinator_hears_of_a_running_task_that_the_person_archives(deck, crew):
    await deck.add_project()
    await deck.say("Hello")
    task = await crew.start("Work", {"gate": "never"})
    await crew.at_gate("never")
    await crew.call(ArchiveTask, task)
    await deck.settle()
    assert "State: cancelled" in deck.agent.prompts()[-1]


async def test_a_cancelled_worker_keeps_its_slot_until_it_has_stopped(deck, crew):
    await deck.add_project(max_workers=1)
    task = await crew.start("Deaf", {"ignore_cancel": True}, {"gate": "go"})
    await crew.at_gate("go")
    turns = []
    deck.engine.store.bus.on(
        ConversationChanged, lambda event: turns.append((event.conversation.title, event.conversation.turn))
    )
    cancelling = asyncio.create_task(crew.call(CancelTask, task))
    await deck.until_conversation(task.conversation, lambda card: card.turn != "running")
    await crew.start("Next")
    await cancelling
    await deck.settle()
    assert turns.index(("Deaf", "idle")) < turns.index(("Next", "starting"))
