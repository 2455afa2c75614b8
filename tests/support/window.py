"""Drives real widgets on the event loop that the app uses.

A folder of window tests has this in its conftest.py:

    from tests.support.window import look, pytest_asyncio_loop_factories  # noqa: F401
"""

import asyncio
import os
import time
from contextlib import asynccontextmanager

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import pytest
from PySide6.QtCore import QEvent, Qt, qInstallMessageHandler
from PySide6.QtGui import QInputMethodEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QMenu

from quarterdeck.ui.frame.window import MainWindow
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.loop import EventLoop
from quarterdeck.ui.preferences import preferences
from quarterdeck.ui.settings_file import Settings
from quarterdeck.ui.theme import theme
from quarterdeck.ui.widgets import switch_language

PATIENCE = float(os.environ.get("QUARTERDECK_TEST_PATIENCE", 90))
# What the offscreen platform says about window-manager features that it lacks.
_OFFSCREEN_NOISE = "This plugin does not support"
_unhandled = []


def application():
    app = QApplication.instance() or QApplication([])
    app.setQuitOnLastWindowClosed(False)
    return app


def _qt_loop():
    loop = EventLoop(application())
    loop.set_exception_handler(lambda _, context: _unhandled.append(context))
    return loop


def pytest_asyncio_loop_factories(config, item):
    return {"qt": _qt_loop}


@pytest.fixture(autouse=True)
def look(qapp, qtlog, monkeypatch):
    """Light, English and default settings for each test; a failure in any background task fails it."""
    application()
    # pytest-qt would step pending tasks between a test and its teardown, when no loop is running.
    monkeypatch.setattr("pytestqt.plugin._process_events", lambda: None)

    def quieter(kind, context, message):
        if _OFFSCREEN_NOISE not in message:
            qtlog._handle_with_context(kind, context, message)

    previous = qInstallMessageHandler(quieter)
    preferences().values = Settings(notifications=False)  # none may reach the developer's desktop
    theme().apply("light")
    switch_language("en")
    yield
    for widget in qapp.topLevelWidgets():
        widget.hide()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    preferences().forget_file()
    switch_language(None)
    qInstallMessageHandler(previous)
    failures, _unhandled[:] = list(_unhandled), []
    for failure in failures:
        raise AssertionError(failure["message"]) from failure.get("exception")


@asynccontextmanager
async def linked(home):
    """An online link to the engine of this data folder."""
    link = EngineLink.to_folder(home)
    link.start()
    try:
        await until(lambda: link.online or link.problem)
        assert link.online, str(link.problem)
        yield link
    finally:
        await link.close()


async def until(condition):
    """Returns the condition's first true value."""
    __tracebackhide__ = True
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(
                "The windows say:\n" + "\n".join(filter(None, map(words, QApplication.topLevelWidgets())))
            )
        await asyncio.sleep(0.02)
    return value


def visible(root, kind):
    return [widget for widget in root.findChildren(kind) if widget.isVisible()]


def find(root, kind, name=None):
    """The first visible widget of this kind, with this accessible name or text if one is given; else None."""
    for widget in visible(root, kind):
        text = widget.text().strip() if isinstance(widget, QAbstractButton | QLabel) else None
        if name is None or name in (widget.accessibleName(), text):
            return widget
    return None


def words(root):
    """All that the visible labels say."""
    return "\n".join(label.text() for label in visible(root, QLabel))


async def click(root, name):
    """Waits for an enabled button of this name, and clicks it."""

    def ready():
        buttons = visible(root, QAbstractButton)
        return next(
            (each for each in buttons if each.isEnabled() and name in (each.accessibleName(), each.text())), None
        )

    QTest.mouseClick(await until(ready), Qt.MouseButton.LeftButton)


async def click_row(rows, title, button=Qt.MouseButton.LeftButton):
    """Waits for a `RowList` to have a row with this title, and clicks it."""
    row = await until(lambda: next((each for each in rows.rows if each.title == title and not each.heading), None))
    index = rows.index_of(row.key)
    rows.scrollTo(index)
    QTest.mouseClick(rows.viewport(), button, pos=rows.visualRect(index).center())


async def open_menu(rows, title):
    """Opens the menu of the `RowList` row with this title, by its key."""
    row = await until(lambda: next((each for each in rows.rows if each.title == title and not each.heading), None))
    rows.setCurrentIndex(rows.index_of(row.key))
    press("Shift+F10", rows)
    return await until(QApplication.activePopupWidget)


async def choose(text):
    """Waits for a menu, and clicks this entry."""
    menu = await until(lambda: isinstance(popup := QApplication.activePopupWidget(), QMenu) and popup)
    entries = {action.text().partition("\t")[0]: action for action in menu.actions()}
    QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(entries[text]).center())


def _focused():
    widget = QApplication.focusWidget()
    assert widget, "No widget has the focus"  # QTest would abort the process
    return widget


def press(keys, widget=None):
    """Presses keys such as "Ctrl+K" or "Return" in the widget that has the focus."""
    combination = QKeySequence(keys)[0]
    QTest.keyClick(widget or _focused(), combination.key(), combination.keyboardModifiers())


def type_text(text, widget=None):
    """Types ASCII in the widget that has the focus."""
    QTest.keyClicks(widget or _focused(), text)


def compose(widget, preedit="", commit=""):
    """What an input method sends."""
    event = QInputMethodEvent(preedit, [])
    event.setCommitString(commit)
    QApplication.sendEvent(widget, event)


@asynccontextmanager
async def main_window(home, size=(1280, 800)):
    """The whole window, shown and active, on the engine of this data folder."""
    link = EngineLink.to_folder(home)
    window = MainWindow(link)
    link.start()
    if size:
        window.resize(*size)
    window.come_forward()
    try:
        await until(lambda: (link.online or link.problem) and window.isActiveWindow())
        yield window
    finally:
        window.close()
        await window.finish()
        window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        await asyncio.sleep(0)
