"""Unsent text. The engine keeps it; while the engine is out of reach, the window's own settings do."""

from PySide6.QtCore import QObject, QTimer

from quarterdeck.api.methods.conversations import GetDraft, SaveDraft
from quarterdeck.domain.errors import KnownError
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.preferences import preferences
from quarterdeck.ui.widgets import spawn

_SAVE_MS = 300
_STRANDED = "stranded_drafts"


def _stranded() -> dict[str, str]:
    return dict(preferences().recall(_STRANDED, {}))


class Drafts(QObject):
    """Loads and saves the text that the person has not sent."""

    def __init__(self, link: EngineLink, parent: QObject) -> None:
        super().__init__(parent)
        self._link = link
        self._unsaved: dict[str, str] = {}
        self._timer = QTimer(self, singleShot=True, interval=_SAVE_MS)
        self._timer.timeout.connect(self.save_now)
        link.synced.connect(self.save_now)

    def keep(self, place: str, text: str) -> None:
        self._unsaved[place] = text
        if not self._timer.isActive():
            self._timer.start()

    def at_hand(self, place: str) -> str | None:
        return self._unsaved.get(place, _stranded().get(place))

    async def read(self, place: str) -> str:
        text = self.at_hand(place)
        return await self._link.call(GetDraft(place=place)) if text is None else text

    def save_now(self) -> None:
        spawn(self, self.flush())

    async def flush(self) -> None:
        self._timer.stop()
        for place, text in list(self._unsaved.items()):
            others = {key: value for key, value in _stranded().items() if key != place}
            try:
                await self._link.call(SaveDraft(place=place, text=text))
            except KnownError:
                preferences().remember(_STRANDED, others | {place: text})
                continue
            if place in _stranded():
                preferences().remember(_STRANDED, others)
            if self._unsaved.get(place) == text:
                del self._unsaved[place]
