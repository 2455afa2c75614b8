"""What menus and buttons do to a task, from its start to its revert."""

from pathlib import Path

from PySide6.QtWidgets import QApplication

from quarterdeck.ui.widgets import Dialog, LineEdit, TextEdit, current_toast
from tests.support.scripted_agent import ScriptedAgent
from tests.support.window import choose, click, click_row, find, open_menu, press, type_text, until, words


async def choose_within(submenu, text):
    await choose(submenu)
    await until(lambda: text in [action.text() for action in QApplication.activePopupWidget().actions()])
    await choose(text)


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
    await until(lambda: not written.exists())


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


async def test_a_fork_that_takes_long_can_be_cancelled(desk):
    agent = ScriptedAgent(desk.folder / "slow", before={"session/fork": [{"gate": "never"}]})
    await desk.add_agent(agent=agent)
    await desk.add_project()
    chat = await desk.chat("Slow")
    await open_menu(desk.bench.board.cards, "Slow")
    await choose("Start a side chat")
    await until(lambda: agent.requests("session/fork") and len(desk.link.conversations) == 2)
    await click(desk.window, "Cancel")
    await until(lambda: list(desk.link.conversations) == [chat.id])
    assert current_toast(desk.window) is None
