"""Unsent reviews that the first release kept in the window's settings."""

from quarterdeck.api.methods.conversations import GetDraft
from quarterdeck.domain.diffs import LineComment, ReviewDraft, review_place
from quarterdeck.ui.preferences import preferences
from tests.support.window import main_window, until


async def test_they_move_to_the_engine_though_their_task_is_not_opened(shop, home):
    task = await shop.task("Tax")
    old = {"path": "cart.py", "line": 2, "side": "new", "quote": "return 1.2", "text": "税率?"}
    preferences().remember("review.comments", {task.conversation: [old], "on another machine": [old]})
    preferences().remember("review.summaries", {task.conversation: "Nearly"})

    async with main_window(home):
        await until(lambda: not preferences().recall("review.summaries", {}))

    saved = await shop.link.call(GetDraft(place=review_place(task.conversation)))
    assert ReviewDraft.from_text(saved) == ReviewDraft(comments=[LineComment(**old)], summary="Nearly")
    assert preferences().recall("review.comments", {}) == {"on another machine": [old]}
