"""Approving a task, and editing its commit message, in the window."""

import pytest

from quarterdeck.api.methods.tasks import StartTask
from quarterdeck.domain.tasks import TaskSpec
from quarterdeck.ui.widgets import Dialog, TextEdit
from tests.support.repositories import run_git
from tests.support.tasks import rule, writes
from tests.support.window import choose, click, click_row, find, open_menu, until


@pytest.mark.slow
async def test_a_task_is_approved_and_lands_after_the_one_whose_message_was_edited(shop):
    link = shop.link
    cards = shop.bench.board.cards
    shop.agent.script([rule(f"<{name}>", *writes({name: ""})) for name in ("First", "Second")])
    for title, after in (("First", []), ("Second", ["T1"])):
        spec = TaskSpec(title=title, brief=f"<{title}>", agent="scripted", after=after)
        started = await link.call(StartTask(project=shop.project.id, spec=spec))

    def second():
        return link.conversations[started.conversation]

    await until(lambda: started.conversation in link.conversations and second().task.next_action == "merge")
    await open_menu(cards, "Second")
    await choose("Approve")
    await until(lambda: str(second().reason) == "Approved, waiting until T1 is too")

    await click_row(cards, "First")
    await click(shop.window, "More actions for this task")
    await choose("Edit the message and merge…")
    dialog = await until(lambda: shop.window.findChild(Dialog))
    assert find(dialog, TextEdit).toPlainText() == "First"
    find(dialog, TextEdit).setPlainText("My own words")
    await click(dialog, "Merge")
    await until(lambda: second().task.state == "merged")
    subjects = run_git(shop.project.path, "log", "--first-parent", "-2", "--format=%s")
    assert subjects.splitlines() == ['Merge "Second"', "My own words"]
