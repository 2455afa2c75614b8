"""The coordinator's proposal, in the window."""

from quarterdeck.api.methods.coordinators import Say
from quarterdeck.ui.chat.request_card import RequestCard
from tests.support.tasks import rule, tool_rule, writes
from tests.support.window import press, until, words


async def test_a_proposed_batch_is_approved_with_one_key(shop):
    link = shop.link
    shop.agent.script(
        [
            tool_rule("State: finished", "propose_merge", tasks=["T1"], text="It does what you asked."),
            tool_rule("Plan", "start_tasks", tasks=[{"title": "Notes", "brief": "Write notes"}]),
            rule("Write notes", *writes({"notes.md": "hello\n"})),
        ]
    )
    await link.call(Say(project=shop.project.id, text="Plan", agent="scripted"))
    card = await until(lambda: shop.window.findChild(RequestCard))
    await until(card.isVisible)
    assert "It does what you asked." in str(words(card))
    card.setFocus()
    press("1")
    await until(lambda: any(each.task and each.task.state == "merged" for each in link.conversations.values()))
