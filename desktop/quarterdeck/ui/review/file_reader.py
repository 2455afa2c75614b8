"""One whole file, with the diff's colours, find and comments."""

import asyncio
from collections.abc import Sequence

from PySide6.QtCore import QEvent

from quarterdeck.domain.diffs import TaskFile
from quarterdeck.present.changed_file import WholeFile
from quarterdeck.present.diff_marks import DiffMark
from quarterdeck.ui.review.diff_view import DiffView
from quarterdeck.ui.review.find_bar import DiffFind, is_find_key
from quarterdeck.ui.widgets import Surface, Tr, bind_text, column, spawn


class _FileView(DiffView):
    """A file by itself is neither folded nor marked as viewed."""

    has_two_sides = False

    def toggle_fold(self) -> None:
        pass

    def toggle_viewed(self) -> None:
        pass


class FileReader(Surface):
    """Shows the lines that are wanted at once, and adds the rest of a long file after that."""

    def __init__(self) -> None:
        super().__init__()
        self.file: WholeFile | None = None
        self.view = _FileView()
        self.find_bar = DiffFind(self.view, Tr("reading.find"))
        self.setLayout(column(self.find_bar, self.view, spacing=0, grow=self.view))
        self.setFocusProxy(self.view)
        self.find_bar.closed.connect(self.view.setFocus)
        bind_text(self.view, self.view.setAccessibleName, Tr("reading.file"))

    def show_file(self, file: TaskFile, line: int | None, marks: Sequence[DiffMark] = ()) -> None:
        self.clear()
        self.file = WholeFile(file.path, file.text, line or 1)
        self.file.marks = list(marks)
        self.view.files = [self.file]
        self.view.rebuild()
        self.view.show_line(file.path, line and min(line, self.file.last_number), "new")
        spawn(self, self._fill_in(self.file), key="fill")

    def clear(self) -> None:
        self.view.close_editor()
        self.file = None
        self.view.files = []
        self.view.rebuild()

    async def _fill_in(self, file: WholeFile) -> None:
        self.view.viewport().repaint()
        await asyncio.sleep(0)
        if file is self.file and file.fill_in():
            self.view.rebuild()
        self.find_bar.count_again()

    def event(self, event: QEvent) -> bool:
        if is_find_key(event):
            return self.find_bar.take_key(event)
        return super().event(event)
