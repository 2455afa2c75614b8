"""Directing tasks from the board and the palette, and choosing a model."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from quarterdeck.api.methods.projects import SetProject
from quarterdeck.api.methods.tasks import StartTask
from quarterdeck.domain.tasks import TaskSpec
from quarterdeck.present.evidence import Fact
from quarterdeck.ui.board.card_list import CardList
from quarterdeck.ui.board.cards import Card
from quarterdeck.ui.board.new_task import NewTaskDialog
from quarterdeck.ui.model_picker import ModelPicker
from quarterdeck.ui.shell.palette import Palette, matching
from quarterdeck.ui.widgets import Dialog, LineEdit, Row, TextEdit
from tests.support.tasks import rule, writes
from tests.support.window import choose, click, find, press, type_text, until, words

LEFT = Qt.MouseButton.LeftButton


def drag(cards, source, target):
    """To just above the middle of the target."""
    start, end = (cards.visualRect(cards.index_of(key)).center() for key in (source, target))
    QTest.mousePress(cards.viewport(), LEFT, pos=start)
    QTest.mouseMove(cards.viewport(), end - QPoint(0, 4))
    QTest.mouseRelease(cards.viewport(), LEFT, pos=end - QPoint(0, 4))


def states(shop):
    return {each.title: each.task.state for each in shop.link.conversations.values() if each.task}


async def set_rules(shop, **rules):
    for key, value in rules.items():
        await shop.link.call(SetProject(project=shop.project.id, key=key, value=value))


async def test_a_drag_opens_nothing_and_narrow_cards_make_room_for_their_words():
    cards = CardList()
    warning = Fact("它修改了一个测试，而该测试的旧版本现在无法通过", "warning")
    cards.set_rows([Card(key, key, task=key, sentences=(warning,)) for key in "abc"])
    opened = []
    cards.opened.connect(opened.append)
    cards.resize(900, 500)
    cards.show()
    wide = cards.visualRect(cards.index_of("a")).height()
    cards.resize(200, 500)
    await until(lambda: cards.visualRect(cards.index_of("a")).height() > wide)
    drag(cards, "c", "a")
    assert not opened
    for key, modifier in ("a", Qt.KeyboardModifier.ControlModifier), ("c", Qt.KeyboardModifier.ShiftModifier):
        QTest.mouseClick(cards.viewport(), LEFT, modifier, cards.visualRect(cards.index_of(key)).center())
    assert [card.key for card in cards.picked] == list("abc") and not opened


def test_a_tasks_id_finds_that_task_first_and_no_longer_one():
    rows = [Row("#a", "Review of T1", trailing="shop · T11"), Row("#b", "Tax", trailing="shop · T12")]
    rows.append(Row("#c", "Coupons", trailing="shop · T1"))
    assert [row.title for row in matching(rows, "t1")] == ["Coupons", "Review of T1"]


async def test_the_queue_is_reordered_and_a_selection_cancelled(shop):
    await set_rules(shop, max_workers=1)
    shop.agent.script([rule("Busy", {"tool": "pytest -q", "kind": "execute"}, {"hang": True})])
    keys = {title: (await shop.task(title)).conversation for title in ("Busy", "One", "Two", "Three")}
    cards = shop.bench.board.cards

    def order():
        return [card.title for card in shop.lane("In progress")]

    await until(lambda: len(order()) == 4 and shop.lane("In progress")[0].detail == "pytest -q")
    drag(cards, keys["Three"], keys["One"])
    await until(lambda: order() == ["Busy", "Three", "One", "Two"])
    press("Alt+Down", cards)
    await until(lambda: order() == ["Busy", "One", "Three", "Two"])
    press("Shift+Down", cards)
    await click(shop.window, "Cancel 2")
    await click(await until(lambda: find(shop.window, Dialog)), "Cancel 2 tasks")
    await until(lambda: order() == ["Busy", "One"] and not cards.picked)

    cards.setCurrentIndex(cards.index_of(keys["Two"]))
    press("Ctrl+A", cards)
    await click(shop.window, "Archive")
    await until(lambda: not shop.lane("Done") and "Archived 2 cards." in words(shop.window))
    await click(shop.window, "Undo")
    await until(lambda: len(shop.lane("Done")) == 2)


@pytest.mark.slow
async def test_finished_tasks_are_counted_alike_and_land_from_anywhere(shop):
    await set_rules(shop, check="test ! -e Broken", check_retries=0)
    titles = ("Broken", "Palette", "Key", "Ready")
    shop.agent.script([rule(f"Write {title}", *writes({title: ""})) for title in titles])
    keys = {}
    for title in titles:
        spec = TaskSpec(title=title, brief=f"Write {title}", agent="scripted")
        keys[title] = (await shop.link.call(StartTask(project="shop", spec=spec))).conversation
    await until(lambda: len(shop.window.workspace.waiting()) == 4 and set(states(shop).values()) == {"finished"})
    assert [card.detail for card in shop.lane("Needs you")] == ["Its check failed"]

    shop.window.open_palette()
    type_text("merge T2")
    first = find(shop.window, Palette).rows.current
    assert (first.title, first.trailing) == ("Merge", "T2 · Palette")
    press("Return")
    await until(lambda: states(shop)["Palette"] == "merged")

    await shop.window.workspace.open_by_id(shop.link, keys["Broken"])
    await until(lambda: "Check failed. Tell the worker" in words(shop.window))
    await shop.window.workspace.open_by_id(shop.link, keys["Key"])
    shop.bench.focus_main()
    press("Ctrl+Shift+M")
    await until(lambda: states(shop)["Key"] == "merged")

    shop.window.workspace.open_project(shop.link, shop.project.id)
    await click(shop.window, "Approve 1 ready")
    await until(lambda: states(shop)["Ready"] == "merged")
    assert states(shop)["Broken"] == "finished"


async def test_a_new_task_runs_on_the_chosen_model_and_its_card_says_so(shop):
    shop.agent.script([rule("Brief", {"usage": 1, "size": 9, "cost": 0.5}, {"say": "Done."})])
    dialog = NewTaskDialog(shop.window, shop.link, shop.project.id)
    dialog.open()
    find(dialog, LineEdit).setText("Title")
    find(dialog, TextEdit).setPlainText("Brief")
    find(dialog, ModelPicker).showPopup()
    await choose("large")
    await click(dialog, "Start task")
    await until(lambda: [card.footnote for card in shop.lane("Unread")] == ["$0.50 · large"])
