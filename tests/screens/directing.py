"""A crowded board with a selection and a queue, put into the window's mirror."""

from PySide6.QtWidgets import QApplication

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.events import ConversationChanged, ConversationRemoved
from quarterdeck.domain.lanes import place
from quarterdeck.ui.model_picker import ModelPicker
from tests.screens import scene
from tests.support.window import find, until


def _copy(card, number, **fields):
    card = card.model_copy(deep=True, update={"id": f"{card.id}{number}", **fields})
    card.task.id = f"T{number}"
    card.task.model = "Opus 5.5"
    card.task.queue_rank = card.task.queue_rank and number
    return place(card)


async def directing(window, project):
    workspace, link = window.workspace, window.workspace.local
    finished = scene.task(link, "Add coupon codes to checkout")
    running = scene.task(link, "Index the catalogue for search")
    testing = Phrase.of("lanes.using_tool", title="pytest -q tests/test_search.py")
    cards = [
        _copy(finished, 7, unread=False, sandboxed=True),
        _copy(running, 8, activity=testing),
        _copy(scene.task(link, "Document coupons"), 9),
    ]
    for each in cards:
        link.apply(ConversationChanged(conversation=each))
    workspace.open_project(link, project.id)
    board = window.workbench.board
    await until(lambda: board.cards.index_of(cards[-1].id).isValid())
    board.cards.pick({cards[0].id, cards[1].id})
    yield "selection", window
    board.cards.pick(set())
    board.cards.scrollToBottom()
    yield "queue", window
    board.cards.scrollToTop()
    for each in cards:
        link.apply(ConversationRemoved(conversation=each.id))
    workspace.open_project(link, project.id, "new")
    (await until(lambda: find(window.workbench.start, ModelPicker))).showPopup()
    yield "models", (menu := await until(QApplication.activePopupWidget))
    menu.close()
