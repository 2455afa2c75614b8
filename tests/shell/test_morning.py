"""A morning's review in the window, by keyboard alone."""

from pathlib import Path

import pytest

from quarterdeck.api.methods.conversations import Send
from quarterdeck.api.methods.projects import WaitForProject
from quarterdeck.api.methods.tasks import StartTask
from quarterdeck.domain.tasks import TaskSpec
from quarterdeck.ui.review.file_page import FilePicker
from quarterdeck.ui.widgets import Dialog, current_toast
from tests.support.tasks import rule, writes
from tests.support.window import find, press, type_text, until

CART = "".join(f"price_{number} = {number}\n" for number in range(1, 61))
RULES = [
    rule("Name this", *writes({"shop/rates.py": "VAT = 0.2\n"})),
    rule("Rewrite it", *writes({"docs.txt": "worse\n", "extra.txt": "more\n"})),
    rule("<Raise a price>", *writes({"shop/cart.py": CART.replace("= 30\n", "= 31\n")})),
    rule("<Write docs>", *writes({"docs.txt": "good\n"})),
    rule("<Leave a backup>", *writes({"c.txt": "c\n", "c.txt.orig": "c\n"})),
    rule("<Add d>", *writes({"d.txt": "d\n"})),
    rule("<Add e>", *writes({"e.txt": "e\n"})),
]
TITLES = ("Raise a price", "Write docs", "Leave a backup", "Add d", "Add e")


def keys(names):
    for name in names.split():
        press(name)


@pytest.mark.slow
async def test_five_tasks_are_read_commented_on_rewound_and_approved_by_keyboard(driver):
    await driver.add_agent()
    project = await driver.add_project(files={"shop/cart.py": CART, "shop/rates.py": "X = 0.2\n"})
    link = driver.link
    driver.agent.script(RULES)
    specs = [TaskSpec(title=title, brief=f"<{title}>", agent="scripted") for title in TITLES]
    started = {spec.title: await link.call(StartTask(project="shop", spec=spec)) for spec in specs}
    await link.call(WaitForProject(project="shop"))
    await link.call(Send(conversation=started["Write docs"].conversation, text="Rewrite it"))
    await link.call(WaitForProject(project="shop"))

    def task(title):
        return link.conversations[started[title].conversation].task

    async def go_to(title):
        press("Ctrl+P")
        type_text(title)
        press("Return")
        await until(lambda: driver.bench.review.changes.commit == task(title).evidence.commit)
        press("Ctrl+3")
        return driver.bench.review

    async def dialog():
        shown = await until(lambda: find(driver.window, Dialog))
        shown.activateWindow()
        await until(shown.isActiveWindow)

    async def back_in_the_window():
        await until(lambda: not find(driver.window, Dialog))
        driver.window.activateWindow()
        await until(driver.window.isActiveWindow)

    def paths():
        return [file.path for file in view.files]

    # Past the diff: more context, then a file that the task left alone. Both take comments.
    await until(lambda: task("Write docs").turns == [1, 2] and task("Write docs").state == "finished")
    review = await go_to("Raise a price")
    view = review.changes.view
    keys("N E")
    await until(lambda: view.files[0].hunks[0].new_start == 7)
    keys("K " * 10 + "C")
    type_text("Why twenty?")
    keys("Return O")
    type_text("rates:1")
    await until(lambda: find(driver.window, FilePicker).rows.rows[0].key == "shop/rates.py")
    press("Return")
    await until(review.file.reader.view.hasFocus)
    press("C")
    type_text("Name this")
    keys("Return Esc Ctrl+Return")
    assert [(each.path, each.line) for each in view.comments] == [("shop/cart.py", 20), ("shop/rates.py", 1)]
    await dialog()
    press("Ctrl+Return")
    await back_in_the_window()
    await until(lambda: task("Raise a price").turns == [1, 2] and task("Raise a price").state == "finished")
    await until(lambda: paths() == ["shop/cart.py", "shop/rates.py"])
    sent = ["You sent: Why twenty?", "You sent: Name this"]
    await until(lambda: [row.text for row in view.diff_rows.rows if row.kind == "mark"] == sent)

    # The second turn made it worse.
    await go_to("Write docs")
    keys("H H")
    await until(lambda: paths() == ["docs.txt"])
    press("Ctrl+Shift+R")
    await dialog()
    press("Return")
    await back_in_the_window()
    await until(lambda: task("Write docs").undoes and task("Write docs").state == "finished")

    # The finding is about one file, which goes.
    await go_to("Leave a backup")
    assert [finding.kind for finding in task("Leave a backup").findings] == ["stray_files"]
    keys("M Shift+D")
    await until(lambda: paths() == ["c.txt"] and task("Leave a backup").state == "finished")
    assert current_toast(driver.window).label.text() == "Discarded the changes to c.txt.orig."
    assert not task("Leave a backup").findings

    for title in TITLES:
        await go_to(title)
        press("Ctrl+Shift+A")
        await until(lambda title=title: task(title).approved or task(title).state == "merged")
    await until(lambda: all(task(title).state == "merged" for title in TITLES))
    root = Path(project.path)
    assert sorted(path.name for path in root.glob("*.txt*")) == ["c.txt", "d.txt", "docs.txt", "e.txt"]
    assert (root / "docs.txt").read_text() == "good\n"
