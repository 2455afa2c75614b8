"""Runs actions on the task on show. A refusal stays with its task, whichever is on show by then."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.tasks import Task
from quarterdeck.ui.external_programs import open_editor, open_terminal
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.preferences import preferences
from quarterdeck.ui.task_actions import TASK_ACTIONS, Command, TaskAction, add_task_actions
from quarterdeck.ui.task_target import Target
from quarterdeck.ui.widgets import Menu, Tr, spawn, toast


def _is_outdated(refusal: KnownError, then: Task, now: Task) -> bool:
    """Once the task has been closed or approved, or has finished other work, what was refused no longer applies."""
    if now.state in ("merged", "accepted", "cancelled"):
        return now.state != then.state
    if now.state != "finished":
        return False
    commits = [task.evidence.commit if task.evidence else None for task in (then, now)]
    has_new_commit = commits[0] != commits[1] and refusal.code != "MOVED_ON"  # which says just that
    return has_new_commit or now.approved > then.approved


class ActionRunner(QObject):
    """Knows which tasks have a command under way, and why each one's last command was refused."""

    changed = Signal()
    started = Signal(str)  # the action's name
    conversation_requested = Signal(str)

    def __init__(self, pane: QWidget, link: EngineLink, commit_on_screen: Callable[[], str | None]) -> None:
        super().__init__(pane)
        self.link = link
        self.task: Task | None = None
        self.busy: list[str] = []  # the conversations of the tasks that have a command under way
        self.refusals: dict[str, KnownError] = {}
        self._refused: dict[str, Task] = {}  # each task as it was when it refused
        self._pane = pane
        self._commit_on_screen = commit_on_screen
        link.conversation_changed.connect(self._on_conversation_changed)

    def _on_conversation_changed(self, conversation: Conversation) -> None:
        refused = self._refused.get(conversation.id)
        if refused and conversation.task and _is_outdated(self.refusals[conversation.id], refused, conversation.task):
            self.dismiss(conversation.id)

    def dismiss(self, conversation: str) -> None:
        self.refusals.pop(conversation, None)
        self._refused.pop(conversation, None)
        self.changed.emit()

    def run(self, name: str) -> None:
        """Does nothing unless the task offers the action, since a key can be pressed at any time."""
        if self.task and name in self.task.actions:
            self.attempt(TASK_ACTIONS[name].command)
            self.started.emit(name)

    def attempt(self, command: Command, target: Target | None = None) -> None:
        if target is None and self.task:
            target = self._target(self.task)
        if target:
            self.busy.append(target.task.conversation)
            self.dismiss(target.task.conversation)
            spawn(self, self._attempt(command, target))

    def _target(self, task: Task) -> Target:
        return Target(self._pane, self.link, task, self.conversation_requested.emit, commit=self._commit_on_screen())

    async def _attempt(self, command: Command, target: Target) -> None:
        task = target.task
        try:
            await command(target)
        except KnownError as error:
            self.refusals[task.conversation] = error
            self._refused[task.conversation] = task
            if self.task is None or self.task.conversation != task.conversation or not self._pane.isVisible():
                toast(self._pane, Tr("review.refused", task=task.id, cause=error), "failed")
        finally:
            self.busy.remove(task.conversation)
        self.changed.emit()

    def fill_menu(self, menu: Menu, task: Task, worker: str) -> None:
        if task.worktree and self.link.local:
            menu.add(Tr("review.open_editor"), self.open_editor, icon="square-pen")
            menu.add(Tr("review.open_terminal"), self.open_terminal, icon="terminal")
            menu.addSeparator()
        add_task_actions(menu, self._target(task), worker, self._start)

    def start_on_shown(self, action: TaskAction, agent: str | None) -> None:
        if self.task:
            self._start(action, replace(self._target(self.task), agent=agent))

    def _start(self, action: TaskAction, target: Target) -> None:
        self.attempt(action.command, target)
        self.started.emit(action.name)

    def open_editor(self) -> None:
        editor = preferences().values.editor
        self.attempt(lambda target: asyncio.to_thread(open_editor, Path(target.task.worktree or ""), editor))

    def open_terminal(self) -> None:
        self.attempt(lambda target: asyncio.to_thread(open_terminal, Path(target.task.worktree or "")))
