"""A project: its bar, and under it the workbench or one of its tabs."""

from dataclasses import replace
from typing import cast

from PySide6.QtWidgets import QWidget

from quarterdeck.api.methods.task_files import MakeTask
from quarterdeck.domain.conversations import Conversation
from quarterdeck.ui.frame.project_tabs import TABS, ProjectTab
from quarterdeck.ui.frame.workbench import Workbench
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.shell.actions import project_menu
from quarterdeck.ui.shell.pages import Page
from quarterdeck.ui.shell.workspace import Location, Workspace
from quarterdeck.ui.widgets import (
    STRETCH,
    Button,
    ElidedLabel,
    Header,
    IconButton,
    IconLabel,
    Stack,
    Surface,
    Tabs,
    Tr,
    bind_text,
    column,
    row,
    spawn,
)

_CHAT = "chat"


class ProjectPage(Page):
    """Shows whichever project of one engine the person has opened."""

    def __init__(self, workspace: Workspace, link: EngineLink) -> None:
        super().__init__(workspace)
        self._link = link
        self._place = Location()
        self._pages: dict[str, ProjectTab] = {}
        self._was_archived = False
        self.workbench = Workbench(workspace, link)
        self._stack = Stack()
        self._back = IconButton("arrow-left", Tr("shell.back_to_project"), on_click=self._go_to_project)
        self._name = ElidedLabel(role="strong")
        self._branch = ElidedLabel("", "mono", "muted")
        self._branch.setMaximumWidth(420)
        self.tabs = Tabs([(_CHAT, Tr("shell.overview")), *((name, text) for name, (text, _) in TABS.items())])
        self.tabs.chosen.connect(self._on_tab)
        self._side = IconButton("panel-right", Tr("shell.toggle_side"), on_click=self.workbench.toggle_side)
        self.more = IconButton("ellipsis", Tr("shell.project_menu"), on_click=self._open_menu)
        self._coordinator = ElidedLabel("", "small", "muted")
        self._coordinator.setMaximumWidth(160)
        self._led_by = Surface("plain", row(IconLabel("compass", size=13), self._coordinator, 8, spacing=4))
        bind_text(self._led_by, self._led_by.setToolTip, Tr("board.coordinator"))
        self._make_task = Button(Tr("reading.make_task"), on_click=self._make_task_of_fork)
        branch = row(self._led_by, IconLabel("git-branch", size=13), self._branch, spacing=4)
        header = Header(
            self._back,
            self._name,
            12,
            self.tabs,
            STRETCH,
            branch,
            self._make_task,
            4,
            row(self._side, self.more, spacing=2),
        )
        self.setLayout(column(header, self._stack, spacing=0))
        link.conversation_removed.connect(self._on_removed)
        link.conversation_changed.connect(self._on_changed)

    def show_location(self, location: Location) -> None:
        if location.position is not None:
            self.workbench.forget_place()  # the same hit may be chosen twice
        self._place = location
        conversation = self._link.conversations.get(location.conversation)
        self._was_archived = bool(conversation and conversation.archived)
        self.refresh()
        if location.tab in TABS and location.project in self._link.projects:
            page = self._page(location.tab)
            page.show_project(location.project)
            self._stack.show_widget(cast(QWidget, page))

    def take_focus(self) -> None:
        if self.tabs.hasFocus():
            return  # the arrow keys are moving through the tabs
        if self._place.tab in TABS:
            self._stack.focus_current()
        else:
            self.workbench.focus_main()

    async def finish(self) -> None:
        await self.workbench.save_drafts()

    def refresh(self) -> None:
        location = self._place
        project = self._link.projects.get(self._place.project)
        if project is None:
            return
        conversation = self._link.conversations.get(location.conversation)
        task = conversation.task if conversation else None
        inside = bool(location.conversation) or location.tab in ("new", "separate")
        self._name.set_text(f"{project.name}  /  {task.id}" if task else project.name)
        own_branch = task.branch if task else conversation and conversation.branch
        self._branch.set_text(own_branch or project.repositories[0].base)
        self._make_task.setVisible(bool(conversation and conversation.fork_start))
        self.more.setVisible(not location.conversation)  # it is about the project, and not what is on show
        self._coordinator.set_text(project.rules.coordinator_name or "")
        self._led_by.setVisible(bool(project.rules.coordinator_name) and not inside)
        self._back.setVisible(inside)
        self.tabs.setVisible(not inside)
        self.tabs.blockSignals(True)
        self.tabs.choose(location.tab or _CHAT)
        self.tabs.blockSignals(False)
        self._side.setEnabled(location.tab not in TABS)
        if location.tab not in TABS:
            self.workbench.show_location(location)
            self._stack.show_widget(self.workbench)

    def _page(self, tab: str) -> ProjectTab:
        if tab not in self._pages:
            page = self._pages[tab] = TABS[tab][1](self.workspace, self._link)
            if requested := getattr(page, "conversation_requested", None):
                requested.connect(self.workbench.open_conversation)
        return self._pages[tab]

    def _on_tab(self, tab: str) -> None:
        self.workspace.open_project(self._link, self._place.project, "" if tab == _CHAT else tab)

    def _go_to_project(self) -> None:
        self.workspace.open_project(self._link, self._place.project)

    def _make_task_of_fork(self) -> None:
        spawn(self, self._link.call(MakeTask(conversation=self._place.conversation)), busy=self._make_task)

    def _open_menu(self) -> None:
        project_menu(self, self.workspace, self._link, self._link.projects[self._place.project]).popup_under(self.more)

    def _on_changed(self, conversation: Conversation) -> None:
        if conversation.id == self._place.conversation:
            if conversation.task and self._make_task.isVisible():
                self.refresh()
            left = conversation.leads or (conversation.archived and not self._was_archived)
            self._was_archived = conversation.archived
            if left:
                self._on_removed(conversation.id)

    def _on_removed(self, id: str) -> None:
        if self.workspace.location == self._place and id == self._place.conversation:
            self.workspace.go(replace(self._place, conversation="", position=None), remember=False)
