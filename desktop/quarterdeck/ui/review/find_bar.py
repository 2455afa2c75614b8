"""Find within a diff, folded files included."""

import asyncio
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from PySide6.QtCore import QEvent
from PySide6.QtGui import QKeyEvent, QKeySequence

from quarterdeck.present.changed_file import LONGEST_LINE, ShownFile
from quarterdeck.present.patch import Line, Span
from quarterdeck.ui.review.diff_view import DiffView
from quarterdeck.ui.widgets import Tr, spawn
from quarterdeck.ui.widgets.find_bar import FindBar

_TYPING_SECONDS = 0.1
_MOST_HITS = 1000


class _Hit(NamedTuple):
    file: ShownFile
    line: Line
    span: Span


def _hits_in(file: ShownFile, pattern: re.Pattern[str]) -> Iterator[_Hit]:
    for hunk in file.hunks:
        for line in hunk.lines:
            yield from (_Hit(file, line, match.span()) for match in pattern.finditer(line.text, 0, LONGEST_LINE))


def is_find_key(event: QEvent) -> bool:
    return isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Find)


class DiffFind(FindBar):
    """Starts in the file that the cursor is in, and Enter goes down."""

    def __init__(self, view: DiffView, name: Tr | None = None) -> None:
        super().__init__(name or Tr("review.find"), 1)
        self._view = view
        self._hits: list[_Hit] = []
        self._at = 0

    def take_key(self, event: QEvent) -> bool:
        """While the focus is in the diff, Ctrl+F is ours and not the conversation's."""
        if event.type() == QEvent.Type.KeyPress:
            self.open()
        event.accept()
        return True

    def count_again(self) -> None:
        """After the files have changed. The reader keeps their place."""
        self._hits = []
        if self.field.text():
            spawn(self, self._collect(), key="find")

    async def search(self) -> None:
        await self._collect()
        self.step(0)

    async def _collect(self) -> None:
        view = self._view
        text = self.field.text()
        pattern = view.sought = re.compile(re.escape(text), re.IGNORECASE) if text else None
        view.viewport().update()
        self._hits = []
        if pattern is None:
            self.count.set_text("")
            return
        await asyncio.sleep(_TYPING_SECONDS)
        hits: list[_Hit] = []
        start = 0
        for file in view.files:
            if view.row and view.row.file is file:
                start = len(hits)
            if len(hits) < _MOST_HITS and pattern.search(file.file.patch):  # only such a file is parsed
                hits += islice(_hits_in(file, pattern), _MOST_HITS - len(hits))
                await asyncio.sleep(0)
        self._hits = hits
        self._at = start if start < len(hits) else 0
        self.show_count(self._at + 1, len(hits), _MOST_HITS)

    def step(self, direction: int) -> None:
        if self._hits:
            self._at = (self._at + direction) % len(self._hits)
            self.show_count(self._at + 1, len(self._hits), _MOST_HITS)
            self._view.select_in(*self._hits[self._at])
