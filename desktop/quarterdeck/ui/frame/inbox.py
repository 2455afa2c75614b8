"""Everything that waits for the person, across projects and machines."""

from dataclasses import replace

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QWidget

from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.requests import Request
from quarterdeck.present.titles import title_of
from quarterdeck.ui.board.cards import card_of
from quarterdeck.ui.board.painting import SIDE, CardDelegate
from quarterdeck.ui.chat.request_card import RequestCard
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.shell import actions
from quarterdeck.ui.shell.pages import Page
from quarterdeck.ui.shell.workspace import Workspace
from quarterdeck.ui.theme import READING_WIDTH
from quarterdeck.ui.widgets import (
    STRETCH,
    Button,
    ElidedLabel,
    EmptyState,
    Header,
    Label,
    Row,
    RowList,
    ScrollPage,
    Surface,
    Tr,
    column,
    row,
    spawn,
)


class _Asking(Surface):
    """A request under the name of whoever asks."""

    def __init__(self, workspace: Workspace, link: EngineLink, request: Request) -> None:
        self.card = RequestCard(link, request)
        conversation = link.conversations.get(request.conversation)
        who = ElidedLabel(title_of(conversation) if conversation else "", "strong")
        where = ElidedLabel(actions.whereabouts(link, conversation) if conversation else "", "small", "muted")
        go = Button(
            Tr("shell.open"), "link", on_click=lambda: spawn(self, workspace.open_by_id(link, request.conversation))
        )
        super().__init__(
            "plain", column(row(who, where, STRETCH, go), self.card, spacing=6, margins=(SIDE, 0, SIDE, 16))
        )


def _section(name: Tr, found: list[tuple[EngineLink, Conversation]]) -> list[Row]:
    cards = [
        replace(
            card_of(link, each),
            key=f"{link.machine}/{each.id}",
            task=actions.whereabouts(link, each),
            value=(link, each.id),
        )
        for link, each in found
    ]
    return [Row(name.key, str(name), trailing=str(len(cards)), heading=True), *cards] if cards else []


class InboxPage(Page):
    """Open requests, answered in place, above the other cards that need the person."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.asking: dict[tuple[EngineLink, str], _Asking] = {}
        self._requests = column(spacing=0)
        self.cards = RowList(Tr("board.needs_you"))
        self.cards.setItemDelegate(CardDelegate(self.cards))
        self.cards.fit_rows()
        self.cards.opened.connect(lambda card: spawn(self, workspace.open_by_id(*card.value)))
        self.cards.menu_requested.connect(self._on_menu)
        self._page = ScrollPage(self._requests, self.cards, spacing=0, width=READING_WIDTH + 2 * SIDE)
        self._empty = EmptyState("inbox", Tr("shell.inbox_empty"), Tr("shell.inbox_empty_body"))
        self.setLayout(column(Header(Label(Tr("shell.inbox"), "strong"), STRETCH), self._page, self._empty, spacing=0))

    def refresh(self) -> None:
        waiting = self.workspace.waiting()
        mine = {(link, card.id) for link, card in waiting}
        requests = {
            (link, request.id): request
            for link in self.workspace.links
            for request in link.requests.values()
            if (link, request.conversation) in mine or self.workspace.assignee(link) is None
        }
        focused = self.window().focusWidget()
        lost_focus = False
        for key in self.asking.keys() - requests.keys():
            gone = self.asking.pop(key)
            lost_focus |= focused is not None and gone.isAncestorOf(focused)
            gone.hide()
            gone.deleteLater()
        for key, request in sorted(requests.items(), key=lambda item: item[1].at):
            if key not in self.asking:
                self.asking[key] = _Asking(self.workspace, key[0], request)
                self._requests.addWidget(self.asking[key])
                self.asking[key].show()
        asked = {(link, request.conversation) for (link, _), request in requests.items()}
        rows = _section(Tr("away.waiting"), [(link, each) for link, each in waiting if (link, each.id) not in asked])
        rows += _section(Tr("board.unread"), self.workspace.unread())
        self.cards.set_rows(rows)
        self.cards.setVisible(bool(rows))
        self._page.setVisible(bool(rows or requests))
        self._empty.setVisible(not (rows or requests))
        if lost_focus:
            self.take_focus()

    def take_focus(self) -> None:
        first = next(iter(self.asking.values()), None)
        target: QWidget = self
        if first:
            target = first.card
        elif self.cards.rows:
            target = self.cards
        target.setFocus(Qt.FocusReason.OtherFocusReason)
        self._page.ensureWidgetVisible(target)

    def _on_menu(self, card: Row, at: QPoint) -> None:
        link, id = card.value
        actions.conversation_menu(self, self.workspace, link, link.conversations[id]).popup(at)
