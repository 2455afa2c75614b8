"""The task screen: links to files, Try it, its one menu, and the chat that can be closed."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from quarterdeck.api.methods.conversations import Fork, Send, WaitForTurn
from quarterdeck.api.methods.projects import SetProject
from quarterdeck.ui.review.file_reader import FileReader
from quarterdeck.ui.widgets import Dialog, IconButton, current_toast, toast
from tests.support.tasks import rule, writes
from tests.support.window import click, find, press, type_text, until, visible, words

RUN = r"""printf 'http://localhost:1234 '; read name; printf '\033[31m%s\033[0m at tax.py:2\n' "$name"; read"""


async def follow_link(transcript, name):
    def point():
        found = ((each, target) for each in transcript.placed for target in each.block.targets if target.name == name)
        return next((target.rect.center() + QPoint(transcript.left, each.top) for each, target in found), None)

    QTest.mouseClick(transcript.viewport(), Qt.MouseButton.LeftButton, pos=await until(point))


@pytest.mark.slow
async def test_a_fork_becomes_a_task_whose_paths_open_and_which_can_be_tried(driver):
    await driver.add_agent()
    await driver.add_project(files={"shop/tax.py": "A = 1\nB = 2\nC = 3\n"})
    link, window = driver.link, driver.window
    await link.call(SetProject(project="shop", key="run", value=RUN))
    driver.agent.script([rule("Where", {"say": "In `tax.py:3`."}), rule("Change", *writes({"new.txt": "new\n"}))])
    chat = await driver.chat("Where?")
    driver.workspace.open_conversation(link, chat)
    bench = driver.bench
    await follow_link(bench.chat.transcript, "tax.py:3")
    reader = await until(lambda: find(window, FileReader))
    assert reader.view.row.new.text == "C = 3"
    find(window, Dialog).reject()
    window.activateWindow()

    fork = await link.call(Fork(conversation=chat.id, worktree=True))
    await link.call(WaitForTurn(message=(await link.call(Send(conversation=fork.id, text="Change"))).message))
    driver.workspace.open_conversation(link, fork)
    assert window.page._branch.text() == fork.branch
    await click(window, "Make it a task")
    review = bench.review
    await until(lambda: [file.path for file in review.changes.view.files] == ["new.txt"])
    menus = [window.page.more, bench.chat.header.menu_button, find(review, IconButton, "More actions for this task")]
    assert [each in visible(window, IconButton) for each in menus] == [False, False, True]
    await follow_link(bench.chat.transcript, "tax.py:3")
    await until(lambda: review.file.reader.view.row and review.file.reader.view.row.new.new == 3)

    await click(review, "Hide the chat")
    assert bench.main.isHidden()
    await click(review, "Try it")
    output = review.trying.output
    await until(lambda: "localhost" in output.toPlainText() and review.trying.input.hasFocus())
    type_text("Ada")
    press("Return")
    await until(lambda: output.toPlainText().endswith("Ada at tax.py:2"))
    press("Return", output)
    await until(lambda: review.tabs.current == "file" and review.file.reader.view.row.new.new == 2)
    review.tabs.choose("try")
    await click(review.trying, "Stop trying it")

    toast(window, "It failed. " + "Here is why, at length. " * 8, "failed")
    assert current_toast(window).label.text() == "It failed."
    await click(current_toast(window), "Details")
    assert "at length" in words(current_toast(window))
