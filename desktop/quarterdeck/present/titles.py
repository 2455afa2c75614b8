"""What a conversation is called in lists and on cards."""

from quarterdeck.domain.conversations import Conversation
from quarterdeck.text.i18n import tr


def title_of(conversation: Conversation) -> str:
    return conversation.title or tr("board.coordinator" if conversation.coordinator else "board.untitled")
