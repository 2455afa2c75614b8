"""Find within a conversation. The engine searches, so entries that were never loaded are found too."""

import asyncio

from quarterdeck.api.methods.search import Search
from quarterdeck.ui.chat.transcript import Transcript
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.widgets import Tr, spawn
from quarterdeck.ui.widgets.find_bar import FindBar

_TYPING_SECONDS = 0.15
_MOST_HITS = 500


class TranscriptFind(FindBar):
    """Starts at the latest entry that matches, and Enter goes to earlier ones."""

    def __init__(self, link: EngineLink, transcript: Transcript) -> None:
        super().__init__(Tr("chat.find"), -1)
        self._link = link
        self._transcript = transcript
        self.conversation = ""
        self._hits: list[int] = []
        self._at = self._block = 0

    async def search(self) -> None:
        words = self._transcript.words = self.field.text().split()
        self._transcript.marked_row = None
        self._transcript.viewport().update()
        self._hits = []
        if not words:
            self.count.set_text("")
            return
        await asyncio.sleep(_TYPING_SECONDS)
        hits = await self._link.call(Search(text=self.field.text(), conversation=self.conversation, limit=_MOST_HITS))
        self._hits = sorted({hit.position for hit in hits})
        if self._hits:
            await self._show_hit(len(self._hits) - 1, -1)
        else:
            self.show_count(0, 0, _MOST_HITS)

    def step(self, direction: int) -> None:
        """Goes through a long entry's matches before leaving it."""
        if not self._hits:
            return
        at = self._hits[self._at]
        on_screen = {each.spot.block for each in self._transcript.placed if each.spot.row == at}
        ahead = [index for index in self._transcript.matching_blocks(at) if (index - self._block) * direction > 0]
        if unseen := [index for index in ahead if index not in on_screen]:
            self._block = unseen[0 if direction > 0 else -1]
            self._transcript.show_match(at, self._block)
        else:
            spawn(self, self._show_hit((self._at + direction) % len(self._hits), direction), key="find")

    async def _show_hit(self, at: int, direction: int) -> None:
        self._at = at
        self.show_count(len(self._hits) - at, len(self._hits), _MOST_HITS)
        self._block = await self._transcript.reveal(self._hits[at], last_match=direction < 0)
