"""The pane against the real engine, git and a scripted worker."""

import sys
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QLineEdit

from quarterdeck.api.methods.agents import AddAgent
from quarterdeck.api.methods.conversations import Delete, GetDraft
from quarterdeck.api.methods.projects import AddProject, SetProject, WaitForProject
from quarterdeck.api.methods.tasks import ArchiveTask, GetDiff, StartTask
from quarterdeck.domain.diffs import LineComment, ReviewDraft, review_place
from quarterdeck.domain.tasks import TaskSpec
from quarterdeck.ui.preferences import preferences
from quarterdeck.ui.review.pane import ReviewPane
from quarterdeck.ui.widgets import Dialog
from tests.support.engine import engine_in_thread
from tests.support.forge import github  # noqa: F401
from tests.support.repositories import make_repository, run_git
from tests.support.scripted_agent import ScriptedAgent
from tests.support.window import choose, click, find, linked, press, type_text, until, words

CART = "def total(prices):\n    return sum(prices)\n"
FILES = {"shop/cart.py": CART, "shop/old.py": "NAME = 'shop'\n", ".gitignore": ".env\n"}
WORK = [
    {"write": "shop/cart.py", "text": CART.replace("sum(prices)", "sum(prices) * 1.2")},
    {"write": "tests/test_cart.py", "text": "def test_total():\n    assert total([10]) == 12\n"},
    {"run": r"mv shop/old.py shop/names.py; printf '\0\1\2' > logo.png; printf '\265\307\302\274\n' > notes.txt"},
]
RULES = [
    {"when": "Name the rate", "steps": [{"write": "shop/cart.py", "text": "TAX = 1.2\n" + CART}]},
    {"when": "Finding (stray_files", "steps": [{"run": "rm cart.py.orig"}]},
    {"when": "Leave a backup", "steps": [*WORK[:1], {"write": "cart.py.orig", "text": CART}]},
    {"when": "Add tax", "steps": WORK},
    {"when": "Keep a secret", "steps": [{"write": ".env", "text": "KEY=1"}, {"write": "a.txt", "text": "a\n"}]},
]


class PaneDriver:
    def __init__(self, link, repository, agent):
        self.link, self.repository, self.agent = link, repository, agent
        self.pane = ReviewPane(link)
        self.pane.resize(450, 700)
        self.pane.show()
        self.view = self.pane.changes.view

    async def set(self, key, value):
        await self.link.call(SetProject(project="shop", key=key, value=value))

    async def finish(self, brief):
        """Runs a task to its end and shows it."""
        task = await self.link.call(
            StartTask(project="shop", spec=TaskSpec(title=brief.upper(), brief=brief, agent="worker"))
        )
        await self.link.call(WaitForProject(project="shop"))
        await until(lambda: self.now(task).evidence and not self.now(task).step)
        await self.show(task)
        return self.now(task)

    async def show(self, task):
        self.pane.show_task(task.conversation)
        await until(lambda: self.pane.changes.commit)
        await self.focus()

    async def focus(self):
        self.pane.activateWindow()
        await until(self.pane.isActiveWindow)
        self.pane.setFocus()

    def now(self, task):
        known = self.link.conversations.get(task.conversation)
        return known.task if known else task

    async def menu(self, entry):
        await click(self.pane, "More actions for this task")
        await choose(entry)

    async def dialog(self):
        dialog = await until(lambda: find(self.pane, Dialog))
        dialog.activateWindow()
        await until(dialog.isActiveWindow)
        return dialog


@pytest.fixture
async def driver(tmp_path):
    repository, agent = make_repository(tmp_path / "shop", FILES), ScriptedAgent(tmp_path / "agent", RULES)
    with engine_in_thread(tmp_path / "home"):
        async with linked(tmp_path / "home") as link:
            await link.call(AddAgent(name="worker", command=agent.command()))
            await link.call(AddProject(source=str(repository)))
            driver = PaneDriver(link, repository, agent)
            yield driver
            driver.pane.hide()
            driver.pane.deleteLater()
        link.deleteLater()  # or the garbage collector might end it from an engine's thread


def keys(names):
    for name in names.split():
        press(name)


@pytest.mark.slow
async def test_a_finding_shows_above_the_diff_and_on_its_file_and_one_click_sends_it(driver):
    task = await driver.finish("Leave a backup")
    sentence = "It adds a backup file: cart.py.orig"
    assert sentence in words(driver.pane.changes.findings)
    press("M")
    assert (driver.view.row.file.path, driver.view.spoken()) == ("cart.py.orig", sentence)
    await click(driver.pane, "Send to worker")
    await until(lambda: not driver.now(task).findings and [file.marks for file in driver.view.files] == [[]])
    assert not driver.pane.changes.findings.isVisible()


async def test_a_whole_review_by_keyboard_alone(driver):
    await driver.set("check", "echo all good")
    task, view = await driver.finish("Add tax"), driver.view
    assert {file.path: file.labels() for file in view.files} == {
        "shop/cart.py": [],
        "shop/names.py": ["Renamed"],
        "tests/test_cart.py": ["New"],
        "logo.png": ["New", "Binary"],
        "notes.txt": ["New", "GBK"],
    }
    assert {"Check passed", "Merges cleanly"} <= set(words(driver.pane).splitlines())

    press("Ctrl+F")
    type_text("PRICES")
    await until(lambda: "1 of 3" in words(driver.pane))
    keys("Esc Home N J C")
    type_text("Name the rate")
    keys("Return ] V N C")
    type_text("Test an empty cart too")
    keys("Return T Down Return V V")
    assert "3 of 5 viewed" in words(driver.pane)
    press("Ctrl+Return")
    await driver.dialog()
    type_text("Nearly")
    press("Esc")
    await driver.focus()
    press("Ctrl+Return")
    await driver.dialog()
    type_text(" there")
    press("Ctrl+Return")

    await until(lambda: driver.pane.changes.commit != task.evidence.commit and driver.now(task).state == "finished")
    _, review = (str(each["prompt"]) for each in driver.agent.requests("session/prompt"))
    for part in ("Nearly there", "shop/cart.py", "sum(prices) * 1.2", "Name the rate", "Test an empty cart too"):
        assert part in review
    assert view.comments == []
    diff = await driver.link.call(GetDiff(project="shop", task=task.id))
    assert {file.path for file in diff.files if file.viewed} == {"shop/names.py", "logo.png", "notes.txt"}

    await driver.focus()
    press("R")
    await until(lambda: [file.path for file in view.files] == ["shop/cart.py"])
    await until(lambda: not driver.now(task).step)
    keys("Tab Tab")
    assert QApplication.focusWidget().accessibleName() == "Merge"
    press("Return")
    await until(lambda: driver.now(task).state == "merged")
    assert (driver.repository / "shop/cart.py").read_text().startswith("TAX = 1.2")


@pytest.mark.slow
async def test_comments_and_refusals_stay_with_their_task(driver):
    first, pane = await driver.finish("Add tax"), driver.pane
    keys("N C")
    type_text("Half a thought")
    (driver.repository / "shop/cart.py").write_text("my own edit\n")
    await click(pane, "Merge")
    await until(lambda: "in the way: shop/cart.py" in words(pane.footer))

    second = await driver.finish("Only look around")
    assert (driver.view.comments, "in the way" in words(pane)) == ([], False)
    assert "This task changed no files" in words(pane)
    await click(pane, "Accept")
    await until(lambda: driver.now(second).state == "accepted")

    await driver.show(first)
    assert [comment.text for comment in driver.view.comments] == ["Half a thought"]
    assert "in the way: shop/cart.py" in words(pane.footer)
    run_git(driver.repository, "restore", ".")
    Path(first.worktree, "unseen.txt").write_text("Not on screen yet\n")
    await click(pane, "Merge")
    await until(lambda: "has changed since you reviewed it" in words(pane.footer))
    await until(lambda: "unseen.txt" in driver.view.diff_rows.headers)
    await until(lambda: driver.now(first).state == "finished")
    await until(lambda: first.evidence.commit != pane.changes.commit == driver.now(first).evidence.commit)
    await click(pane, "Merge")
    await until(lambda: driver.now(first).state == "merged")
    assert "in the way" not in words(pane)

    await driver.menu("Revert the merge…")
    await click(await driver.dialog(), "Revert")
    await until(lambda: "T1 was reverted." in words(pane))
    assert (driver.repository / "shop/cart.py").read_text() == CART


async def test_a_failed_check_shows_its_output_and_passes_after_the_persons_own_edit(driver, tmp_path):
    await driver.set("check_retries", 0)
    await driver.set("check", r"test -f fixed || { printf '\033[31mnot fixed\033[0m'; exit 1; }")
    task, pane = await driver.finish("Add tax"), driver.pane
    QTest.mouseClick(find(pane.footer, QLabel, "Check failed"), Qt.MouseButton.LeftButton)
    await until(lambda: "not fixed" in pane.checks.output.toPlainText().splitlines())

    preferences().set(editor="no-such-editor --wait")
    await driver.menu("Open in editor")
    await until(lambda: "no-such-editor is not installed" in words(pane.footer))
    preferences().set(editor=f"""'{sys.executable}' -c 'import sys; open(sys.argv[1] + "/fixed", "w")'""")
    await driver.menu("Open in editor")
    await until(Path(task.worktree, "fixed").exists)
    await click(pane, "Check again")
    await until(lambda: "Check passed" in words(pane.footer))

    pane.tabs.choose("details")
    await until(lambda: task.branch in words(pane.details) and "1 commit" in words(pane.details))


@pytest.mark.slow
async def test_a_task_is_tried_then_archived_with_a_warning_and_brought_back(driver):
    task = await driver.finish("Keep a secret")
    await click(driver.pane, "Try it")
    dialog = await driver.dialog()
    find(dialog, QLineEdit).setText(f"'{sys.executable}' -m http.server --bind 127.0.0.1 $PORT")
    await click(dialog, "Save and run")
    await until(lambda: f"Running at {driver.now(task).preview_url}" in words(driver.pane))
    await click(driver.pane, "Stop trying it")
    await until(lambda: "Running at" not in words(driver.pane))

    await driver.menu("Archive")
    dialog = await driver.dialog()
    assert ".env" in words(dialog)
    await click(dialog, "Archive anyway")
    await click(driver.pane, "Undo")
    await until(lambda: find(driver.pane, QAbstractButton, "Merge") and driver.now(task).worktree)
    assert Path(driver.now(task).worktree, "a.txt").exists()


@pytest.mark.slow
async def test_a_pull_request_is_opened_and_its_news_is_sent_to_the_worker(github, driver):  # noqa: F811
    task, pane = await driver.finish("Add tax"), driver.pane
    await driver.menu("Open a pull request…")
    dialog = await driver.dialog()
    await click(dialog, "Push and open")
    await until(lambda: "has no remote" in words(dialog))
    github.adopt(driver.repository)
    await click(dialog, "Push and open")
    await until(lambda: "#1 open" in words(pane.footer))

    github.add_run(task.evidence.commit, "tests", "failure")
    github.add_line_comment(1, "<b>Name the rate</b>", "shop/cart.py", 2)
    pane.tabs.choose("checks")
    await click(pane, "Ask the forge now")
    await until(lambda: "<b>Name the rate</b>" in words(pane) and "#1 CI failed" in words(pane.footer))
    await click(pane, "Send to the worker")
    await until(lambda: driver.now(task).evidence.commit != task.evidence.commit and not driver.now(task).step)
    await click(pane, "Push")
    await until(lambda: github.branches()[task.branch] != task.evidence.commit)
    assert not run_git(driver.repository, "diff", github.branches()[task.branch], driver.now(task).evidence.commit)
    await until(lambda: "#1 open" in words(pane.footer))


async def test_an_unsent_review_moves_from_the_settings_to_the_engine_and_goes_with_its_task(driver):
    task = await driver.link.call(
        StartTask(project="shop", spec=TaskSpec(title="Tax", brief="Add tax", agent="worker"))
    )
    await driver.link.call(WaitForProject(project="shop"))
    old = {"path": "shop/cart.py", "line": 2, "side": "new", "quote": "    return sum(prices) * 1.2", "text": "税率?"}
    preferences().remember("review.comments", {task.conversation: [old], "another": [old]})
    preferences().remember("review.summaries", {task.conversation: "Nearly"})
    saved = GetDraft(place=review_place(task.conversation))

    await driver.show(task)
    assert ReviewDraft.from_text(await driver.link.call(saved)) == ReviewDraft(
        comments=[LineComment(**old)], summary="Nearly"
    )
    assert preferences().recall("review.comments", {}) == {"another": [old]}
    assert preferences().recall("review.summaries", {}) == {}

    keys("Home ] N J C")
    type_text("One more")
    await driver.pane.changes.unsent.drafts.flush()
    assert "One more" not in str(preferences().values.state)
    driver.pane.hide()
    driver.pane.deleteLater()
    driver.pane = ReviewPane(driver.link)
    driver.pane.show()
    await driver.show(task)
    await click(driver.pane, "Send 2 comments…")
    dialog = await driver.dialog()
    assert dialog.summary.toPlainText() == "Nearly"
    press("Esc")

    await driver.link.call(ArchiveTask(project="shop", task=task.id))
    await driver.link.call(Delete(conversation=task.conversation))
    assert await driver.link.call(saved) == ""
