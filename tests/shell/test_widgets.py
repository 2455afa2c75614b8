import asyncio
import itertools
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from quarterdeck import ui
from quarterdeck.domain.errors import KnownError
from quarterdeck.present.colors import DARK, LIGHT
from quarterdeck.ui.theme import icon
from quarterdeck.ui.widgets import (
    Button,
    Dialog,
    Label,
    LineEdit,
    Row,
    RowList,
    Select,
    TextEdit,
    Tr,
    ask_text,
    current_toast,
    spawn,
    switch_language,
    toast_undo,
)
from tests.support.examples import examples
from tests.support.window import choose, click, compose, find, press, type_text, until


@pytest.fixture
def page(qtbot):
    widget = QWidget()
    qtbot.addWidget(widget)
    widget.resize(800, 600)
    widget.show()
    return widget


def luminance(color):
    channels = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in QColor(color).getRgbF()[:3]]
    return 0.2126 * channels[0] + 0.7152 * channels[1] + 0.0722 * channels[2]


@pytest.mark.parametrize("colors", [LIGHT, DARK], ids=["light", "dark"])
def test_text_has_enough_contrast_on_every_surface(colors):
    tones = ("text", "muted", "accent", "warning", "failed", "success")
    for tone, surface in itertools.product(tones, ("canvas", "sidebar", "raised", "hover", "selected")):
        low, high = sorted(luminance(getattr(colors, token)) for token in (tone, surface))
        assert (high + 0.05) / (low + 0.05) >= 4.5, (tone, surface)


def test_text_follows_the_language_until_it_is_replaced():
    label, button = Label(Tr("widgets.undo")), Button(Tr("widgets.cancel"))
    switch_language("zh_CN")
    assert (label.text(), button.text()) == ("撤销", "取消")
    label.set_text("<b>mine</b>")
    switch_language("en")
    assert (label.text(), button.text()) == ("<b>mine</b>", "Cancel")


@pytest.mark.parametrize("key", ["Return", "Enter", "Escape"])
@pytest.mark.parametrize("step", [{"preedit": "ni"}, {"commit": "你"}], ids=["composing", "committed"])
async def test_an_input_methods_keys_neither_submit_nor_cancel(page, monkeypatch, key, step):
    monkeypatch.setattr("quarterdeck.ui.widgets.edits._ECHO_SECONDS", 3600)  # however busy the machine is
    line, box = LineEdit(), TextEdit()
    box.enter_submits = True
    dialog = Dialog(page, "Title", line, box, action="Go")
    heard = []
    for signal in (line.returnPressed, line.escaped, box.submitted, box.escaped, dialog.finished):
        signal.connect(lambda: heard.append(True))
    dialog.open()
    for field in (line, box):
        compose(field, **step)
        press(key, field)
    assert not heard
    assert dialog.action_button.isEnabled()


async def test_enter_submits_once_the_input_method_is_done():
    box, sent = TextEdit(), []
    box.enter_submits = True
    box.submitted.connect(lambda: sent.append(box.toPlainText()))
    compose(box, preedit="ni")
    compose(box, commit="你")
    await until(lambda: not box.guard.active)
    press("Shift+Return", box)
    press("Return", box)
    assert sent == ["你\n"]


async def test_a_failed_dialog_stays_open_with_the_cause_and_the_text(page):
    async def refuse(text):
        raise KnownError("common.TITLE_EMPTY")

    dialog = ask_text(page, "Rename", "", "Save", refuse)
    field = find(dialog, LineEdit)
    type_text("kept", field)
    press("Return", field)
    await until(dialog.banner.isVisible)
    assert "cannot be empty" in dialog.banner.label.text()
    assert field.text() == "kept"


async def test_work_ends_with_its_widget_or_its_successor(page):
    child = QWidget(page)
    first = spawn(child, asyncio.Event().wait(), key="load")
    second = spawn(child, asyncio.Event().wait(), key="load")
    await until(first.cancelled)
    assert not second.done()
    child.deleteLater()
    await until(second.cancelled)


async def test_a_toast_undoes(page):
    undone = []
    toast_undo(page, "Archived", lambda: undone.append(True))
    await click(page, "Undo")
    assert undone and current_toast(page) is None


keys = st.lists(st.sampled_from("abcdefg"), unique=True)


@examples(60)
@given(before=keys, after=keys)
def test_a_list_keeps_its_cursor_through_any_update(before, after):
    rows = RowList("Rows")
    rows.set_rows([Row(key, key) for key in before])
    rows.select_first()
    wanted = [Row(key, key.upper()) for key in after]
    rows.set_rows(wanted)
    assert rows.rows == wanted
    if before and before[0] in after:
        assert rows.current.key == before[0]


def test_every_icon_that_the_source_names_exists():
    source = "".join(path.read_text(encoding="utf-8") for path in Path(ui.__file__).parent.rglob("*.py"))
    tables = "".join(re.findall(r"_(?:ICONS|TOOLS) = \{.*?\}", source, re.DOTALL))
    names = {
        *re.findall(r'(?:icon=|(?:IconButton|IconLabel|EmptyState|set_content)\(\s*)"([\w-]+)"', source),
        *re.findall(r'(?::|\),) "([\w-]+)"', tables),
    }
    assert "square-kanban" in names
    for name in names:
        icon(name)


async def test_a_drop_down_is_worked_by_keys_and_by_clicks(page):
    select, chosen = Select("Fruit", [("a", "Apple"), ("b", "Beech & oak"), ("c", "Cherry")], "b"), []
    select.chosen.connect(chosen.append)
    select.setParent(page)
    select.show()
    press("Space", select)
    for key in ("Down", "Return"):
        press(key, QApplication.activePopupWidget())
    QTest.mouseClick(select, Qt.MouseButton.LeftButton)
    await choose("Apple")
    assert (chosen, select.current) == (["c", "a"], "a")
