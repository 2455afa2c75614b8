"""Unsent reviews that an earlier release left in the window's settings."""

from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.preferences import OLD_COMMENTS, OLD_SUMMARIES, preferences
from quarterdeck.ui.widgets import spawn


def move_old_reviews(link: EngineLink) -> None:
    """On each connection, moves the reviews of this engine's tasks out of the settings."""

    async def move(conversations: list[str]) -> None:
        from quarterdeck.ui.review.unsent import UnsentReviews

        reviews = UnsentReviews(link, link)
        for conversation in conversations:
            await reviews.read(conversation)

    def on_synced() -> None:
        saved = {*preferences().recall(OLD_COMMENTS, {}), *preferences().recall(OLD_SUMMARIES, {})}
        conversations = [id for id in saved if id in link.conversations]
        if conversations:
            spawn(link, move(conversations), on_error=lambda error: None)  # the next connection tries again

    link.synced.connect(on_synced)
