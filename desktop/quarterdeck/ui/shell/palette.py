"""The command palette and the quick switcher: one list that narrows as the person types."""

import re
from collections.abc import Callable, Sequence

from PySide6.QtCore import QEvent, QObject, QRect, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QWidget
from shiboken6 import isValid

from quarterdeck.text.i18n import tr
from quarterdeck.ui.theme import RADIUS, theme
from quarterdeck.ui.widgets import Hairline, IconLabel, LineEdit, Row, RowList, Surface, Text, column, row

_TASK_ID = re.compile(r"t\d+")
_WIDTH = 600
_SHOWN = 60
_VISIBLE_ROWS = 11
_LIST_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


def _score(word: str, text: str) -> int | None:
    """Lower is better: the start, the start of a word, anywhere, then the letters in order. An id must be whole."""
    if _TASK_ID.fullmatch(word):
        return 0 if word in text.split() else None
    if text.startswith(word):
        return 0
    if f" {word}" in text:
        return 1
    if word in text:
        return 2
    letters = iter(text)
    return 5 if all(letter in letters for letter in word) else None


def matching(rows: Sequence[Row], query: str) -> list[Row]:
    scored = []
    for candidate in rows:
        text = f"{candidate.title} {candidate.trailing} {candidate.key.partition('#')[0]}".casefold()
        scores = [_score(word, text) for word in query.casefold().split()]
        if None not in scores:
            # A task's own id goes before a title that mentions it, and a whole name before a longer one.
            is_named = query.casefold() in (
                candidate.title.casefold(),
                candidate.trailing.rpartition(" ")[2].casefold(),
            )
            scored.append(((not is_named, sum(filter(None, scores))), candidate))
    return [candidate for _, candidate in sorted(scored, key=lambda pair: pair[0])]


class ListField(LineEdit):
    """Keeps the focus while the arrow keys and Enter work on a list."""

    def __init__(self, placeholder: Text, rows: RowList, *, bare: bool = True) -> None:
        super().__init__(placeholder, bare=bare)
        self._rows = rows
        self.returnPressed.connect(rows.open_current)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _LIST_KEYS:
            self._rows.keyPressEvent(event)
        else:
            super().keyPressEvent(event)


class Palette(QWidget):
    """Each row's `value` is what to call. A key's part before `#` matches too, so English works in any language."""

    def __init__(
        self,
        window: QWidget,
        placeholder: Text,
        rows: Sequence[Row],
        search: Callable[[str], object],
        more: Callable[[str], list[Row]] = lambda query: [],
    ) -> None:
        super().__init__(window)
        self._window = window
        self._all = rows
        self._search = search
        self._more = more  # rows that only some queries call for
        self._focused_before = QApplication.focusWidget()
        self.rows = RowList(placeholder)
        self.rows.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.rows.opened.connect(self._run)
        self.field = ListField(placeholder, self.rows)
        self.field.textChanged.connect(self._narrow)
        self.field.escaped.connect(self.dismiss)
        top = row(IconLabel("search"), self.field, margins=(15, 10), spacing=0)
        self._box = Surface("floating", column(top, Hairline(), column(self.rows, margins=6), spacing=0))
        self._box.setParent(self)
        self._box.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        window.installEventFilter(self)
        self.show()
        self._narrow()
        self.field.setFocus()

    def dismiss(self) -> None:
        if self._focused_before and isValid(self._focused_before):
            self._focused_before.setFocus()
        self.hide()
        self.deleteLater()

    def _run(self, chosen: Row) -> None:
        self.dismiss()
        chosen.value()

    def rows_for(self, query: str) -> list[Row]:
        offered = {each.key: each for each in (*self._all, *self._more(query))}
        rows = matching(list(offered.values()), query)[:_SHOWN]
        if query:
            rows.append(
                Row("#search", tr("shell.search_for", text=query), icon="search", value=lambda: self._search(query))
            )
        return rows

    def _narrow(self) -> None:
        self.rows.set_rows(self.rows_for(self.field.text().strip()))
        self.rows.select_first()
        self._place()

    def _place(self) -> None:
        self.setGeometry(self._window.rect())
        self.rows.setFixedHeight(max(0, self.rows.sizeHintForRow(0)) * min(len(self.rows.rows), _VISIBLE_ROWS))
        if layout := self._box.layout():
            layout.activate()
        width = min(_WIDTH, self.width() - 48)
        self._box.setGeometry(
            QRect((self.width() - width) // 2, self.height() // 8, width, self._box.sizeHint().height())
        )
        self.update()

    def focusNextPrevChild(self, forward: bool) -> bool:
        return True  # Tab must not wander to what lies underneath

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.dismiss()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(0, 0, 0, 110 if theme().dark else 30))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(0, 0, 0, 2))
            for spread in range(2, 26, 2):  # a shadow; Qt's effect would blur it again at every key
                shadow = self._box.geometry().adjusted(-spread, 8 - spread, spread, 8 + spread)
                painter.drawRoundedRect(shadow, RADIUS + spread, RADIUS + spread)
