"""Keeps ACP traffic while Developer mode is on, so that the inspector also has what passed before it was opened."""

from collections import deque

from PySide6.QtCore import QObject, Signal

from quarterdeck.domain.events import Traffic
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.preferences import preferences
from quarterdeck.ui.widgets import spawn

KEPT = 1000


class TrafficLog(QObject):
    """The latest messages of one engine's agents."""

    added = Signal(object)  # Traffic

    def __init__(self, link: EngineLink) -> None:
        super().__init__(link)
        self.messages: deque[Traffic] = deque(maxlen=KEPT)
        self._link = link
        self._watching = False
        link.signalled.connect(self._on_signal)
        preferences().changed.connect(self._follow_setting)
        self._follow_setting()

    @classmethod
    def of(cls, link: EngineLink) -> "TrafficLog":
        return link.findChild(cls) or cls(link)

    def _follow_setting(self) -> None:
        wanted = preferences().values.developer_mode
        if wanted and not self._watching:
            spawn(self, self._link.watch("traffic"))
        elif self._watching and not wanted:
            self._link.unwatch("traffic")
            self.messages.clear()
        self._watching = wanted

    def _on_signal(self, signal: object) -> None:
        if isinstance(signal, Traffic):
            self.messages.append(signal)
            self.added.emit(signal)
