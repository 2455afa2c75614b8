"""Conversations that are not on the board: archived ones, and sessions that an agent kept by itself."""

from datetime import datetime
from typing import Any

from PySide6.QtWidgets import QWidget

from quarterdeck.api.contract import Returns
from quarterdeck.api.methods.conversations import Archive, ListConversations
from quarterdeck.api.methods.library import AgentSession, ImportSession, ListAgentSessions
from quarterdeck.api.methods.tasks import ArchiveTask
from quarterdeck.domain.conversations import Conversation
from quarterdeck.present.titles import title_of
from quarterdeck.text.i18n import tr
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.shell.palette import ListField
from quarterdeck.ui.shell.workspace import Workspace
from quarterdeck.ui.widgets import (
    Button,
    Dialog,
    EmptyState,
    Row,
    RowList,
    Select,
    Stack,
    Text,
    Tr,
    clock_time,
    row,
    spawn,
)


def _restoring(conversation: Conversation) -> Returns[Any]:
    if task := conversation.task:
        return ArchiveTask(project=task.project, task=task.id, archived=False)
    return Archive(conversation=conversation.id, archived=False)


class _Picker(Dialog):
    """A filtered list; a click or Enter opens a row."""

    def __init__(self, parent: QWidget, title: Text, icon: str, *controls: QWidget) -> None:
        self._all: list[Row] = []
        self._icon = icon
        self.note = EmptyState(icon, "", Tr("projects_ui.loading"))
        self.rows = RowList(title)
        self._filter = ListField(Tr("projects_ui.filter"), self.rows, bare=False)
        self._stack = Stack()
        self._stack.setMinimumHeight(300)
        super().__init__(parent, title, row(self._filter, *controls), self._stack, width=560)
        self._stack.show_widget(self.note)
        self._filter.textChanged.connect(self._apply_filter)

    def show_rows(self, rows: list[Row], if_none: Text) -> None:
        self._all = rows
        self.note.set_content(self._icon, "", if_none)
        self._stack.show_widget(self.rows if rows else self.note)
        self._apply_filter()

    def _apply_filter(self) -> None:
        self.rows.set_rows([each for each in self._all if self._filter.text().casefold() in each.title.casefold()])
        self.rows.select_first()

    def show_error(self, error: Text) -> None:
        self._stack.show_widget(self.rows)
        super().show_error(error)


class ArchiveDialog(_Picker):
    """Lists a project's archived conversations."""

    def __init__(self, parent: QWidget, workspace: Workspace, link: EngineLink, project: str) -> None:
        super().__init__(parent, Tr("projects_ui.archived"), "archive")
        self._workspace = workspace
        self._link = link
        self._project = project
        self._restore = Button(Tr("projects_ui.restore"), on_click=lambda: spawn(self, self._restore_current()))
        self.buttons.insertWidget(0, self._restore)
        self.rows.open_on_click = False
        self.rows.opened.connect(self._open)
        spawn(self, self._load())

    async def _load(self) -> None:
        found = await self._link.call(ListConversations(project=self._project, archived=True))
        rows = [
            Row(
                each.id,
                title_of(each),
                icon="archive",
                trailing=clock_time(each.changed_at or each.created_at),
                value=each,
            )
            for each in found
        ]
        self.show_rows(rows, Tr("projects_ui.none_archived"))
        self._restore.setEnabled(bool(rows))

    def _open(self, chosen: Row) -> None:
        self._link.adopt([chosen.value])
        self._workspace.open_conversation(self._link, chosen.value)
        self.accept()

    async def _restore_current(self) -> None:
        if chosen := self.rows.current:
            await self._link.call(_restoring(chosen.value))
            await self._load()


def _when(session: AgentSession) -> str:
    try:
        return clock_time(datetime.fromisoformat(session.updated or "").timestamp())
    except (ValueError, OverflowError):  # the agent's own field, in whatever form it chose
        return ""


class ImportDialog(_Picker):
    """Lists an agent's own sessions, and imports the chosen one."""

    def __init__(self, parent: QWidget, workspace: Workspace, link: EngineLink, project: str) -> None:
        able = [each for each in link.agents.values() if each.handshake and each.handshake.capabilities.list_sessions]
        self._agent = Select(Tr("board.task_agent"), [(each.name, each.label) for each in able])
        super().__init__(parent, Tr("projects_ui.import"), "download", self._agent)
        self._workspace = workspace
        self._link = link
        self._project = project
        self._agent.chosen.connect(lambda: spawn(self, self._load(), key="load"))
        self.rows.opened.connect(lambda chosen: spawn(self, self._import(chosen.value), busy=self.rows))
        self._agent.setVisible(bool(able))
        if able:
            spawn(self, self._load(), key="load")
        else:
            self.show_rows([], Tr("projects_ui.no_lister"))

    async def _load(self) -> None:
        self.banner.hide()
        self.show_rows([], Tr("projects_ui.loading"))
        found = await self._link.call(ListAgentSessions(project=self._project, agent=self._agent.current))
        rows = [
            Row(
                each.id,
                each.title or each.id,
                icon="check" if each.conversation else "download",
                trailing=tr("projects_ui.imported") if each.conversation else _when(each),
                value=each,
            )
            for each in found
        ]
        self.show_rows(rows, Tr("projects_ui.no_sessions"))

    async def _import(self, session: AgentSession) -> None:
        call = ImportSession(project=self._project, agent=self._agent.current, session=session.id)
        await self._workspace.open_by_id(self._link, session.conversation or (await self._link.call(call)).id)
        self.accept()
