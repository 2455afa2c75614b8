"""Slash commands and `@` file mentions, offered above the composer while the person types."""

import re
from collections.abc import Sequence

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QWidget

from quarterdeck.api.methods.conversations import FindFiles, ListCommands
from quarterdeck.present.plain_text import one_line
from quarterdeck.ui.chat.documents import qt_length
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.widgets import ENTER_KEYS, Surface, TextEdit, Tr, column, spawn
from quarterdeck.ui.widgets.lists import Row, RowList

_COMMAND = re.compile(r"/[^\s/]*")
_MENTION = re.compile(r"(?<![A-Za-z0-9_.@])@[^\s@]*$")  # not within an address; Chinese needs no space before it
_LOOK_BACK = 200
_SHOWN_ROWS = 8


class Suggestions(Surface):
    """The list of completions for what is being typed."""

    def __init__(self, link: EngineLink, editor: TextEdit, anchor: QWidget) -> None:
        self.list = RowList(Tr("chat.suggestions"))
        super().__init__("floating", column(self.list, margins=4))
        self._link = link
        self._editor = editor
        self._anchor = anchor
        self.project: str | None = None
        self.conversation: str | None = None
        self._word = ""
        self.setParent(anchor)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.opened.connect(self._insert)
        editor.cursorPositionChanged.connect(self._on_moved)
        editor.installEventFilter(self)
        anchor.destroyed.connect(self.deleteLater)
        self.hide()

    def _word_at_cursor(self) -> str:
        cursor = self._editor.textCursor()
        cursor.setPosition(max(cursor.position() - _LOOK_BACK, 0), QTextCursor.MoveMode.KeepAnchor)
        before = cursor.selectedText()
        found = (_COMMAND.fullmatch(before) if cursor.position() == 0 else None) or _MENTION.search(before)
        return found[0] if found and self._editor.hasFocus() else ""

    def _on_moved(self) -> None:
        if (word := self._word_at_cursor()) != self._word:
            self._word = word
            spawn(self, self._look_up(word), key="look_up", on_error=lambda _: self.hide())

    async def _look_up(self, word: str) -> None:
        rows: list[Row] = []
        if word.startswith("/") and self.conversation:
            commands = await self._link.call(ListCommands(conversation=self.conversation))
            typed = word[1:].casefold()
            rows = [
                Row(f"/{each.name}", one_line(f"/{each.name} {each.hint}"), trailing=one_line(each.description))
                for each in sorted(commands, key=lambda each: not each.name.casefold().startswith(typed))
                if typed in each.name.casefold()
            ]
        elif word.startswith("@") and self.project:
            paths = await self._link.call(
                FindFiles(project=self.project, conversation=self.conversation, text=word[1:])
            )
            rows = [Row(f'@"{path}"' if " " in path else f"@{path}", one_line(path), icon="file") for path in paths]
        self._offer(list({row.key: row for row in rows}.values()))

    def _offer(self, rows: Sequence[Row]) -> None:
        if not rows or not self._anchor.isVisible():
            self.hide()
            return
        self.list.set_rows(rows)
        self.list.select_first()
        window = self._anchor.window()
        self.setParent(window)
        corner = self._anchor.mapTo(window, QPoint())
        height = min(min(len(rows), _SHOWN_ROWS) * self.list.sizeHintForRow(0) + 10, corner.y() - 12)
        self.setGeometry(corner.x(), corner.y() - height - 6, self._anchor.width(), height)
        self.show()
        self.raise_()

    def _insert(self, row: Row) -> None:
        cursor = self._editor.textCursor()
        cursor.setPosition(cursor.position() - qt_length(self._word), QTextCursor.MoveMode.KeepAnchor)
        cursor.insertText(row.key + " ")
        self.hide()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.FocusOut, QEvent.Type.Hide):
            self.hide()
        if not isinstance(event, QKeyEvent) or self.isHidden() or self._editor.guard.active:
            return False
        key = event.key()
        if key not in (*ENTER_KEYS, Qt.Key.Key_Tab, Qt.Key.Key_Escape, Qt.Key.Key_Up, Qt.Key.Key_Down):
            return False
        event.accept()
        if event.type() != QEvent.Type.KeyPress:
            return True
        if key == Qt.Key.Key_Escape:
            self.hide()
        elif key in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            at = (self.list.currentIndex().row() + (1 if key == Qt.Key.Key_Down else -1)) % len(self.list.rows)
            self.list.setCurrentIndex(self.list.index_of(self.list.rows[at].key))
        else:
            self.list.open_current()
        return True
