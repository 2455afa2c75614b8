"""The changed files as a tree of folders."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from PySide6.QtCore import QRect, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStyle

from quarterdeck.present.changed_file import ShownFile, printable
from quarterdeck.text.i18n import tr
from quarterdeck.ui.review.drawing import paint_counts, paint_gravest_mark
from quarterdeck.ui.theme import paint_icon
from quarterdeck.ui.widgets import Tr
from quarterdeck.ui.widgets.lists import Row, RowDelegate, RowList
from quarterdeck.ui.widgets.painting import line_height, paint_text

_INDENT = 12
_ICONS = {"added": "file-plus", "deleted": "file-minus", "renamed": "file-symlink", "copied": "file-symlink"}


def tree_order(file: ShownFile) -> list[tuple[bool, str, str]]:
    """Folders come before files, at every depth."""
    *folders, name = file.path.split("/")
    return [*((False, folder.casefold(), folder) for folder in folders), (True, name.casefold(), name)]


@dataclass(frozen=True)
class _Node:
    depth: int
    file: ShownFile | None = None


class _Delegate(RowDelegate):
    def height_of(self, row: Row) -> int:
        return line_height("control") + 8

    def paint_row(self, painter: QPainter, rect: QRect, row: Row, state: QStyle.StateFlag) -> None:
        self.paint_ground(painter, rect.adjusted(0, 0, 0, -1), row, state)
        line = rect.adjusted(6 + _INDENT * row.value.depth, 0, -6, -1)
        shown = row.value.file
        viewed = row.icon == "check"
        paint_icon(
            painter, QRect(line.x(), line.y(), 14, line.height()), row.icon or "", "accent" if viewed else "muted"
        )
        line.setLeft(line.left() + 20)
        if shown:
            paint_counts(painter, line, shown.file)
            paint_gravest_mark(painter, line, shown)
        paint_text(painter, line, row.title, "control", "text" if shown and not viewed else "muted")


class FileTree(RowList):
    file_chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__(Tr("review.files"))
        self._files: Sequence[ShownFile] = ()
        self._closed: set[str] = set()
        self.setItemDelegate(_Delegate(self))
        self.setUniformItemSizes(True)
        self.opened.connect(self._on_opened)

    def show_files(self, files: Sequence[ShownFile]) -> None:
        """They must be in `tree_order`."""
        self._files = files
        self.set_rows(list(self._rows(files, "", 0)))

    def _rows(self, files: Sequence[ShownFile], prefix: str, depth: int) -> Iterator[Row]:
        folders: dict[str, list[ShownFile]] = {}
        for file in files:
            first, slash, _ = file.path.removeprefix(prefix).partition("/")
            folders.setdefault(first + slash if slash else "", []).append(file)
        for name, inside in folders.items():
            if not name:
                yield from (_file_row(file, depth) for file in inside)
                continue
            folder = _shared_folder(inside)  # a folder that holds only a folder shares its row
            closed = folder in self._closed
            title = printable(folder.removeprefix(prefix)[:-1])
            yield Row(folder, title, icon="chevron-right" if closed else "chevron-down", value=_Node(depth))
            if not closed:
                yield from self._rows(inside, folder, depth + 1)

    def _on_opened(self, row: Row) -> None:
        if row.value.file:
            self.file_chosen.emit(row.key)
        else:
            self._closed ^= {row.key}
            self.show_files(self._files)


def _shared_folder(files: Sequence[ShownFile]) -> str:
    levels = zip(*(file.path.split("/")[:-1] for file in files), strict=False)
    return "".join(f"{names[0]}/" for names in takewhile(lambda names: len(set(names)) == 1, levels))


def _file_row(shown: ShownFile, depth: int) -> Row:
    file = shown.file
    marks = [str(mark.fact.text) for mark in shown.marks[:1]]
    facts = ", ".join([*shown.labels(), *marks, *([tr("review.viewed")] if file.viewed else [])])
    icon = "check" if file.viewed else _ICONS.get(file.change, "file")
    return Row(shown.path, printable(shown.name), detail=facts, icon=icon, value=_Node(depth, shown))
