"""What menus and buttons do to a task, from its start to its revert."""

from pathlib import Path
from typing import get_args

import pytest
from PySide6.QtWidgets import QApplication

from quarterdeck.api.methods.tasks import StartTask
from quarterdeck.domain.task_states import Offer, TaskFacts, actions_of
from quarterdeck.domain.tasks import TaskSpec
from quarterdeck.ui.shell.palette import Palette
from quarterdeck.ui.task_actions import TASK_ACTIONS
from quarterdeck.ui.widgets import Dialog, LineEdit, TextEdit, current_toast
from tests.support.scripted_agent import ScriptedAgent
from tests.support.window import choose, click, click_row, find, open_menu, press, type_text, until, words


async def choose_within(submenu, text):
    await choose(submenu)
    await until(lambda: text in [action.text() for action in QApplication.activePopupWidget().actions()])
    await choose(text)


@pytest.mark.slow
async def test_a_task_is_started_cancelled_resumed_reviewed_merged_and_reverted(shop):
    window, link = shop.window, shop.link
    shop.agent.script(
        [{"times": 1, "steps": [{"hang": True}]}, {"times": 1, "steps": [{"write": "a.txt", "text": "a"}]}]
    )
    written = Path(shop.project.path, "a.txt")

    def task(id):
        return next((each.task for each in link.conversations.values() if each.task and each.task.id == id), None)

    await click(window, "New task")
    dialog = find(window, Dialog)
    find(dialog, LineEdit).setText("Write")
    find(dialog, TextEdit).setPlainText("Write a.txt")
    await click(dialog, "Start task")
    await until(shop.agent.prompts)
    await click_row(shop.bench.board.cards, "Write")
    await click(window, "Cancel task")
    await until(lambda: task("T1").state == "cancelled")
    await click(shop.bench.review, "Resume")
    await until(lambda: task("T1").state == "finished" and not task("T1").step)

    await click(window, "More actions for this task")
    await choose_within("Ask an agent to review", "scripted")
    await until(lambda: task("T2") and task("T2").state == "finished")
    await click(shop.bench.review, "Merge")
    await until(lambda: task("T1").state == "merged" and written.exists())
    await click(window, "Back to the project")
    await open_menu(shop.bench.board.cards, "Write")
    await choose("Revert the merge…")
    await click(await until(lambda: find(window, Dialog)), "Revert")
    await until(lambda: not written.exists() and task("T1").state == "cancelled")
    assert all("Check again" in entries for entries in await offers(shop, "Write"))


async def offers(shop, title):
    """What the card's menu, the conversation's menu, the review pane's menu and the palette each list."""

    async def entries():
        menu = await until(QApplication.activePopupWidget)
        texts = {action.text() for action in menu.actions()}
        menu.close()
        return texts

    shop.workspace.open_project(shop.link, shop.project.id)
    await open_menu(shop.bench.board.cards, title)
    found = [await entries()]
    await click_row(shop.bench.board.cards, title)
    await until(lambda: shop.bench.chat.conversation and shop.bench.chat.conversation.title == title)
    shop.bench.chat.header.menu_button.click()
    found.append(await entries())
    await click(shop.window, "More actions for this task")
    found.append(await entries())
    shop.window.open_palette()
    palette = find(shop.window, Palette)
    found.append({row.title for row in palette.rows.rows})
    palette.dismiss()
    return found


def test_the_window_knows_every_action_that_the_engine_offers():
    assert set(TASK_ACTIONS) == set(get_args(Offer))


async def test_every_menu_and_the_palette_offer_just_what_the_engine_allows(shop):
    link = shop.link
    shop.agent.script([{"steps": [{"write": "a.txt", "text": "a"}]}])
    started = await link.call(
        StartTask(project=shop.project.id, spec=TaskSpec(title="Write", brief="Write a.txt", agent="scripted"))
    )
    await until(lambda: (card := link.conversations.get(started.conversation)) and card.task.next_action == "merge")
    finished = link.conversations[started.conversation]
    for entries in await offers(shop, "Write"):
        assert {"Merge", "Accept without merging", "Check again", "Cancel task", "Archive"} <= entries
        assert not {"Resume", "Revert the merge…", "Push"} & entries

    facts = TaskFacts(id="T1", phase="merging", has_branch=True, has_worktree=True, has_changes=True)
    merging = finished.task.model_copy(update={"step": "merging", "actions": actions_of(facts), "next_action": None})
    link.conversations[finished.id] = finished.model_copy(update={"task": merging})
    link.conversation_changed.emit(link.conversations[finished.id])
    for entries in await offers(shop, "Write"):
        assert "Cancel task" in entries
        assert not {"Merge", "Accept", "Accept without merging", "Check again"} & entries

    shop.window.open_palette()
    palette = find(shop.window, Palette)
    type_text("Cancel task", palette.field)
    press("Return", palette.field)
    await until(lambda: link.conversations[finished.id].task.state == "cancelled")


async def test_a_conversation_is_renamed_from_the_sidebar_and_forked_into_a_worktree(shop):
    chat, sidebar = await shop.chat("Old name"), shop.window.sidebar
    sidebar.switch.choose("conversations")
    await open_menu(sidebar.rows, "Old name")
    await choose("Rename")
    field = find(find(shop.window, Dialog), LineEdit)
    type_text("New name", field)
    press("Return", field)
    await open_menu(sidebar.rows, "New name")
    await choose("Fork into a new worktree")
    fork = await until(lambda: shop.link.conversations.get(shop.workspace.location.conversation))
    assert fork.forked_from == chat.id and fork.folder != chat.folder


async def test_the_coordinator_is_named_instructed_and_its_proposed_trigger_confirmed(shop):
    window, project = shop.window, shop.project.id
    proposal = {"name": "Audit", "instruction": "Audit it.", "schedule": "@yearly"}
    shop.agent.script([{"times": 1, "steps": [{"mcp": "propose_trigger", "arguments": proposal}]}])
    shop.workspace.open_project(shop.link, project, "settings")
    for kind, name, text, keys in (
        (LineEdit, "Name", "Ada", "Return"),
        (TextEdit, "Standing instructions", "Be brief", "Ctrl+Return"),
    ):
        type_text(text, field := await until(lambda kind=kind, name=name: find(window, kind, name)))
        press(keys, field)
    await until(lambda: "Ada" in words(window).splitlines() and shop.link.projects[project].rules.instructions)

    shop.workspace.open_project(shop.link, project)
    type_text("hello", shop.bench.start.composer.editor)
    await click(window, "Send")
    await click(window, "Confirm")
    await until(lambda: not shop.link.requests)
    assert "Be brief" in str(shop.agent.requests("session/new") + shop.agent.prompts())
    shop.workspace.open_project(shop.link, project, "triggers")
    await until(lambda: "Next run" in words(window))

    first = shop.link.projects[project].coordinator
    shop.workspace.open_project(shop.link, project, "settings")
    await click(window, "Replace…")
    await click(await until(lambda: find(window, Dialog)), "Replace")
    await until(lambda: shop.link.projects[project].coordinator != first and shop.bench)


async def test_a_fork_that_takes_long_can_be_cancelled(driver):
    agent = ScriptedAgent(driver.folder / "slow", before={"session/fork": [{"gate": "never"}]})
    await driver.add_agent(agent=agent)
    await driver.add_project()
    chat = await driver.chat("Slow")
    await open_menu(driver.bench.board.cards, "Slow")
    await choose("Start a side chat")
    await until(lambda: agent.requests("session/fork") and len(driver.link.conversations) == 2)
    await click(driver.window, "Cancel")
    await until(lambda: list(driver.link.conversations) == [chat.id])
    assert current_toast(driver.window) is None
