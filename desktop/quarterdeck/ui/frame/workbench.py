"""A conversation with the board beside it, or with its review if it is a task's."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from quarterdeck.ui.board.pane import BoardPane
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.preferences import preferences
from quarterdeck.ui.shell.actions import add_developer_entries
from quarterdeck.ui.shell.workspace import Location, Workspace
from quarterdeck.ui.widgets import Menu, Splitter, Stack, Tr, spawn

if TYPE_CHECKING:
    from quarterdeck.present.paths import FilePlace
    from quarterdeck.ui.chat.pane import ConversationPane
    from quarterdeck.ui.frame.start import StartPage
    from quarterdeck.ui.review.pane import ReviewPane

_SHARES = {"board": 0.34, "review": 0.58}  # of the width, until the person drags the splitter


class Workbench(Splitter):
    """A project's two panes. Each view in them is built when it is first shown."""

    def __init__(self, workspace: Workspace, link: EngineLink) -> None:
        self.main = Stack()
        self.side = Stack()
        super().__init__(self.main, self.side)
        self._workspace = workspace
        self._link = link
        self._side_kind = ""
        self._shown: tuple[str, str, str, int | None, bool] | None = None
        self.board = BoardPane(workspace, link)
        self.main.setMinimumWidth(372)
        self.splitterMoved.connect(self._remember_share)

    @cached_property
    def chat(self) -> "ConversationPane":
        from quarterdeck.ui.chat.pane import ConversationPane

        pane = ConversationPane(self._link)
        pane.conversation_requested.connect(self.open_conversation)
        pane.menu_opening.connect(partial(add_developer_entries, self, self._workspace, self._link))
        agents = Location("settings", self._link, tab="agents")
        pane.banner.sign_in_requested.connect(lambda: self._workspace.go(agents))
        pane.transcript.path_activated.connect(self._open_path)
        return pane

    @cached_property
    def review(self) -> "ReviewPane":
        from quarterdeck.ui.review.pane import ReviewPane

        pane = ReviewPane(self._link)
        pane.conversation_requested.connect(self.open_conversation)
        pane.chat_toggled.connect(self.toggle_chat)
        pane.menu_opening.connect(self._add_conversation_menu)
        return pane

    @cached_property
    def start(self) -> "StartPage":
        from quarterdeck.ui.frame.start import StartPage

        return StartPage(self._workspace, self._link)

    def open_conversation(self, id: str) -> None:
        spawn(self, self._workspace.open_by_id(self._link, id))

    def show_location(self, location: Location) -> None:
        """Cheap when nothing has changed, so it may follow every change of the mirror."""
        starting = location.tab in ("new", "separate")
        id = "" if starting else location.conversation or self._link.projects[location.project].coordinator or ""
        conversation = self._link.conversations.get(id)
        is_task = bool(conversation and conversation.task)
        if conversation and conversation.asking and self.main.isHidden():  # its question is in the chat
            self._show_chat(True)
        if (location.project, location.tab, id, location.position, is_task) == self._shown:
            return
        self._shown = location.project, location.tab, id, location.position, is_task
        had_focus = self.main.has_focus_within()
        if id:
            self.chat.show_conversation(id, location.position)
            self.main.show_widget(self.chat)
        elif location.tab == "new":
            self.start.show_project(location.project, "chat")
            self.main.show_widget(self.start)
        else:
            self.start.show_project(location.project, "separate" if starting else "coordinator")
            self.main.show_widget(self.start)
        if is_task:
            self.review.show_task(id)
            self._show_side("review", self.review)
        else:
            self.board.show_project(location.project, location.conversation)
            self._show_side("board", self.board)
        needs_chat = location.position is not None or bool(conversation and conversation.asking)
        self._show_chat(needs_chat or not preferences().recall("chat_hidden", False))
        if had_focus:
            self.focus_main()

    def forget_place(self) -> None:
        self._shown = None

    def _show_side(self, kind: str, pane: QWidget) -> None:
        self.side.show_widget(pane)
        if kind != self._side_kind:
            self._side_kind = kind
            self.side.setVisible(not preferences().recall(f"{kind}_hidden", False))
            share = min(0.9, max(0.1, preferences().recall(f"{kind}_share", _SHARES[kind])))
            self.setSizes([round(10_000 * (1 - share)), round(10_000 * share)])

    def _remember_share(self) -> None:
        preferences().remember(f"{self._side_kind}_share", round(self.side.width() / self.width(), 3))

    def toggle_side(self) -> None:
        self.side.setVisible(self.side.isHidden())
        preferences().remember(f"{self._side_kind}_hidden", self.side.isHidden())
        self._show_chat(True)

    def toggle_chat(self) -> None:
        """Beside a task's review alone, to give that the whole width."""
        if self._side_kind == "review":
            shown = self.main.isHidden()
            if self.side.isHidden():
                self.toggle_side()
            preferences().remember("chat_hidden", not shown)
            self._show_chat(shown)
            self.focus_main()

    def _show_chat(self, shown: bool) -> None:
        """The review has the task's one menu, so the chat shows its own only without it."""
        has_review = self._side_kind == "review" and not self.side.isHidden()
        self.main.setVisible(shown or not has_review)
        if has_review:
            self.review.set_chat_shown(shown)
        if "chat" in vars(self):
            self.chat.header.menu_button.setVisible(not has_review)

    def _add_conversation_menu(self, menu: Menu) -> None:
        menu.addSeparator()
        self.chat.fill_menu(menu.submenu(Tr("reading.conversation"), icon="message-square"), task_actions=False)

    def pick_file(self) -> None:
        if self._side_kind == "review":
            self.focus_side()
            self.review.file.pick()

    def _open_path(self, place: "FilePlace") -> None:
        if self._side_kind == "review":
            self.focus_side()
            self.review.file.open(place)
        elif self._shown:
            from quarterdeck.ui.review.file_dialog import show_file_of

            spawn(self, show_file_of(self, self._link, self._shown[2], place), key="file")

    def focus_main(self) -> None:
        if self.main.isHidden():
            self.focus_side()
        elif self._shown and self._shown[2]:
            self.chat.focus_composer()
        elif self._shown:
            self.start.setFocus()

    def focus_side(self) -> None:
        if self.side.isHidden():
            self.toggle_side()
        self.side.focus_current()
        if self._side_kind == "board" and self.board.cards.current is None:
            self.board.cards.select_first()

    async def save_drafts(self) -> None:
        for name in vars(self).keys() & {"chat", "start"}:
            await getattr(self, name).composer.drafts.flush()
        if "review" in vars(self):
            await self.review.changes.unsent.drafts.flush()
