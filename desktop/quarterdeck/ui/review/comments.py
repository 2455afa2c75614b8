"""The box in which a line comment is written."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QWidget

from quarterdeck.domain.diffs import LineComment
from quarterdeck.ui.theme import theme
from quarterdeck.ui.widgets import Button, ElidedLabel, Surface, TextEdit, Tr, column, row


class CommentEditor(Surface):
    """Writes into its comment at every key, so leaving by any road keeps the text."""

    edited = Signal()
    finished = Signal()

    def __init__(self, parent: QWidget, comment: LineComment) -> None:
        self.field = TextEdit(Tr("review.comment_placeholder", line=comment.line), comment.text, bare=True)
        hint = ElidedLabel(Tr("review.comment_hint"), "small", "muted")
        done = Button(Tr("review.comment_done"), on_click=lambda: self.finished.emit())
        super().__init__("floating", column(self.field, row(8, hint, done, grow=hint, spacing=0), spacing=2, margins=6))
        self._comment = comment
        self.setParent(parent)
        self.setFixedHeight(theme().size() * 5 + 46)
        self.field.enter_submits = True
        self.field.moveCursor(QTextCursor.MoveOperation.End)
        self.field.textChanged.connect(self._on_typed)
        self.field.submitted.connect(self.finished)
        self.field.escaped.connect(self.finished)

    def _on_typed(self) -> None:
        self._comment.text = self.field.toPlainText()
        self.edited.emit()
