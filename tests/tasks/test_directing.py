"""The order of the queue, and what a running card says."""

import pytest

from quarterdeck.api.methods.tasks import MoveTask
from tests.support.engine import refused


@pytest.mark.slow
async def test_the_queue_runs_in_the_persons_order_and_a_running_card_says_what_it_does(deck, crew):
    await deck.add_project(max_workers=1)
    first = await crew.start("A", {"tool": "pytest -q\n  tests", "kind": "execute"}, {"gate": "go"}, {"say": "Done."})
    card = await deck.until_conversation(first.conversation, lambda card: card.activity)
    assert str(card.activity) == "pytest -q tests"
    for title in "BCD":
        await crew.start(title, {"say": "Done."})
    await crew.call(MoveTask, "T4")
    await crew.call(MoveTask, "T2", last=True)
    await crew.start("E", {"say": "Done."})
    await crew.call(MoveTask, "T5", before="T2")
    with refused("NOT_QUEUED"):
        await crew.call(MoveTask, first)
    board = await deck.engine.boards.board("shop", None)
    assert [card.title for card in board.in_progress] == list("ADCEB")

    deck.agent.open_gate("go")
    await deck.settle()
    assert [prompt.partition("Please do <")[2][0] for prompt in deck.agent.prompts()] == list("ADCEB")
    assert (await crew.card(first)).activity is None
