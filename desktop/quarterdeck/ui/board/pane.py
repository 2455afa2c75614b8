"""The board beside a project's chat."""

from functools import partial

from PySide6.QtCore import QPoint, QSize, QTimer

from quarterdeck.api.methods.conversations import ListConversations, ResumeInterrupted
from quarterdeck.api.methods.projects import ContinueProject, UpdateBase
from quarterdeck.api.methods.tasks import MoveTask
from quarterdeck.domain.lanes import LANES
from quarterdeck.domain.projects import Project
from quarterdeck.text.i18n import tr
from quarterdeck.ui.board.card_list import CardList
from quarterdeck.ui.board.cards import Card, card_of
from quarterdeck.ui.board.new_task import NewTaskDialog
from quarterdeck.ui.board.painting import SIDE
from quarterdeck.ui.board.selection import SelectionBar, approve_ready, ready_tasks
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.preferences import preferences
from quarterdeck.ui.shell.actions import conversation_menu
from quarterdeck.ui.shell.pages import LiveView
from quarterdeck.ui.shell.workspace import Workspace
from quarterdeck.ui.widgets import (
    STRETCH,
    Banner,
    Button,
    EmptyState,
    Header,
    IconButton,
    Label,
    Menu,
    Row,
    Surface,
    Tr,
    column,
    plain_tooltip,
    spawn,
)

_DONE_AT_FIRST = 10
_DONE_STEP = 50
_TICK_MS = 30_000
_LEAST_WIDTH = 280
_EARLIER = "earlier"


class BoardPane(LiveView):
    def __init__(self, workspace: Workspace, link: EngineLink) -> None:
        super().__init__(workspace)
        self.setProperty("surface", "sidebar")
        self._link = link
        self._project = ""
        self._done_shown = _DONE_AT_FIRST
        self.cards = CardList()
        self.selection = SelectionBar(link)
        self.selection.finished.connect(self._end_selection)
        self.cards.picked_changed.connect(self._show_selection)
        self.cards.move_requested.connect(self._move)
        self.cards.opened.connect(self._on_opened)
        self.cards.menu_requested.connect(self._on_menu)
        self.paused = Banner()
        self.interrupted = Banner()
        self.notice = Banner()
        self._banners = Surface(
            "plain", column(self.paused, self.interrupted, self.notice, margins=(SIDE, SIDE, SIDE, 0))
        )
        self._empty = EmptyState("square-kanban", "")
        add = IconButton("plus", Tr("board.new_task"), on_click=lambda: NewTaskDialog(self, link, self._project).open())
        self._approve_ready = Button("", "link", icon="list-checks", on_click=self.approve_ready)
        header = Header(Label(Tr("board.title"), "strong"), STRETCH, self._approve_ready, add)
        self.setLayout(
            column(header, self._banners, self.cards, self._empty, self.selection, spacing=0, grow=self._empty)
        )
        self.setFocusProxy(self.cards)
        self._tick = QTimer(self, singleShot=True, interval=_TICK_MS)
        self._tick.timeout.connect(self._refresh_if_visible)

    def minimumSizeHint(self) -> QSize:
        """Wider where its buttons need it, which `setMinimumWidth` would not allow."""
        return super().minimumSizeHint().expandedTo(QSize(_LEAST_WIDTH, 0))

    def show_project(self, project: str, marked: str = "") -> None:
        if project != self._project:
            self._project = project
            self._done_shown = _DONE_AT_FIRST
        self.refresh()
        self.cards.mark(marked)

    def refresh(self) -> None:
        board = self.workspace.board(self._link, self._project)
        rows: list[Row] = []
        for lane in LANES:
            cards = getattr(board, lane)
            rows.append(Row(lane, tr(f"board.{lane}"), trailing=str(len(cards)), heading=True))
            shown = cards[: self._done_shown] if lane == "done" else cards
            rows += [card_of(self._link, card) for card in shown]
        if len(board.done) > self._done_shown:
            rows.append(Row(_EARLIER, tr("board.earlier"), icon="chevron-down"))
        self.cards.set_rows(rows)
        empty = len(rows) == len(LANES)
        self.cards.setVisible(not empty)
        self._empty.setVisible(empty)
        if empty:
            self._explain_emptiness()
        self._show_banners()
        self._show_ready()
        # Only the time since a running agent's last activity ages; at rest no timer runs.
        if self._link.online and any(card.turn != "idle" for card in (*board.in_progress, *board.needs_you)):
            self._tick.start()
        else:
            self._tick.stop()

    def approve_ready(self) -> None:
        spawn(self, approve_ready(self, self._link, self._project), busy=self._approve_ready)

    def _show_ready(self) -> None:
        ready = ready_tasks(self._link, self._project)
        self._approve_ready.setVisible(bool(ready))
        self._approve_ready.set_text(Tr("selection.approve_ready", count=len(ready)))
        names = [f"{task.id}  {task.title}" for task in ready]
        self._approve_ready.setToolTip(plain_tooltip("\n".join([tr("selection.ready_means"), *names])))

    def _show_selection(self) -> None:
        known = self._link.conversations
        self.selection.show_cards([known[card.key] for card in self.cards.picked if card.key in known])

    def _end_selection(self) -> None:
        if self.selection.isAncestorOf(self.window().focusWidget() or self):
            self.cards.setFocus()
        self.cards.pick(set())

    def _move(self, task: str, before: str) -> None:
        spawn(self, self._link.call(MoveTask(project=self._project, task=task, before=before or None, last=not before)))

    def _explain_emptiness(self) -> None:
        if any(each.on_board and each.project == self._project for each in self._link.conversations.values()):
            words = Tr("board.others_title"), Tr("board.others_body"), Tr("board.show_all")
            self._empty.set_content("user", *words, lambda: preferences().set(everyone=True))
        else:
            self._empty.set_content("square-kanban", Tr("board.empty_title"), Tr("board.empty_body"))

    def _show_banners(self) -> None:
        link = self._link
        project = self._link.projects.get(self._project)
        if project and project.paused:
            go_on = ContinueProject(project=project.id)
            self.paused.show_message(
                project.paused, "warning", Tr("board.continue"), lambda: spawn(self, link.call(go_on))
            )
        else:
            self.paused.hide()
        troubles = (
            each.trouble for each in link.conversations.values() if each.project == self._project and each.on_board
        )
        if count := sum(trouble.kind == "interrupted" for trouble in troubles if trouble):
            resume = ResumeInterrupted(project=self._project)
            text = Tr("board.interrupted", count=count)
            self.interrupted.show_message(
                text, "warning", Tr("board.resume_all"), lambda: spawn(self, link.call(resume))
            )
        else:
            self.interrupted.hide()
        self._show_notice(project)
        self._banners.setVisible(not all(each.isHidden() for each in (self.paused, self.interrupted, self.notice)))

    def _show_notice(self, project: Project | None) -> None:
        if project is None or not project.notices:
            self.notice.hide()
            return
        notice = min(project.notices, key=lambda each: each.kind == "behind")  # the gravest
        if notice.kind != "behind":
            self.notice.show_message(notice.text, "warning")
            return
        update = UpdateBase(project=project.id, repository=notice.repository)
        self.notice.show_message(
            notice.text,
            "accent",
            Tr("repositories.update"),
            lambda: spawn(self, self._link.call(update), busy=self.notice.button),
        )

    def _on_opened(self, row: Row) -> None:
        if row.key == _EARLIER:
            spawn(self, self._show_earlier(), key=_EARLIER)
        else:
            spawn(self, self.workspace.open_by_id(self._link, row.key))

    def _on_menu(self, row: Row, at: QPoint) -> None:
        if isinstance(row, Card) and row.picked and len(self.cards.picked) > 1:
            menu = Menu(self)
            for name, label in self.selection.offered().items():
                menu.add(label, partial(self.selection.run, name))
            menu.popup(at)
        elif conversation := self._link.conversations.get(row.key):
            conversation_menu(self, self.workspace, self._link, conversation).popup(at)

    async def _show_earlier(self) -> None:
        known = sum(each.project == self._project for each in self._link.conversations.values())
        self._link.adopt(await self._link.call(ListConversations(project=self._project, limit=known + _DONE_STEP + 1)))
        self._done_shown += _DONE_STEP
        self.refresh()
