"""The pane beside a task's conversation."""

from functools import partial

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QStackedWidget

from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.diffs import ReviewDraft
from quarterdeck.domain.tasks import Task
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.review.actions import ActionRunner
from quarterdeck.ui.review.changes import ChangesPage
from quarterdeck.ui.review.checks import ChecksPage
from quarterdeck.ui.review.details import DetailsPage
from quarterdeck.ui.review.footer import Footer
from quarterdeck.ui.review.page import TaskPage
from quarterdeck.ui.review.sending import SendReviewDialog
from quarterdeck.ui.task_actions import TASK_ACTIONS
from quarterdeck.ui.widgets import Hairline, Header, IconButton, Label, Menu, Surface, Tabs, Tr, column, spawn

# The keys of the diff, for the list of shortcuts.
KEYS = (
    ("J, K", "review.key_line"),
    ("N, P", "review.key_change"),
    ("], [", "review.key_file"),
    ("M", "findings.key_mark"),
    ("V", "review.viewed_tip"),
    ("X", "review.key_fold"),
    ("C", "review.add_comment"),
    ("T", "review.show_files"),
    ("S", "review.side_by_side"),
    ("R", "review.since_review"),
    ("Ctrl+F", "review.find"),
    ("Ctrl+Return", "review.key_send"),
    (TASK_ACTIONS["merge"].keys, "actions.merge"),
    (TASK_ACTIONS["approve"].keys, "actions.approve"),
)


class ReviewPane(Surface):
    conversation_requested = Signal(str)

    def __init__(self, link: EngineLink) -> None:
        super().__init__("canvas")
        self._link = link
        self._id: str | None = None
        self._conversation: Conversation | None = None
        self._actions = ActionRunner(self, link, self._commit_on_screen)
        self.changes = ChangesPage(self._actions)
        self.checks = ChecksPage(self._actions)
        self.details = DetailsPage(link)
        self._pages: dict[str, TaskPage] = {"changes": self.changes, "checks": self.checks, "details": self.details}
        self.tabs = Tabs((name, Tr(f"review.tab_{name}")) for name in self._pages)
        self._try = IconButton("play", Tr("actions.try"), on_click=partial(self._actions.run, "try"))
        self._edit = IconButton("square-pen", Tr("review.open_editor"), on_click=self._actions.open_editor)
        self._more = IconButton("ellipsis", Tr("review.more"), on_click=self._show_menu)
        header = Header(self.tabs, gap := Label(), self._try, self._edit, self._more, grow=gap)
        header.line.setContentsMargins(10, 0, 10, 0)
        header.line.setSpacing(2)
        self._stack = QStackedWidget()
        for page in self._pages.values():
            self._stack.addWidget(page)
        self.footer = Footer(self._actions)
        self.setLayout(column(header, self._stack, Hairline(), self.footer, spacing=0, grow=self._stack))
        self.setFocusProxy(self.changes)
        self.changes.view.bind("Ctrl+Return", self._review)
        self.changes.view.bind("Ctrl+Enter", self._review)
        for action in TASK_ACTIONS.values():
            if action.keys:
                shortcut = QShortcut(QKeySequence(action.keys), self)
                shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
                shortcut.activated.connect(partial(self._on_action_key, action.name))
        self.tabs.chosen.connect(self._on_tab_chosen)
        self.changes.comments_changed.connect(self._show_footer)
        self.footer.review_requested.connect(self._review)
        self.footer.checks_requested.connect(self._show_checks)
        self._actions.changed.connect(self._on_action_changed)
        self._actions.conversation_requested.connect(self.conversation_requested)
        link.conversation_changed.connect(self._on_conversation_changed)

    def show_task(self, conversation_id: str) -> None:
        self._id = conversation_id
        if known := self._link.conversations.get(conversation_id):
            self._on_conversation_changed(known)
        else:
            self.setEnabled(False)  # it still shows the task before
            spawn(self, self._fetch(conversation_id), key="fetch")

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
        self._edit.setVisible(task.worktree is not None and self._link.local)
        self._try.setVisible("try" in task.actions)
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
        self.setFocusProxy(self.changes if name == "changes" else self.tabs)

    def _show_checks(self, log: str) -> None:
        self.tabs.choose("checks")
        self.checks.logs.choose(log)

    def _show_menu(self) -> None:
        if self._conversation and self._conversation.task:
            menu = Menu(self)
            self._actions.fill_menu(menu, self._conversation.task, self._conversation.agent)
            menu.popup_under(self._more)

    def _commit_on_screen(self) -> str | None:
        return self.changes.commit if self.changes.isVisible() else None

    def _on_action_key(self, name: str) -> None:
        if self._id not in self._actions.busy:
            self._actions.run(name)

    def _review(self) -> None:
        task = self._actions.task
        if task is None:
            return

        async def open_once_read() -> None:
            self._open_review(task, await self.changes.read_review(task))

        self.changes.view.close_editor()
        if self.changes.review:  # at once, so that the next key goes to the dialog
            self._open_review(task, self.changes.review)
        else:
            spawn(self, open_once_read(), key="review")

    def _open_review(self, task: Task, review: ReviewDraft) -> None:
        dialog = SendReviewDialog(self, self._link, task, review)
        dialog.edited.connect(partial(self.changes.unsent.keep, task.conversation, review))
        dialog.comments_changed.connect(self.changes.view.rebuild)
        dialog.comments_changed.connect(self._show_footer)
        dialog.accepted.connect(self.changes.reload)
        dialog.open()
        dialog.summary.setFocus()
