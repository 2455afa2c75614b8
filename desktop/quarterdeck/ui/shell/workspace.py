"""What the window's parts share: the engines that it shows, and where the person is."""

from dataclasses import dataclass, replace
from typing import Literal

from PySide6.QtCore import QObject, Signal

from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.lanes import Board, board_of
from quarterdeck.domain.projects import Project
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.preferences import preferences
from quarterdeck.ui.widgets import language_changed

PageName = Literal["home", "project", "inbox", "search", "settings", "developer"]
_HISTORY = 100


@dataclass(frozen=True)
class Location:
    """Where the person is in the window: a page, and what it shows."""

    page: PageName = "home"
    link: EngineLink | None = None
    project: str = ""
    conversation: str = ""  # empty for the project's coordinator
    tab: str = ""
    position: int | None = None  # of an entry to jump to


class Workspace(QObject):
    """Holds the engine links and the current location, with its history for Back and Forward."""

    moved = Signal()
    changed = Signal()  # anything that a page may show: a mirror, a connection, a setting, the language
    link_added = Signal(object)
    link_removed = Signal(object)
    demo_requested = Signal()

    def __init__(self, local: EngineLink) -> None:
        super().__init__()
        self.local = local
        self.demo: EngineLink | None = None
        self.location = Location()
        self._links: list[EngineLink] = []
        self._behind: list[Location] = []
        self._ahead: list[Location] = []
        preferences().changed.connect(self.changed)
        language_changed().connect(self.changed)
        self.add_link(local)

    @property
    def links(self) -> list[EngineLink]:
        """The demo stands in for every other engine, so that it never mixes with the person's projects."""
        return [self.demo] if self.demo else list(self._links)

    def add_link(self, link: EngineLink) -> None:
        """Shows an engine's projects. The caller starts the link."""
        self._links.append(link)
        link.changed.connect(self.changed)
        link.state_changed.connect(self.changed)
        self.link_added.emit(link)
        self.changed.emit()

    def remove_link(self, link: EngineLink) -> None:
        """The caller closes the link."""
        self._links.remove(link)
        self.demo = None if link is self.demo else self.demo
        link.changed.disconnect(self.changed)
        link.state_changed.disconnect(self.changed)
        if self.location.link is link:
            self.go(Location())
        self._behind.clear()
        self._ahead.clear()
        self.link_removed.emit(link)
        self.changed.emit()

    def enter_demo(self, link: EngineLink) -> None:
        self.demo = link
        self.add_link(link)
        self.go(Location())
        self._behind.clear()

    async def close(self) -> None:
        for link in self._links:
            await link.close()

    def projects(self) -> list[tuple[EngineLink, Project]]:
        return [
            (link, project)
            for link in self.links
            for project in sorted(link.projects.values(), key=lambda project: project.created_at)
        ]

    def assignee(self, link: EngineLink) -> str | None:
        """Whose cards to show: None for everyone's."""
        return None if preferences().values.everyone else link.account

    def board(self, link: EngineLink, project: str | None = None) -> Board:
        cards = (each for each in link.conversations.values() if project in (None, each.project))
        return board_of(cards, self.assignee(link))

    def waiting(self) -> list[tuple[EngineLink, Conversation]]:
        """What the inbox, the tray and the summary on return all count."""
        boards = {link: self.board(link) for link in self.links}
        return [
            (link, card)
            for link, board in boards.items()
            for card in (*board.needs_you, *(each for each in board.unread if each.waits_for_person))
        ]

    def unread(self) -> list[tuple[EngineLink, Conversation]]:
        """Apart from what is `waiting`, and with the coordinators' answers, which have no card."""
        return [
            (link, each)
            for link in self.links
            for each in sorted(link.conversations.values(), key=lambda each: each.changed_at)
            if each.lane == "unread"
            and not each.waits_for_person
            and (each.on_board or each.leads)
            and self.assignee(link) in (None, each.assignee)
        ]

    def go(self, location: Location, *, remember: bool = True) -> None:
        if remember and location != self.location:
            self._behind = [*self._behind[-_HISTORY:], replace(self.location, position=None)]
            self._ahead.clear()
        self.location = location
        self.moved.emit()

    def go_back(self) -> None:
        if self._behind:
            self._ahead.append(self.location)
            self.go(self._behind.pop(), remember=False)

    def go_forward(self) -> None:
        if self._ahead:
            self._behind.append(self.location)
            self.go(self._ahead.pop(), remember=False)

    def open_project(self, link: EngineLink, project: str, tab: str = "") -> None:
        self.go(Location("project", link, project, tab=tab))

    def open_conversation(self, link: EngineLink, conversation: Conversation, position: int | None = None) -> None:
        id = "" if conversation.leads else conversation.id
        self.go(Location("project", link, conversation.project, id, position=position))

    async def open_by_id(self, link: EngineLink, conversation: str, position: int | None = None) -> None:
        self.open_conversation(link, await link.conversation(conversation), position)

    def open_settings(self, section: str = "") -> None:
        self.go(Location("settings", self.location.link or self.links[0], tab=section))
