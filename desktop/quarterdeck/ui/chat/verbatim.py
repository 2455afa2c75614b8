"""A command or a change, shown exactly, on a request's card."""

import math

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPaintEvent, QTextCharFormat, QTextCursor, QTextDocument, QTextFormat, QTextOption
from PySide6.QtWidgets import QTextEdit

from quarterdeck.ui.chat.editors import GrowingEdit
from quarterdeck.ui.theme import theme
from quarterdeck.ui.widgets import Tr

_LINES = 12
_MEASURED_CHARACTERS = 4000  # enough to fill those lines


class VerbatimView(GrowingEdit):
    """Tells its layout how tall it is at a width, before it has been given that width."""

    def __init__(self, text: str, *, is_patch: bool = False) -> None:
        super().__init__(Tr("chat.details"), text, mono=True, lines=_LINES)
        self._is_patch = is_patch
        self._marked_in: object = None
        self.setReadOnly(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus if len(text) > 200 else Qt.FocusPolicy.ClickFocus)
        policy = self.sizePolicy()
        policy.setVerticalPolicy(policy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        margins = self.contentsMargins()
        trial = QTextDocument()
        trial.setDefaultFont(self.font())
        trial.setDocumentMargin(self.document().documentMargin())
        option = QTextOption()
        option.setWrapMode(self.wordWrapMode())
        trial.setDefaultTextOption(option)
        trial.setPlainText(self.toPlainText()[:_MEASURED_CHARACTERS])
        trial.setTextWidth(width - margins.left() - margins.right())
        most = _LINES * self.fontMetrics().lineSpacing() + 2 * trial.documentMargin()
        return math.ceil(min(trial.size().height(), most)) + margins.top() + margins.bottom() + 2

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._is_patch and self._marked_in is not theme().colors:
            self._marked_in = theme().colors
            self._mark_changed_lines()
        super().paintEvent(event)

    def _mark_changed_lines(self) -> None:
        tints = {"+": theme().colors.added_word, "-": theme().colors.removed_word}
        marks = []
        block = self.document().begin()
        while block.isValid():
            if tint := tints.get(block.text()[:1]):
                look = QTextCharFormat()
                look.setBackground(QColor(tint))
                look.setProperty(QTextFormat.Property.FullWidthSelection, True)
                mark = QTextEdit.ExtraSelection()
                mark.cursor = QTextCursor(block)
                mark.format = look
                marks.append(mark)
            block = block.next()
        self.setExtraSelections(marks)
