"""The last look at the person's comments before they go to the worker as one message."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QWidget

from quarterdeck.api.methods.tasks import SendReview
from quarterdeck.domain.diffs import LineComment, ReviewDraft
from quarterdeck.domain.tasks import Task
from quarterdeck.present.plain_text import one_line
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.widgets import (
    Dialog,
    ElidedLabel,
    Group,
    IconButton,
    ScrollPage,
    Surface,
    TextEdit,
    Tr,
    column,
    row,
)

_TALLEST_LIST = 240


class SendReviewDialog(Dialog):
    """With nothing written, it only notes the changes as reviewed."""

    edited = Signal()
    comments_changed = Signal()

    def __init__(self, parent: QWidget, link: EngineLink, task: Task, review: ReviewDraft) -> None:
        self.summary = TextEdit(Tr("review.summary_placeholder"), review.summary)
        self._list = Group()
        self._page = ScrollPage(self._list, margins=0)
        title = Tr("review.review_title", task=task.id)
        super().__init__(parent, title, self._page, self.summary, action="", submit=self._send, width=520)
        self._link = link
        self._task = task
        self._review = review
        self._comments = review.comments
        self.summary.setFixedHeight(110)
        self.summary.submitted.connect(self.submit)
        self.summary.textChanged.connect(self._name_action)
        self.summary.textChanged.connect(self._on_summary_typed)
        self.summary.moveCursor(QTextCursor.MoveOperation.End)
        self._show_comments()

    def _on_summary_typed(self) -> None:
        self._review.summary = self.summary.toPlainText()
        self.edited.emit()

    def _show_comments(self) -> None:
        rows = [self._row(comment) for comment in self._comments]
        self._list.set_rows(rows)
        self._page.setVisible(bool(rows))
        self._page.setFixedHeight(min(_TALLEST_LIST, sum(each.sizeHint().height() + 1 for each in rows) + 2))
        self._name_action()

    def _row(self, comment: LineComment) -> Surface:
        place = ElidedLabel(one_line(f"{comment.path}:{comment.line}"), "mono", "muted", middle=True)
        words = column(place, ElidedLabel(one_line(comment.text)), spacing=2)
        delete = IconButton("trash", Tr("review.delete_comment"), on_click=partial(self._delete, comment))
        return Surface("plain", row(words, delete, margins=(12, 8, 8, 8), grow=words))

    def _name_action(self) -> None:
        has_words = self._comments or self.summary.toPlainText().strip()
        self.action_button.set_text(Tr("review.send_to_worker" if has_words else "review.mark_reviewed"))

    def _delete(self, *gone: LineComment) -> None:
        self._comments[:] = [comment for comment in self._comments if comment not in gone]
        self.edited.emit()
        self.comments_changed.emit()
        self._show_comments()
        self.fit()

    async def _send(self) -> None:
        task = self._task
        text = self.summary.toPlainText().strip()
        comments = sorted(self._comments, key=lambda comment: (comment.path, comment.line))
        await self._link.call(SendReview(project=task.project, task=task.id, comments=comments, text=text))
        self.summary.clear()
        self._delete(*comments)
