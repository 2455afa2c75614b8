"""Moving through a diff, selecting from it and commenting on it, by keyboard."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import (
    QAccessible,
    QAccessibleAnnouncementEvent,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
)

from quarterdeck.domain.diffs import LineComment
from quarterdeck.present.changed_file import LONGEST_LINE, UNKNOWN_END, ShownFile
from quarterdeck.present.diff_rows import Side
from quarterdeck.present.patch import Line, Span
from quarterdeck.text.i18n import tr
from quarterdeck.ui.review.canvas import LINE_END, DiffCanvas
from quarterdeck.ui.review.comments import CommentEditor
from quarterdeck.ui.widgets import Tr, bind_text, toast_undo

_EXPANDED_LINES = 20
_LONGEST_QUOTE = 30  # lines


class DiffCursor(DiffCanvas):
    viewed_toggled = Signal(object)  # ShownFile
    comments_changed = Signal()
    context_requested = Signal(object, object)  # ShownFile, and ranges of its new line numbers

    def __init__(self) -> None:
        super().__init__()
        self.can_comment = True
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        bind_text(self, self.setAccessibleName, Tr("review.diff"))
        self._keys: dict[str, Callable[[], object]] = {}
        for names, action in {
            "J Down": lambda: self.move_to(self.at + 1),
            "K Up": lambda: self.move_to(self.at - 1),
            "Shift+J Shift+Down": lambda: self._extend(1),
            "Shift+K Shift+Up": lambda: self._extend(-1),
            "PgDown Space": lambda: self._page(1),
            "PgUp Shift+Space": lambda: self._page(-1),
            "Home": lambda: self.move_to(0),
            "End": lambda: self.move_to(len(self.diff_rows.rows)),
            "Left": lambda: self._sideways("old"),
            "Right": lambda: self._sideways("new"),
            "N": lambda: self._to_change(1),
            "P": lambda: self._to_change(-1),
            "]": lambda: self._to_file(1),
            "[": lambda: self._to_file(-1),
            "M": self.to_next_mark,
            "V": self.toggle_viewed,
            "X": self.toggle_fold,
            "E": self.expand,
            "Shift+E": self.expand_all,
            "C": self.comment,
            "Return Enter": self._activate,
            "Del Backspace": self.delete_comment,
            "Ctrl+C": self.copy,
            "Ctrl+A": self._select_file,
            "Esc": lambda: self.move_to(self.at),
        }.items():
            self._keys |= dict.fromkeys(names.split(), action)

    def bind(self, key: str, action: Callable[[], object]) -> None:
        self._keys[key] = action

    def move_to(self, index: int) -> None:
        self.at = max(0, min(index, len(self.diff_rows.rows) - 1))
        self.selection = None
        if row := self.row:
            self.reveal(self.at)
            self.reached.emit(row.file.path)
            if QAccessible.isActive():
                QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, self.spoken()))
        self.viewport().update()

    def spoken(self) -> str:
        row = self.diff_rows.rows[self.at]
        if line := row.line(self.side):
            key = {"+": "review.line_added", "-": "review.line_removed"}.get(line.sign, "review.line_kept")
            return tr(key, line=line.new or line.old, text=line.text[:LONGEST_LINE])
        if row.hidden:
            return row.hidden_words
        return row.comment.text if row.comment else row.text or ", ".join([row.file.path, *row.file.labels()])

    def show_file(self, path: str) -> None:
        self.verticalScrollBar().setValue(self.diff_rows.tops[self.diff_rows.headers[path]])
        self.move_to(self.diff_rows.headers[path])

    def show_line(self, path: str, number: int | None, side: str) -> None:
        """Goes to the file's top if the diff does not have the line."""
        file = next(each for each in self.files if each.path == path)
        lines = (line for hunk in file.hunks for line in hunk.lines)
        if number and (line := next((each for each in lines if getattr(each, side) == number), None)):
            self.select_in(file, line, (0, 0))
        else:
            self._fold(file, False)
            self.show_file(path)

    def to_next_mark(self) -> None:
        """After the last comes the first. A folded file with marks is opened on the way."""
        rows = self.diff_rows.rows
        for index in (*range(self.at + 1, len(rows)), *range(min(self.at + 1, len(rows)))):
            row = rows[index]
            if row.file.folded and row.file.marks:
                self._fold(row.file, False)
                self.to_next_mark()
                return
            if row.kind == "mark":
                self.verticalScrollBar().setValue(self.diff_rows.tops[index] - self.viewport().height() // 2)
                self.move_to(index)
                return

    def select_in(self, file: ShownFile, line: Line, span: Span) -> None:
        """Unfolds the file if need be, and brings the line into view."""
        if file.folded:
            self._fold(file, False)
        rows = self.diff_rows.rows
        index = next(
            at for at in range(self.diff_rows.headers[file.path], len(rows)) if line in (rows[at].old, rows[at].new)
        )
        if not self.viewport().rect().contains(self.rect_of(index)):
            self.verticalScrollBar().setValue(self.diff_rows.tops[index] - self.viewport().height() // 3)
        self.side = "old" if self.split and line.sign == "-" else "new"
        self.move_to(index)
        self.selection = (index, span[0]), (index, span[1])

    def _page(self, direction: int) -> None:
        distance = direction * self.verticalScrollBar().pageStep()
        self.verticalScrollBar().setValue(self.top + distance)
        self.move_to(self.diff_rows.row_at(self.diff_rows.tops[self.at] + distance))

    def _extend(self, direction: int) -> None:
        anchor = self.selection[0][0] if self.selection else self.at
        self.move_to(self.at + direction)
        downwards = anchor <= self.at
        self.selection = (anchor, 0 if downwards else LINE_END), (self.at, LINE_END if downwards else 0)

    def _select_file(self) -> None:
        first = self.diff_rows.headers[self.diff_rows.rows[self.at].file.path]
        end = min((at for at in self.diff_rows.headers.values() if at > first), default=len(self.diff_rows.rows))
        self.selection = (first, 0), (end - 1, LINE_END)
        self.viewport().update()

    def _sideways(self, side: Side) -> None:
        row = self.diff_rows.rows[self.at]
        if row.kind == "file" and row.file.folded != (side == "old"):
            self.toggle_fold()
        self.side = side if self.split else "new"
        self.viewport().update()

    def _to_change(self, direction: int) -> None:
        rows = self.diff_rows.rows
        for index in range(self.at + direction, len(rows) if direction > 0 else 0, direction):
            if rows[index].changed and not rows[index - 1].changed and rows[index - 1].kind not in ("comment", "mark"):
                self.verticalScrollBar().setValue(self.diff_rows.tops[index] - self.viewport().height() // 3)
                self.move_to(index)
                return

    def _to_file(self, direction: int) -> None:
        paths = [path for path, at in self.diff_rows.headers.items() if (at - self.at) * direction > 0]
        if paths:
            self.show_file(paths[0 if direction > 0 else -1])

    def _activate(self) -> None:
        if self.diff_rows.rows[self.at].kind == "file":
            self.toggle_fold()
        elif self.diff_rows.rows[self.at].hidden:
            self.expand()
        else:
            self.comment()

    def expand(self) -> None:
        """Shows more of the hidden lines at the cursor, or else of those above and below its hunk."""
        rows = self.diff_rows.rows
        file = rows[self.at].file
        if hidden := rows[self.at].hidden:
            is_last = self.at + 1 == len(rows) or rows[self.at + 1].file is not file
            above = [] if hidden.start == 1 else [hidden[:_EXPANDED_LINES]]
            below = [] if is_last else [hidden[-_EXPANDED_LINES:]]
            self.context_requested.emit(file, above + below)
            return
        gaps = [(at, row.hidden) for at, row in enumerate(rows) if row.file is file and row.hidden]
        above = [hidden[-_EXPANDED_LINES:] for at, hidden in gaps if at < self.at][-1:]
        below = [hidden[:_EXPANDED_LINES] for at, hidden in gaps if at > self.at][:1]
        if above or below:
            self.context_requested.emit(file, above + below)

    def expand_all(self) -> None:
        self.context_requested.emit(self.diff_rows.rows[self.at].file, [range(1, UNKNOWN_END)])

    def toggle_fold(self) -> None:
        file = self.diff_rows.rows[self.at].file
        self._fold(file, not file.folded)

    def _fold(self, file: ShownFile, folded: bool) -> None:
        self.close_editor()
        file.folded = folded
        self.rebuild()
        self.move_to(self.diff_rows.headers[file.path])

    def toggle_viewed(self) -> None:
        """Folds the file away and goes on to the next that is not viewed."""
        file = self.diff_rows.rows[self.at].file
        file.file.viewed = not file.file.viewed
        self._fold(file, file.file.viewed)
        self.viewed_toggled.emit(file)
        later = [each for each in self.files[self.files.index(file) :] if not each.file.viewed]
        if later:
            self.move_to(self.diff_rows.headers[later[0].path])

    def _selected_rows(self) -> range:
        rows = sorted(row for row, _ in self.selection) if self.selection else [self.at]
        return range(rows[0], rows[-1] + 1)

    def selected_text(self) -> str:
        """Without numbers and signs. With no selection, whatever the cursor is on."""
        pieces = []
        for index in self._selected_rows():
            if line := self.line_in(self.diff_rows.rows[index], self.side):
                start, end = self.selected_span(index) or (0, LINE_END)
                pieces.append(line.text.removesuffix("\r")[start : LINE_END if end > LONGEST_LINE else end])
        row = self.diff_rows.rows[self.at]
        if pieces:
            return "\n".join(pieces)
        return row.comment.text if row.comment else row.text or row.file.path

    def copy(self) -> None:
        QGuiApplication.clipboard().setText(self.selected_text())

    def comment(self) -> None:
        """Opens the comment at the cursor, or starts one on the selected lines."""
        comment = self.diff_rows.rows[self.at].comment or self._new_comment()
        if comment is None or not self.can_comment or (self.inset and self.inset[0] is comment):
            return
        self.close_editor()
        if not comment.text:
            self.comments.append(comment)
        editor = CommentEditor(self.viewport(), comment)
        editor.edited.connect(self.comments_changed)
        editor.finished.connect(self._on_editor_finished)
        self.inset = comment, editor
        self.rebuild()
        self.move_to(self.row_of(comment) or 0)
        editor.field.setFocus()

    def _new_comment(self) -> LineComment | None:
        file = self.diff_rows.rows[self.at].file
        rows = [self.diff_rows.rows[index] for index in self._selected_rows()]
        lines = [line for row in rows if row.file is file and (line := row.line(self.side))][-_LONGEST_QUOTE:]
        if not lines:
            return None
        last = lines[-1]
        quote = "\n".join(line.text.removesuffix("\r")[:LONGEST_LINE] for line in lines)
        side: Side = "new" if last.new else "old"
        return LineComment(path=file.path, line=last.new or last.old or 0, side=side, quote=quote, text="")

    def _on_editor_finished(self) -> None:
        self.setFocus()
        self.close_editor()

    def close_editor(self) -> None:
        """What was typed is already in its comment; an empty one goes."""
        if self.inset:
            editor = self.inset[1]
            self.inset = None
            editor.hide()
            editor.deleteLater()
            self.comments[:] = [comment for comment in self.comments if comment.text.strip()]
            self.rebuild()
            self.comments_changed.emit()

    def delete_comment(self) -> None:
        if comment := self.diff_rows.rows[self.at].comment:
            self.close_editor()
            self.comments[:] = [each for each in self.comments if each is not comment]
            self.rebuild()
            self.comments_changed.emit()
            toast_undo(self, Tr("review.comment_deleted"), partial(self._restore, self.comments, comment))

    def _restore(self, comments: list[LineComment], comment: LineComment) -> None:
        if comments is self.comments:
            comments.append(comment)
            self.rebuild()
            self.comments_changed.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        modifiers = event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        name = QKeySequence(modifiers.value | event.key()).toString()
        action = self._keys.get(event.text() if event.text() in ("[", "]") else name)  # AltGr on many layouts
        if action and self.diff_rows.rows:
            action()
        else:
            event.ignore()
