"""Where the file tree stands and whether the diff has two sides, by the room that there is and the person's choice."""

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QWidget

from quarterdeck.ui.preferences import preferences
from quarterdeck.ui.review.diff_view import DiffView
from quarterdeck.ui.review.tree import FileTree
from quarterdeck.ui.widgets import IconButton, Splitter, Surface, Tr, column, toast

_ROOM_FOR_TREE = 760  # narrower than this, the tree goes above the diff and only on request
_ROOM_FOR_TWO_SIDES = 600
_ROOM_FOR_TREE_AND_TWO_SIDES = 1200
_TREE_WIDTH = 232


class Arrangement(QObject):
    """The page places `splitter` in `area` and the buttons among its tools, and calls `fit` when it is resized."""

    room_requested = Signal()  # the page is too narrow for two sides

    def __init__(self, page: QWidget, area: QWidget, tree: FileTree, view: DiffView) -> None:
        super().__init__(page)
        self._page = page
        self._area = area
        self._tree = tree
        self._view = view
        self._wide: bool | None = None
        self._tree_panel = Surface("plain", column(tree, margins=6))
        self.splitter = Splitter(self._tree_panel, view)
        self.splitter.setStretchFactor(1, 1)
        self.tree_button = IconButton("list-tree", Tr("review.show_files"), on_click=self.toggle_tree)
        self.split_button = IconButton("columns-2", Tr("review.side_by_side"), on_click=self.toggle_split)
        for button in (self.tree_button, self.split_button):
            button.setCheckable(True)

    def fit(self) -> None:
        self._choose_view()
        wide = self._page.width() >= _ROOM_FOR_TREE
        if wide != self._wide:
            self._wide = wide
            self.splitter.setOrientation(Qt.Orientation.Horizontal if wide else Qt.Orientation.Vertical)
            self._choose_tree()

    def toggle_tree(self) -> None:
        shown = self._tree_panel.isHidden()
        self._show_tree(shown)
        if self._wide:
            preferences().remember("review.tree", shown)
        (self._tree if shown else self._view).setFocus(Qt.FocusReason.ShortcutFocusReason)

    def hide_tree_if_above(self) -> None:
        if not self._wide:
            self._show_tree(False)

    def toggle_split(self) -> None:
        if self._page.width() < _ROOM_FOR_TWO_SIDES:
            offer = Tr("reading.hide_chat")
            toast(self._page, Tr("review.too_narrow"), "accent", action=offer, on_action=self._make_room)
        else:
            preferences().remember("review.split", not self._view.split)
        self._choose_view()

    def _make_room(self) -> None:
        preferences().remember("review.split", True)
        self.room_requested.emit()

    def _choose_view(self) -> None:
        split = self._page.width() >= _ROOM_FOR_TWO_SIDES and preferences().recall("review.split", False)
        self.split_button.setChecked(split)
        if split != self._view.split:
            self._view.split = split
            self._view.side = "new"
            self._view.rebuild()
            self._choose_tree()

    def _choose_tree(self) -> None:
        has_room = self._page.width() >= (_ROOM_FOR_TREE_AND_TWO_SIDES if self._view.split else _ROOM_FOR_TREE)
        self._show_tree(has_room and preferences().recall("review.tree", True))

    def _show_tree(self, shown: bool) -> None:
        self._tree_panel.setVisible(shown)
        self.tree_button.setChecked(shown)
        if self._wide:
            room = self._page.width()
            taken = _TREE_WIDTH
        else:
            room = self._area.height()
            taken = min(room // 2, 14 + len(self._tree.rows) * self._tree.sizeHintForRow(0))
        self.splitter.setSizes([taken, room - taken])
