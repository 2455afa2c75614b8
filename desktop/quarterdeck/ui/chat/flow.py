"""A row that wraps, for buttons and chips in a narrow pane. Qt ships no such layout."""

from PySide6.QtCore import QRect, QSize
from PySide6.QtWidgets import QLayout, QLayoutItem, QWidget


class Flow(QLayout):
    """Lays widgets out from left to right, and starts a new line when one does not fit."""

    def __init__(self, *widgets: QWidget, spacing: int = 8) -> None:
        super().__init__()
        self._items: list[QLayoutItem] = []
        self.setContentsMargins(0, 0, 0, 0)
        self.setSpacing(spacing)
        for widget in widgets:
            self.addWidget(widget)

    def addItem(self, item: QLayoutItem) -> None:
        self._items.append(item)

    def count(self) -> int:
        return len(self._items)

    def itemAt(self, index: int) -> QLayoutItem | None:
        return self._items[index] if 0 <= index < len(self._items) else None

    def takeAt(self, index: int) -> QLayoutItem | None:
        return self._items.pop(index) if 0 <= index < len(self._items) else None

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        return max((area.y() + area.height() for _, area in self._areas(width)), default=0)

    def sizeHint(self) -> QSize:
        return QSize(0, self.heightForWidth(1 << 20))

    def setGeometry(self, rect: QRect) -> None:
        super().setGeometry(rect)
        for item, area in self._areas(rect.width()):
            item.setGeometry(area.translated(rect.topLeft()))

    def _areas(self, width: int) -> list[tuple[QLayoutItem, QRect]]:
        items = [item for item in self._items if not item.isEmpty()]
        height = max((item.sizeHint().height() for item in items), default=0)
        areas = []
        x = 0
        y = 0
        for item in items:
            wanted = min(item.sizeHint().width(), width)
            if x + wanted > width:
                x = 0
                y = y + height + self.spacing()
            areas.append((item, QRect(x, y, wanted, height)))
            x += wanted + self.spacing()
        return areas
