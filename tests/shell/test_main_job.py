"""From the empty window to a merge, as a person would do it."""

import pytest
from PySide6.QtWidgets import QApplication

from quarterdeck.ui.chat.request_card import RequestCard
from quarterdeck.ui.widgets import Dialog
from tests.support.repositories import make_repository, run_git
from tests.support.window import click, click_row, find, press, type_text, until, words

TASKS = [{"title": "Write notes", "brief": "Do the notes."}, {"title": "Write todo", "brief": "Do the todo."}]
SCRIPT = [
    {
        "coordinator": True,
        "when": "Two files please",
        "times": 1,
        "steps": [{"mcp": "start_tasks", "arguments": {"tasks": TASKS}}, {"say": "Both started."}],
    },
    {"coordinator": True, "steps": [{"say": "Result noted."}]},
    {"when": "Do the notes", "steps": [{"write": "notes.md", "text": "notes\n"}, {"say": "Done."}]},
    {
        "when": "Do the todo",
        "steps": [{"ask": "Run make", "command": "make", "allowed": [{"write": "todo.md", "text": "todo\n"}]}],
    },
]


async def prepare(driver):
    driver.agent.script(SCRIPT)
    await driver.add_agent()
    await until(lambda: "It can coordinate" in words(driver.window))
    return make_repository(driver.folder / "shop")


async def add_and_speak(driver, repository):
    dialog = await until(lambda: find(driver.window, Dialog))
    await until(dialog.source.hasFocus)
    await until(dialog._trial.done)
    dialog.sandbox.setChecked(False)  # it would hide the agent's script, and spare the person the question
    type_text(str(repository))
    press("Return")
    await until(lambda: not find(driver.window, Dialog))
    driver.window.activateWindow()  # a window manager's job
    await until(lambda: driver.bench and driver.bench.start.composer.editor.hasFocus())
    type_text("Two files please")
    press("Return")
    await until(lambda: [card.task for card in driver.lane("Needs you") + driver.lane("Unread")] == ["T2", "T1"])
    await until(lambda: "Result noted." in driver.bench.chat.transcript.visible_text())


def task(driver, id):
    return next(each for each in driver.link.conversations.values() if each.task and each.task.id == id)


def reviewed(driver, id):
    """Whether the review shows this task's final diff; a merge of any other is refused."""
    found = task(driver, id).task
    return found.state == "finished" and not found.step and driver.bench.review.changes.commit == found.evidence.commit


async def test_the_main_job_by_clicks(driver):
    repository, window = await prepare(driver), driver.window
    await click(window, "Open a project folder")
    await add_and_speak(driver, repository)
    assert "1 file +1" in driver.lane("Unread")[0].spoken()

    await click_row(driver.bench.board.cards, "Write todo")
    await click(window, "Allow")
    await until(lambda: reviewed(driver, "T2"))
    await click(window, "Merge")
    await until(lambda: task(driver, "T2").task.state == "merged")
    await click(window, "Back to the project")
    await click_row(driver.bench.board.cards, "Write notes")
    await until(lambda: reviewed(driver, "T1"))
    await click(window, "Merge")
    await click(window, "Back to the project")

    await until(lambda: [card.detail for card in driver.lane("Done")] == ["Merged", "Merged"])
    assert run_git(repository, "ls-files").split() == ["README.md", "notes.md", "todo.md"]


@pytest.mark.slow
async def test_the_main_job_by_keys_alone(driver):
    repository = await prepare(driver)
    press("Ctrl+O")
    await add_and_speak(driver, repository)

    press("Ctrl+J")
    await until(lambda: find(driver.window, RequestCard))
    press("Alt+A")
    press("1")
    await until(lambda: reviewed(driver, "T2"))
    press("Ctrl+3")
    assert driver.bench.review.isAncestorOf(QApplication.focusWidget())
    press("Ctrl+Shift+M")
    await until(lambda: task(driver, "T2").task.state == "merged")

    press("Ctrl+Shift+H")
    press("Ctrl+3")
    for _ in range(2):
        press("Up")
    press("Return")
    await until(lambda: reviewed(driver, "T1"))
    press("Ctrl+3")
    press("Ctrl+Shift+M")
    await until(lambda: task(driver, "T1").task.state == "merged")
    assert run_git(repository, "ls-files").split() == ["README.md", "notes.md", "todo.md"]
