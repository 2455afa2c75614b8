"""The sidebar: where to go, and how much waits there."""

from collections import Counter

from PySide6.QtCore import QPoint

from quarterdeck.domain.projects import Project
from quarterdeck.present.titles import title_of
from quarterdeck.text.i18n import tr
from quarterdeck.ui.board.cards import mark_of
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.preferences import preferences
from quarterdeck.ui.shell import actions
from quarterdeck.ui.shell.branding import AppMark
from quarterdeck.ui.shell.pages import LiveView
from quarterdeck.ui.shell.workspace import Location, Workspace
from quarterdeck.ui.theme import HEADER_HEIGHT, theme
from quarterdeck.ui.widgets import (
    STRETCH,
    IconButton,
    Label,
    Mark,
    Row,
    RowList,
    Surface,
    Tabs,
    Tr,
    bind_text,
    column,
    row,
    spawn,
)

_MOST_CONVERSATIONS = 200  # the quick switcher and search reach the rest
_LEAST_EMS = 15
_COUNTED: tuple[tuple[str, Mark], ...] = (("needs_you", "needs_you"), ("in_progress", "working"), ("unread", "unread"))


def _key(link: EngineLink | None, id: str) -> str:
    return f"{link.machine if link else None}/{id}"


class _ScopeSwitch(Tabs):
    """Mine / All. It filters the whole window, so it sits in the frame."""

    def __init__(self) -> None:
        super().__init__([("mine", Tr("board.mine")), ("all", Tr("board.all"))], "segmented")
        bind_text(self, self.setToolTip, Tr("board.scope_hint"))
        self._follow()
        self.chosen.connect(lambda scope: preferences().set(everyone=scope == "all"))
        preferences().changed.connect(self._follow)

    def _follow(self) -> None:
        self.choose("all" if preferences().values.everyone else "mine")


class Sidebar(LiveView):
    """Lists projects or conversations, with counts of what waits in each."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.setProperty("surface", "sidebar")
        self.places = RowList(Tr("shell.places"))
        self.places.fit_rows()
        self.places.opened.connect(self._on_opened)
        self.switch = Tabs(
            [("projects", Tr("shell.projects")), ("conversations", Tr("shell.conversations"))], "segmented"
        )
        self.switch.choose(preferences().recall("sidebar_list", "projects"))
        self.switch.chosen.connect(self._on_switched)
        self.rows = RowList(Tr("shell.sidebar"))
        self.rows.opened.connect(self._on_opened)
        self.rows.menu_requested.connect(self._on_menu)
        name = Surface("plain", row(AppMark(20), Label("Quarterdeck", "strong"), STRETCH, spacing=6, margins=(7, 0)))
        name.setFixedHeight(HEADER_HEIGHT)
        settings = IconButton("settings", Tr("shell.settings"), on_click=workspace.open_settings)
        foot = row(settings, STRETCH, _ScopeSwitch(), margins=(3, 8, 0, 0))
        self.setLayout(
            column(
                name, self.places, 12, self.switch, 8, self.rows, foot, spacing=0, margins=(8, 0, 8, 8), grow=self.rows
            )
        )
        self.setFocusProxy(self.rows)
        self.setMaximumWidth(420)
        workspace.moved.connect(self._mark)

    def refresh(self) -> None:
        self.setMinimumWidth(_LEAST_EMS * theme().text_size)
        waiting = len(self.workspace.waiting())
        self.places.set_rows(
            [
                Row("new", tr("shell.new_conversation"), icon="square-pen"),
                Row("search", tr("shell.search"), icon="search"),
                Row("inbox", tr("shell.inbox"), icon="inbox", counts=(("needs_you", waiting),) if waiting else ()),
            ]
        )
        self.rows.set_rows(self._project_rows() if self.switch.current == "projects" else self._conversation_rows())
        self._mark()

    def _project_rows(self) -> list[Row]:
        rows = []
        links = self.workspace.links
        for link in links:
            if len(links) > 1:
                name = link.machine or tr("shell.this_machine")
                title = name if link.online else tr("shell.machine_offline", machine=name)
                rows.append(Row(_key(link, ""), title, heading=True))
            assignee = self.workspace.assignee(link)
            cards = (
                each for each in link.conversations.values() if each.on_board and assignee in (None, each.assignee)
            )
            counts = Counter((card.project, str(card.lane)) for card in cards)
            rows += [
                self._project_row(link, project, counts)
                for owner, project in self.workspace.projects()
                if owner is link
            ]
        return [*rows, Row("add", tr("shell.add_project"), icon="plus", muted=True)]

    def _project_row(self, link: EngineLink, project: Project, counts: Counter[tuple[str, str]]) -> Row:
        coordinator = link.conversations.get(project.coordinator or "")
        counted = [(lane, mark) for lane, mark in _COUNTED if link.online or mark != "working"]
        return Row(
            _key(link, project.id),
            project.name,
            icon="pause" if project.paused else "folder",
            mark="working" if coordinator and coordinator.mark == "working" and link.online else None,
            bold=bool(coordinator and coordinator.unread),
            counts=tuple((mark, counts[project.id, lane]) for lane, mark in counted if counts[project.id, lane]),
            value=(link, project.id, ""),
        )

    def _conversation_rows(self) -> list[Row]:
        found = [
            (link, each)
            for link in self.workspace.links
            for each in link.conversations.values()
            if (each.on_board or each.leads)
            and each.project in link.projects
            and self.workspace.assignee(link) in (None, each.assignee)
        ]
        found.sort(key=lambda pair: -max(pair[1].changed_at, pair[1].created_at))
        rows = [
            Row(
                _key(link, each.project if each.leads else each.id),
                title_of(each),
                detail=actions.whereabouts(link, each),
                mark=mark_of(link, each),
                bold=each.unread,
                value=(link, each.project, each.id),
            )
            for link, each in found[:_MOST_CONVERSATIONS]
        ]
        return rows or [Row("none", tr("shell.no_conversations"), heading=True)]

    def _mark(self) -> None:
        location = self.workspace.location
        self.places.mark("new" if location.tab == "new" else location.page)
        inner = location.conversation if self.switch.current == "conversations" else ""
        self.rows.mark(
            _key(location.link, inner or location.project)
            if location.page == "project" and location.tab != "new"
            else ""
        )

    def _on_switched(self, name: str) -> None:
        preferences().remember("sidebar_list", name)
        self.refresh()

    def _on_opened(self, row: Row) -> None:
        if row.key == "new":
            actions.new_conversation(self, self.workspace)
        elif row.key == "add":
            actions.add_project(self, self.workspace)
        elif row.key in ("search", "inbox"):
            self.workspace.go(Location("search" if row.key == "search" else "inbox"))
        else:
            link, project, conversation = row.value
            if conversation:
                spawn(self, self.workspace.open_by_id(link, conversation))
            else:
                self.workspace.open_project(link, project)

    def _on_menu(self, row: Row, at: QPoint) -> None:
        if row.value:
            link, project, id = row.value
            if conversation := link.conversations.get(id):
                actions.conversation_menu(self, self.workspace, link, conversation).popup(at)
            elif project in link.projects:
                actions.project_menu(self, self.workspace, link, link.projects[project]).popup(at)
