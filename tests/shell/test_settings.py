import json
import shlex
import sys
import time
import zipfile

import pytest
from PySide6.QtCore import QCoreApplication
from PySide6.QtGui import QFont, QFontMetrics
from PySide6.QtWidgets import QFileDialog

from quarterdeck.api.methods.library import ListToolServers
from quarterdeck.engine.tasks.checkouts import Checkouts
from quarterdeck.ui.preferences import Preferences, preferences
from quarterdeck.ui.shell.palette import Palette
from quarterdeck.ui.theme import theme
from quarterdeck.ui.theme.styling import latin_family
from quarterdeck.ui.widgets import Dialog, Label, LineEdit, RowList, Select, TextEdit
from tests.support.repositories import write_files
from tests.support.window import click, click_row, find, main_window, press, type_text, until, words


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_settings_read_the_same_however_they_were_saved(tmp_path, encoding):
    path = tmp_path / "settings.json"
    path.write_bytes('\r\n{"editor": "编辑器",\r\n "from_a_later_release": 1}'.encode(encoding))
    saved = Preferences()
    assert saved.load(path) is None
    saved.set(theme="dark")
    saved.forget_file()
    assert (
        json.loads(path.read_text()).items() >= {"editor": "编辑器", "from_a_later_release": 1, "theme": "dark"}.items()
    )


@pytest.mark.parametrize("damage", [b"{", b"[]", b"\x00\x00\x00\x00"])
def test_a_damaged_settings_file_is_set_aside(tmp_path, damage):
    (tmp_path / "settings.json").write_bytes(damage)
    saved = Preferences()
    message = str(saved.load(tmp_path / "settings.json"))
    saved.set(theme="dark")
    saved.forget_file()
    [kept] = tmp_path.glob("settings.damaged-*")
    assert kept.read_bytes() == damage and str(kept) in message


def test_one_bad_value_costs_only_itself(tmp_path):
    path = tmp_path / "settings.json"
    path.write_text(typed := '{"text_size": 900, "send_key": "tab", "theme": "dark", "state": {"place": ["home"]}}')
    saved = Preferences()
    message = str(saved.load(path))
    saved.forget_file()
    assert "text_size" in message and "send_key" in message
    assert (saved.values.text_size, saved.values.theme, saved.recall("place", [])) == (14, "dark", ["home"])
    assert [each.read_text() for each in tmp_path.glob("settings.damaged-*")] == [typed]
    assert json.loads(path.read_text())["theme"] == "dark"


async def test_language_theme_and_size_change_at_once(driver):
    press("Ctrl+,")
    for name, key in (("Theme", "End"), ("Text size", "End"), ("Language", "End")):
        press(key, find(driver.window, Select, name))
    assert theme().dark and driver.window.sidebar.font().pixelSize() == 20
    assert "文字大小" in words(driver.window)
    assert driver.window.sidebar.places.rows[0].title == "新建对话"
    assert QCoreApplication.translate("QPlatformTheme", "Cancel") == "取消"


async def test_the_palette_and_the_switcher_run_what_is_typed(shop):
    site = await shop.add_project("site")
    press("Ctrl+P")
    type_text("sit")
    press("Return")
    assert shop.workspace.location.project == site.id
    press("Ctrl+[")
    assert shop.workspace.location.project == shop.project.id
    preferences().set(language="zh_CN")
    press("Ctrl+K")
    type_text("switch theme")
    press("Return")
    assert theme().dark
    press("Ctrl+K")
    press("Escape")
    assert find(shop.window, Palette) is None and shop.bench.start.composer.editor.hasFocus()


async def test_a_refused_rule_keeps_what_was_typed_and_names_the_cause(shop):
    shop.workspace.open_project(shop.link, shop.project.id, "settings")
    field = find(shop.window, LineEdit, "Workers at once")
    for text in ("-3", "7"):
        field.selectAll()
        type_text(text, field)
        press("Return", field)
        if text == "-3":
            await until(lambda: "max_workers" in words(shop.window))
            assert field.text() == "-3"
    await until(lambda: shop.link.projects[shop.project.id].rules.max_workers == 7)
    await until(lambda: "max_workers" not in words(shop.window))


async def test_agents_roles_and_servers_are_added(driver):
    async def fill(section, button, **fields):
        await click_row(driver.window.page.sections, section)
        await click(driver.window, button)
        dialog = find(driver.window, Dialog)
        for name, text in fields.items():
            find(dialog, LineEdit, name.replace("_", " ")).setText(text)
        return dialog

    async def save(dialog):
        await click(dialog, "Save")
        await until(lambda: not find(driver.window, Dialog))

    driver.workspace.open_settings()
    dialog = await fill("Agents", "Add an agent", Name="mine", Command="no-such-program")
    await click(dialog, "Save")
    await until(lambda: "no-such-program" in dialog.banner.label.text())
    find(dialog, LineEdit, "Command").setText(shlex.join(driver.agent.command()))
    await save(dialog)
    await until(lambda: "It can coordinate" in words(driver.window))

    await save(await fill("Roles", "Add a role", Name="poet"))
    await click(driver.window, "Remove poet")
    await click(driver.window, "Undo")
    await until(lambda: "poet" in words(driver.window).splitlines())

    dialog = await fill("MCP servers", "Add a server", Name="docs", Command_or_URL="docs-server 'a b'")
    find(dialog, TextEdit).setPlainText("\nKEY=hush\n")
    await save(dialog)
    [server] = await driver.link.call(ListToolServers())
    assert (server.command, server.secret_names) == (["docs-server", "a b"], ["KEY"])


async def test_the_next_window_opens_where_this_one_was(shop, home):
    await shop.add_project("site")
    chat = await shop.chat("hello", "site")
    await shop.workspace.open_by_id(shop.link, chat.id)
    shop.window.resize(700, 520)
    shop.window.toggle_sidebar()
    shop.window.close()
    async with main_window(home, size=None) as window:
        await until(lambda: window.workspace.location.conversation == chat.id)
        assert window.height() == 520 and window.sidebar.isHidden()


async def test_a_burst_is_one_notification_and_the_return_has_a_summary(shop, tmp_path, monkeypatch):
    notify_send = tmp_path / "notify-send"  # stands in for libnotify's, and for a click on the notification
    notify_send.write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" >> {tmp_path}/notified\necho default\n')
    notify_send.chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    preferences().set(notifications=True)
    notifier = shop.window.notifier
    notifier.burst.setInterval(3_600_000)
    elsewhere = Label("Another program")
    elsewhere.show()
    elsewhere.activateWindow()
    await until(lambda: preferences().recall("left_at", 0.0))
    preferences().remember("left_at", time.time() - 3600)
    for title in ("One", "Two"):
        await shop.task(title)
    await until(lambda: [each.lane for each in shop.link.conversations.values()] == ["unread", "unread"])
    shop.workspace.changed.emit()
    notifier.burst.start(0)
    await until(lambda: "2 finished, 0 merged" in words(shop.window))
    title, *body = (tmp_path / "notified").read_text().partition("--\n")[2].splitlines()
    assert (title, sorted(body)) == ("2 conversations have news for you", ["One", "Two"])
    assert {row.title for row in shop.window.page.cards.rows} == {"Unread", "One", "Two"}
    await click(shop.window, "Show")
    await click_row(find(find(shop.window, Dialog), RowList), "Two")
    assert shop.link.conversations[shop.workspace.location.conversation].title == "Two"


async def test_diagnostics_are_exported(driver):
    driver.workspace.open_settings("machines")
    await click(driver.window, "Export…")
    picker = await until(lambda: find(driver.window, QFileDialog))
    picker.accept()
    await until(lambda: "quarterdeck-diagnostics" in words(driver.window))
    [archive] = driver.folder.glob("quarterdeck-diagnostics-*.zip")
    assert zipfile.is_zipfile(archive)


async def test_the_check_folders_disk_use_is_shown_and_cleared(shop, home):
    kept = Checkouts(home).of(shop.project.id, shop.project.repositories[0]).home
    write_files(kept, {"check-1/node_modules/big.js": "x" * 2_500_000})
    shop.workspace.open_project(shop.link, shop.project.id, "settings")
    await until(lambda: "2.5 MB" in words(shop.window))
    await click(shop.window, "Clean")
    await until(lambda: "2.5 MB" not in words(shop.window))
    assert not list(kept.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always name a font")
@pytest.mark.parametrize("desktop", ["Sans Serif", "Noto Sans CJK SC"])
async def test_english_is_not_drawn_in_the_chinese_font(desktop):
    font = QFont([latin_family(desktop), "Noto Sans CJK SC"])
    font.setPixelSize(20)
    assert QFontMetrics(font).horizontalAdvance("’") < 10
