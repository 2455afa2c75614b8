import pytest

from quarterdeck.api.methods.agents import AddAgent
from quarterdeck.api.methods.conversations import EditMessage, EditNeedsSummary, WaitForTurn
from tests.support.real_agents import user_text

pytestmark = [pytest.mark.real_agents, pytest.mark.timeout(400)]


@pytest.mark.parametrize("adapter", ["codex v1", "codex v2"], indirect=True)
async def test_the_first_message_after_a_restart_can_be_edited(adapter, deck):
    await deck.add_project()
    await deck.call(AddAgent(name=adapter.name, command=adapter.command, env=adapter.env))
    chat = await deck.chat(adapter.name)
    for text in ("The opening", "Go on"):
        await deck.send(chat, text)
    await deck.restart()
    for text in ("Go on", "The last word"):
        await deck.send(chat, text)

    message = {"conversation": chat, "position": (await deck.entries(chat, "user"))[2].position}
    assert not await deck.call(EditNeedsSummary(**message))
    sent = await deck.call(EditMessage(**message, text="A better wording"))
    await deck.call(WaitForTurn(message=sent.message))
    told = user_text(adapter.asked("A better wording")[0])
    assert [told.count(text) for text in ("The opening", "Go on", "The last word")] == [1, 1, 0]
