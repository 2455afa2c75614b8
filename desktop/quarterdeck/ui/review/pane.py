"""The pane beside a task's conversation."""

from functools import partial

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QHideEvent, QResizeEvent
from PySide6.QtWidgets import QStackedWidget

from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.diffs import ReviewDraft
from quarterdeck.domain.tasks import Task
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.review.actions import ActionRunner
from quarterdeck.ui.review.changes import ChangesPage
from quarterdeck.ui.review.checks import ChecksPage
from quarterdeck.ui.review.details import DetailsPage
from quarterdeck.ui.review.file_page import FilePage
from quarterdeck.ui.review.footer import Footer
from quarterdeck.ui.review.page import TaskPage
from quarterdeck.ui.review.sending import SendReviewDialog
from quarterdeck.ui.review.trying import TryPage
from quarterdeck.ui.task_actions import TASK_ACTIONS, TaskAction
from quarterdeck.ui.widgets import Hairline, Header, IconButton, Label, Menu, Surface, Tabs, Tr, column, spawn

_ROOM_FOR_EVERYTHING = 500
_PASSING_TABS = ("file", "try")

# The keys of the diff, for the list of shortcuts.
KEYS = (
    ("J, K", "review.key_line"),
    ("N, P", "review.key_change"),
    ("], [", "review.key_file"),
    ("M", "findings.key_mark"),
    ("V", "review.viewed_tip"),
    ("X", "review.key_fold"),
    ("E", "reading.key_expand"),
    ("Shift+E", "reading.expand_all"),
    ("F", "reading.open_whole"),
    ("O", "reading.open_file"),
    ("H", "reading.key_earlier_turn"),
    ("L", "reading.key_later_turn"),
    ("Shift+D", "reading.discard_this"),
    ("C", "review.add_comment"),
    ("T", "review.show_files"),
    ("S", "review.side_by_side"),
    ("R", "review.since_review"),
    ("Ctrl+F", "review.find"),
    ("Ctrl+Return", "review.key_send"),
    (TASK_ACTIONS["merge"].keys, "actions.merge"),
    (TASK_ACTIONS["approve"].keys, "actions.approve"),
    (TASK_ACTIONS["rewind"].keys, "actions.rewind"),
)


class ReviewPane(Surface):
    """A task's changes, checks and details, with its one menu and its next step."""

    conversation_requested = Signal(str)
    chat_toggled = Signal()
    menu_opening = Signal(object)  # Menu

    def __init__(self, link: EngineLink) -> None:
        super().__init__("canvas")
        self._link = link
        self._id: str | None = None
        self._conversation: Conversation | None = None
        self._actions = ActionRunner(self, link, self._commit_on_screen)
        self.changes = ChangesPage(self._actions)
        self.checks = ChecksPage(self._actions)
        self.file = FilePage(self.changes)
        self.trying = TryPage(self._actions)
        self.details = DetailsPage(link)
        self._pages: dict[str, TaskPage] = {
            "changes": self.changes,
            "file": self.file,
            "checks": self.checks,
            "try": self.trying,
            "details": self.details,
        }
        self.tabs = Tabs((name, Tr(f"review.tab_{name}")) for name in self._pages)
        self._try = IconButton("play", Tr("actions.try"), on_click=partial(self._actions.run, "try"))
        self._open = IconButton("folder-open", Tr("reading.open_file"), on_click=lambda: self.file.pick())
        self._chat = IconButton("panel-left", Tr("reading.hide_chat"), on_click=self.chat_toggled.emit)
        self._more = IconButton("ellipsis", Tr("review.more"), on_click=self._show_menu)
        header = Header(self._chat, self.tabs, gap := Label(), self._open, self._try, self._more, grow=gap)
        header.line.setContentsMargins(10, 0, 10, 0)
        header.line.setSpacing(2)
        self._stack = QStackedWidget()
        for page in self._pages.values():
            self._stack.addWidget(page)
        self.footer = Footer(self._actions)
        self.setLayout(column(header, self._stack, Hairline(), self.footer, spacing=0, grow=self._stack))
        self.setFocusProxy(self.changes)
        self.tabs.setElideMode(Qt.TextElideMode.ElideRight)
        for view in (self.changes.view, self.file.reader.view):
            view.bind("Ctrl+Return", self._review)
            view.bind("Ctrl+Enter", self._review)
            view.bind("O", self.file.pick)
        self.file.reader.view.bind("Esc", self._back_to_changes)
        for asked in (
            self.changes.file_requested,
            self.checks.output.path_activated,
            self.trying.output.path_activated,
        ):
            asked.connect(self.file.open)
        self.file.opened.connect(partial(self._show_tab, "file"))
        self.changes.arrangement.room_requested.connect(self._make_room)
        self._actions.started.connect(self._on_action_started)
        self._chat_is_shown = True
        self._hide_passing_tabs()
        self.tabs.chosen.connect(self._on_tab_chosen)
        self.changes.comments_changed.connect(self._show_footer)
        self.footer.review_requested.connect(self._review)
        self.footer.checks_requested.connect(self._show_checks)
        self._actions.changed.connect(self._on_action_changed)
        self._actions.conversation_requested.connect(self.conversation_requested)
        link.conversation_changed.connect(self._on_conversation_changed)

    def show_task(self, conversation_id: str) -> None:
        if conversation_id != self._id:
            self._hide_passing_tabs()
        self._id = conversation_id
        if known := self._link.conversations.get(conversation_id):
            self._on_conversation_changed(known)
        else:
            self.setEnabled(False)  # it still shows the task before
            spawn(self, self._fetch(conversation_id), key="fetch")

    def set_chat_shown(self, shown: bool) -> None:
        self._chat_is_shown = shown
        self._chat.set_icon("panel-left", Tr("reading.hide_chat" if shown else "reading.show_chat"))

    def _make_room(self) -> None:
        if self._chat_is_shown:
            self.chat_toggled.emit()

    def _hide_passing_tabs(self) -> None:
        """These two appear once there is something in them."""
        if self.tabs.current in _PASSING_TABS:
            self.tabs.choose("changes")
        for name in _PASSING_TABS:
            self.tabs.set_shown(name, False)

    def _show_tab(self, name: str) -> None:
        self.tabs.set_shown(name, True)
        self.tabs.choose(name)
        self._fit_header()

    def _fit_header(self) -> None:
        """In a narrow pane each further tab takes the place of a button, whose action is in the menu too."""
        further = sum(self.tabs.isTabVisible(self.tabs.index_of(name)) for name in _PASSING_TABS)
        crowding = further if self.width() < _ROOM_FOR_EVERYTHING else 0
        task = self._actions.task
        self._try.setVisible(task is not None and "try" in task.actions and crowding < 1)
        self._open.setVisible(crowding < 2)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_header()

    def _back_to_changes(self) -> None:
        self.tabs.choose("changes")
        self.changes.setFocus()

    def _on_action_started(self, name: str) -> None:
        if name == "try" and self._actions.task and not self._actions.task.preview_url:
            self._show_tab("try")
            self.trying.reload()
            self.trying.setFocus()

    async def _fetch(self, conversation_id: str) -> None:
        self._on_conversation_changed(await self._link.conversation(conversation_id))

    def _on_conversation_changed(self, conversation: Conversation) -> None:
        if conversation.id != self._id or (task := conversation.task) is None:
            return
        self._conversation = conversation
        self._actions.task = task
        self.setEnabled(True)
        for page in self._pages.values():
            page.show_task(task)
        if task.preview_url:
            self.tabs.set_shown("try", True)
        self._fit_header()
        self._try.set_icon("square" if task.preview_url else "play", TASK_ACTIONS["try"].label(task))
        self._show_footer()

    def _on_action_changed(self) -> None:
        self._show_footer()
        refusal = self._actions.refusals.get(self._id or "")
        if refusal and refusal.code == "MOVED_ON":
            self.changes.reload()

    def changeEvent(self, event: QEvent) -> None:
        # The person may be back from editing the worktree.
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow() and self._link.online:
            self.changes.reload()

    def _show_footer(self) -> None:
        if self._conversation and self._conversation.task:
            written = sum(bool(comment.text.strip()) for comment in self.changes.view.comments)
            self.footer.show_task(self._conversation, self._conversation.task, written)

    def _on_tab_chosen(self, name: str) -> None:
        self._stack.setCurrentWidget(self._pages[name])
        self.setFocusProxy(self._pages[name] if name in ("changes", *_PASSING_TABS) else self.tabs)

    def _show_checks(self, log: str) -> None:
        self.tabs.choose("checks")
        self.checks.logs.choose(log)

    def _show_menu(self) -> None:
        if self._conversation and self._conversation.task:
            menu = Menu(self)
            menu.add(Tr("reading.open_file"), self.file.pick, icon="folder-open", shortcut="Ctrl+Shift+O")
            self._actions.fill_menu(menu, self._conversation.task, self._conversation.agent)
            self.menu_opening.emit(menu)
            menu.popup_under(self._more)

    def _commit_on_screen(self) -> str | None:
        return self.changes.commit if self.changes.isVisible() else None

    def start_action(self, action: TaskAction, agent: str | None = None) -> None:
        """As from its menu, so it is about the commit on screen."""
        self._actions.start_on_shown(action, agent)

    def run_key(self, name: str) -> None:
        if self._id in self._actions.busy:
            return
        if name == "rewind":  # a running task does not offer it, and this asks to stop it first
            self._actions.attempt(TASK_ACTIONS[name].command)
        else:
            self._actions.run(name)

    def hideEvent(self, event: QHideEvent) -> None:
        if self._id and not event.spontaneous():  # the person has seen it, and gone elsewhere
            self._actions.dismiss(self._id)

    def _review(self) -> None:
        task = self._actions.task
        if task is None:
            return

        async def open_once_read() -> None:
            self._open_review(task, await self.changes.read_review(task))

        self.changes.view.close_editor()
        self.file.reader.view.close_editor()
        if self.changes.review:  # at once, so that the next key goes to the dialog
            self._open_review(task, self.changes.review)
        else:
            spawn(self, open_once_read(), key="review")

    def _open_review(self, task: Task, review: ReviewDraft) -> None:
        dialog = SendReviewDialog(self, self._link, task, review)
        dialog.edited.connect(partial(self.changes.unsent.keep, task.conversation, review))
        dialog.comments_changed.connect(self.changes.view.rebuild)
        dialog.comments_changed.connect(self.file.reader.view.rebuild)
        dialog.comments_changed.connect(self._show_footer)
        dialog.accepted.connect(self.changes.reload)
        dialog.open()
        dialog.summary.setFocus()
