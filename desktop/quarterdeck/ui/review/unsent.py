"""Reviews that are written and not yet sent. The engine keeps them, as drafts."""

import asyncio
from weakref import WeakKeyDictionary

from pydantic import ValidationError
from PySide6.QtCore import QObject

from quarterdeck.domain.diffs import LineComment, ReviewDraft, review_place
from quarterdeck.ui.chat.drafts import Drafts
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.preferences import OLD_COMMENTS, OLD_SUMMARIES, preferences

# A read that overlaps the move could find the review in neither place.
_reading: WeakKeyDictionary[EngineLink, asyncio.Lock] = WeakKeyDictionary()


class UnsentReviews:
    """Reads and saves each task's draft review, and moves one that is still in the settings to the engine."""

    def __init__(self, link: EngineLink, parent: QObject) -> None:
        self.drafts = Drafts(link, parent)
        self._reading = _reading.setdefault(link, asyncio.Lock())

    async def read(self, conversation: str) -> ReviewDraft:
        async with self._reading:
            review = ReviewDraft.from_text(await self.drafts.read(review_place(conversation)))
            if _add_from_settings(review, conversation):
                self.keep(conversation, review)
                await self.drafts.flush()  # what the engine does not take is kept in the settings, as a draft
                _remove_from_settings(conversation)
            return review

    def keep(self, conversation: str, review: ReviewDraft) -> None:
        self.drafts.keep(review_place(conversation), review.as_text())


def _add_from_settings(review: ReviewDraft, conversation: str) -> bool:
    """Whether there was anything. What the draft already has is not added twice."""
    saved = preferences().recall(OLD_COMMENTS, {}).get(conversation, [])
    summary = str(preferences().recall(OLD_SUMMARIES, {}).get(conversation, ""))
    try:
        comments = [LineComment.model_validate(each) for each in saved]
    except (ValidationError, TypeError):  # edited by hand; it stays in the file
        return False
    review.comments += [comment for comment in comments if comment not in review.comments]
    if summary not in review.summary:
        review.summary = f"{review.summary}\n\n{summary}" if review.summary else summary
    return bool(comments or summary)


def _remove_from_settings(conversation: str) -> None:
    for key in (OLD_COMMENTS, OLD_SUMMARIES):
        others = {id: value for id, value in preferences().recall(key, {}).items() if id != conversation}
        preferences().remember(key, others)
