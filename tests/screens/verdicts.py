"""Cards and a review with verdicts, put into the window's mirror."""

from quarterdeck.domain.diffs import LineComment
from quarterdeck.domain.events import ConversationChanged, ConversationRemoved
from quarterdeck.domain.lanes import place
from quarterdeck.domain.verdicts import Review, Verdict
from tests.screens import scene
from tests.support.window import until


def _with(card, number=None, **fields):
    card = card.model_copy(deep=True, update={"unread": False, "id": card.id + str(number or "")})
    card.task = card.task.model_copy(update={"id": f"T{number}" if number else card.task.id, **fields})
    card.task.actions.append("send-review")
    return place(card)


async def verdicts(window, project):
    workspace, link = window.workspace, window.workspace.local
    card = scene.task(link, "Add coupon codes to checkout")
    commit = card.task.evidence.commit
    comments = [
        LineComment(path="shop/cart.py", line=21, text="A coupon larger than the cart makes the total negative."),
        LineComment(path="shop/tax.py", line=8, text="This still taxes the price before the coupon."),
    ]
    no = Review(ready=False, text="Two totals are wrong.", commit=commit, agent="codex", task="T9", comments=comments)
    yes = Verdict(ready=True, text="It does what was asked, and tests an expired code.", commit=commit)
    cards = [_with(card, verdict=yes, review=no), _with(card, 7, verdict=yes), _with(card, 8, reviewer="T10")]
    for each in cards:
        link.apply(ConversationChanged(conversation=each))
    workspace.open_project(link, project.id)
    yield "verdicts-board", window
    workspace.open_conversation(link, cards[0])
    changes = window.workbench.review.changes
    await until(lambda: changes.view.files)
    changes.view.to_next_mark()
    assert window.workbench.review.footer.main_button.property("variant") == "default"  # Merge is not invited
    yield "verdicts-review", window
    link.apply(ConversationChanged(conversation=card))
    for each in cards[1:]:
        link.apply(ConversationRemoved(conversation=each.id))
