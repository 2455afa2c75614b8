"""A task's actions, from the palette and by their keys, wherever the focus is."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from quarterdeck.domain.conversations import Conversation
from quarterdeck.ui.board.selection import approve_ready, ready_tasks
from quarterdeck.ui.frame.commands import WindowCommand
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.shell.workspace import Workspace
from quarterdeck.ui.task_actions import TASK_ACTIONS, TaskAction, task_entries
from quarterdeck.ui.task_target import Target
from quarterdeck.ui.widgets import Row, Tr, spawn

if TYPE_CHECKING:
    from quarterdeck.ui.frame.workbench import Workbench


class TaskCommands:
    """Acts on the task on show. Beside the board, on its selection, or on the card that has the focus."""

    def __init__(self, window: QWidget, workspace: Workspace, workbench: Callable[[], "Workbench | None"]) -> None:
        self._window = window
        self._workspace = workspace
        self._workbench = workbench

    def run_key(self, name: str) -> None:
        bench = self._workbench()
        link = self._workspace.location.link
        if bench is None or link is None:
            return
        if self._on_show():
            bench.review.run_key(name)
        elif bench.board.selection.isVisible():
            bench.board.selection.run(name)
        elif (card := self._under_cursor()) and card.task and name in card.task.actions:
            self._start(link, card, TASK_ACTIONS[name], None)

    def rows(self) -> list[Row]:
        link = self._workspace.location.link
        project = self._workspace.location.project
        bench = self._workbench()
        if link is None:
            return []
        rows = []
        if bench and bench.board.selection.isVisible():
            for name, label in bench.board.selection.offered().items():
                run = partial(bench.board.selection.run, name)
                action = TASK_ACTIONS[name]
                rows.append(
                    WindowCommand(Tr("selection.in_palette", action=label), action.icon, run, action.keys).as_row()
                )
        elif card := self._on_show():
            rows += self._rows_of(link, card, named=False)
        elif card := self._under_cursor():
            rows += self._rows_of(link, card, named=True)
        if ready_tasks(link, project):
            text = Tr("selection.approve_all_ready")
            approve = WindowCommand(
                text, "list-checks", lambda: spawn(self._window, approve_ready(self._window, link, project))
            )
            rows.append(approve.as_row())
        return rows

    def rows_named_in(self, query: str) -> list[Row]:
        """For "merge T3". Without its id, no other task's action is on offer to be hit by mistake."""
        location = self._workspace.location
        words = query.upper().split()
        if location.link is None or len(words) < 2:
            return []
        cards = (each for each in location.link.conversations.values() if each.project == location.project)
        named = [each for each in cards if each.task and each.task.id in words]
        return [row for card in named for row in self._rows_of(location.link, card, named=True)]

    def _rows_of(self, link: EngineLink, card: Conversation, *, named: bool) -> list[Row]:
        assert card.task
        rows = []
        for entry in task_entries(link, card.task, card.agent):
            choices: dict[str, str] = {"": ""} if entry.agents is None else entry.agents
            for agent, label in choices.items():
                run = partial(self._start, link, card, entry.action, agent or None)
                row = WindowCommand(entry.label, entry.action.icon, run, entry.action.keys).as_row()
                title = f"{row.title}: {label}" if agent else row.title
                trailing = f"{card.task.id} · {card.title}" if named else row.trailing
                rows.append(Row(f"{row.key}/{card.id}/{agent}", title, icon=row.icon, trailing=trailing, value=run))
        return rows

    def _start(self, link: EngineLink, card: Conversation, action: TaskAction, agent: str | None) -> None:
        assert card.task
        bench = self._workbench()
        shown = self._on_show()
        if bench and shown and shown.id == card.id:
            bench.review.start_action(action, agent)
        else:
            action.start(Target(self._window, link, card.task, partial(self._open, link), agent=agent))

    def _open(self, link: EngineLink, conversation: str) -> None:
        spawn(self._window, self._workspace.open_by_id(link, conversation))

    def _task_card(self, conversation: str) -> Conversation | None:
        link = self._workspace.location.link
        card = link.conversations.get(conversation) if link else None
        return card if card and card.task else None

    def _on_show(self) -> Conversation | None:
        return self._task_card(self._workspace.location.conversation)

    def _under_cursor(self) -> Conversation | None:
        bench = self._workbench()
        row = bench.board.cards.current if bench and bench.board.cards.hasFocus() else None
        return self._task_card(row.key) if row else None
