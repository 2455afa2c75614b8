"""Runs inside the window: notes when things reach the screen, and answers a line of JSON for each that it reads."""

import json
import sys
import time
from itertools import pairwise

from PySide6.QtCore import QEvent, QObject, QSocketNotifier, QTimer
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QApplication, QMainWindow


def _answer(value):
    print(json.dumps(value), flush=True)


class _Paints(QObject):
    """Calls `on_paint` as a paint begins. What that returns is called with the time at which it has been flushed."""

    def __init__(self, target, on_paint):
        super().__init__(target)
        self._on_paint = on_paint
        target.installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint and (then := self._on_paint()):
            QTimer.singleShot(0, lambda: then(time.monotonic()))
        return False


def _after_paint(widget, is_ready, then):
    def on_paint():
        if is_ready():
            widget.removeEventFilter(paints)
            return then
        return None

    paints = _Paints(widget, on_paint)


class Observer(QObject):
    def __init__(self):
        super().__init__(QApplication.instance())
        self._moments, self._typed, self._paints, self._watching = {}, [], 0, False
        QSocketNotifier(0, QSocketNotifier.Type.Read, self).activated.connect(self._on_question)
        QTimer.singleShot(0, self._attach)

    def _attach(self):
        self._window = next((each for each in QApplication.topLevelWidgets() if isinstance(each, QMainWindow)), None)
        if self._window is None:
            QTimer.singleShot(0, self._attach)
            return
        self._workspace = self._window.workspace
        _after_paint(self._window, lambda: True, lambda at: self._moments.update(shown=at))
        self._workspace.moved.connect(self._await_usable)
        self._await_usable()

    @property
    def _chat(self):
        return self._window.page.workbench.chat

    def _shows_end(self):
        transcript = self._chat.transcript
        last = transcript.last_entry()
        return last is not None and any(each.spot.row == last.position for each in transcript.placed)

    def _await_usable(self):
        """Usable: online, with the project's board, the composer and the end of its conversation painted."""
        if self._workspace.location.page == "project" and not self._watching:
            self._watching = True
            _after_paint(
                self._chat.transcript.viewport(),
                lambda: self._workspace.local.online and self._chat.composer.isVisible() and self._shows_end(),
                lambda at: _answer(self._moments | {"usable": at}),
            )

    def _on_question(self):
        if line := sys.stdin.readline():
            question, *arguments = json.loads(line)
            getattr(self, question)(*arguments)
        else:
            self._window.quit()

    def open(self, project, conversation):
        """The milliseconds until its last entry has been painted."""
        from quarterdeck.ui.shell.workspace import Location

        began = time.monotonic()
        _after_paint(self._chat.transcript.viewport(), self._shows_end, lambda at: _answer((at - began) * 1000))
        self._workspace.go(Location("project", self._workspace.local, project, conversation))

    def close_to_tray(self):
        """Xvfb has no tray. With one, the window closes in the same way, and only keeps `closed` to itself."""
        self._window.blockSignals(True)
        self._window.close()
        self._window.blockSignals(False)
        _answer(None)

    def reopen(self):
        """The milliseconds from a click on the tray's icon until the conversation's end has been painted."""
        assert not self._window.isVisible()
        began = time.monotonic()
        _after_paint(self._chat.transcript.viewport(), self._shows_end, lambda at: _answer((at - began) * 1000))
        self._window.notifier.summoned.emit()

    def watch_stalls(self):
        """Notes how long a timer of 10 ms goes without firing, which is how long a key press would wait."""
        self._ticks = []
        self._ticker = QTimer(self, interval=10)
        self._ticker.timeout.connect(lambda: self._ticks.append(time.monotonic()))
        self._ticker.start()
        _answer(None)

    def stalls(self):
        self._ticker.stop()
        _answer([(later - earlier) * 1000 for earlier, later in pairwise(self._ticks)])

    def open_file(self, path):
        """The milliseconds until its first lines have been painted, and until all of them can be scrolled to."""
        from quarterdeck.present.paths import FilePlace

        page = self._window.page.workbench.review.file
        page.reader.clear()
        viewport = page.reader.view.viewport()
        first = []

        def is_whole():
            file = page.reader.file
            if file and not first:  # painted at once, so no later event marks the end of that paint
                page.reader.view.paintEvent(QPaintEvent(viewport.rect()))
                first.append(time.monotonic())
            return file is not None and len(file.hunks[0].lines) == file.last_number

        began = time.monotonic()
        _after_paint(viewport, is_whole, lambda at: _answer([(first[0] - began) * 1000, (at - began) * 1000]))
        page.open(FilePlace(path))

    def shown_characters(self):
        _answer(len(self._chat.transcript.last_entry().text))

    def count_paints(self):
        def count():
            self._paints += 1

        _Paints(QApplication.instance(), count)
        _answer(None)

    def paints(self):
        _answer(self._paints)

    def watch_typing(self):
        editor = self._chat.composer.editor

        def on_paint():
            length = editor.document().characterCount() - 1
            return lambda at: self._typed.extend([at] * (length - len(self._typed)))

        _Paints(editor.viewport(), on_paint)
        self._chat.focus_composer()
        _answer(None)

    def typed(self):
        """When each character in the composer was first painted. Empties it."""
        typed, self._typed = self._typed, []
        self._chat.composer.editor.clear()
        _answer(typed)
