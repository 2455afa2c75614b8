"""What the person can do about the task on show. A refusal stays with its task, whichever is on show by then."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from quarterdeck.api.contract import Returns
from quarterdeck.api.methods.projects import SetProject
from quarterdeck.api.methods.pulls import OpenPullRequest, PushTask
from quarterdeck.api.methods.tasks import (
    AcceptTask,
    ArchiveTask,
    AskForReview,
    CancelTask,
    RecheckTask,
    ResumeTask,
    SuggestCommands,
    TryTask,
)
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.projects import Repository
from quarterdeck.domain.tasks import Task
from quarterdeck.ui.external_programs import open_editor, open_terminal
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.preferences import preferences
from quarterdeck.ui.shell.actions import revert_task
from quarterdeck.ui.widgets import (
    CheckBox,
    Dialog,
    Field,
    Label,
    LineEdit,
    Menu,
    TextEdit,
    Tr,
    confirm,
    spawn,
    toast,
    toast_undo,
)

STOPPED = ("failed", "interrupted", "cancelled")
UNDER_WAY = ("queued", "working", "blocked")


def has_changes(task: Task) -> bool:
    return task.evidence is not None and task.evidence.files > 0


def can_recheck(task: Task) -> bool:
    return task.state in ("finished", *STOPPED) and task.step is None and task.worktree is not None


class TaskActions(QObject):
    changed = Signal()
    conversation_requested = Signal(str)

    def __init__(self, pane: QWidget, link: EngineLink) -> None:
        super().__init__(pane)
        self.link = link
        self.task: Task | None = None
        self.busy: list[str] = []  # the conversations of the tasks that have a command under way
        self.refusals: dict[str, KnownError] = {}
        self._refused_commits: dict[str, str] = {}  # those that went back to their workers
        self._pane = pane
        link.conversation_changed.connect(self._on_conversation_changed)

    def _on_conversation_changed(self, conversation: Conversation) -> None:
        """A refusal that the worker has since dealt with is no longer true."""
        task, refused = conversation.task, self._refused_commits.get(conversation.id)
        if refused and task and task.state == "finished" and task.evidence and task.evidence.commit != refused:
            self.dismiss(conversation.id)

    def dismiss(self, conversation: str) -> None:
        self.refusals.pop(conversation, None)
        self._refused_commits.pop(conversation, None)
        self.changed.emit()

    def run(self, command: Callable[..., Returns[Task]], **fields: object) -> None:
        self.attempt(lambda task: self._call(task, command, **fields))

    def attempt(self, work: Callable[[Task], Awaitable[object]], task: Task | None = None) -> None:
        if task := task or self.task:
            self.busy.append(task.conversation)
            self.dismiss(task.conversation)
            spawn(self, self._attempt(work, task))

    async def _attempt(self, work: Callable[[Task], Awaitable[object]], task: Task) -> None:
        try:
            await work(task)
        except KnownError as error:
            self.refusals[task.conversation] = error
            if error.code in ("MERGE_CONFLICT", "MERGED_CHECK_FAILED") and task.evidence:
                self._refused_commits[task.conversation] = task.evidence.commit
            if self.task is None or self.task.conversation != task.conversation or not self._pane.isVisible():
                toast(self._pane, Tr("review.refused", task=task.id, cause=error), "failed")
        finally:
            self.busy.remove(task.conversation)
        self.changed.emit()

    async def _call(self, task: Task, command: Callable[..., Returns[Task]], **fields: object) -> Task:
        return await self.link.call(command(project=task.project, task=task.id, **fields))

    def fill_menu(self, menu: Menu, conversation: Conversation, task: Task) -> None:
        if conversation.archived:
            menu.add(Tr("review.restore"), partial(self.run, ArchiveTask, archived=False), icon="undo-2")
            return
        if task.worktree:
            if self.link.local:
                menu.add(Tr("review.open_editor"), self.open_editor, icon="square-pen")
                menu.add(Tr("review.open_terminal"), self.open_terminal, icon="terminal")
            menu.add(Tr("review.stop_trying" if task.preview_url else "review.try_it"), self.toggle_try, icon="play")
            menu.addSeparator()
        if can_recheck(task):
            menu.add(Tr("review.check_again"), partial(self.run, RecheckTask), icon="refresh-cw")
        if task.state == "finished":
            if has_changes(task):
                self._add_agents(menu.submenu(Tr("review.ask_review"), icon="eye"), self._ask_for_review)
                if task.pull_request and task.pull_request.state in ("open", "draft"):
                    menu.add(Tr("review.push"), partial(self.run, PushTask), icon="upload")
                else:
                    menu.add(Tr("review.open_pull"), partial(self._open_pull, task), icon="git-pull-request")
            menu.addSeparator()
            menu.add(Tr("review.accept_unmerged"), partial(self.run, AcceptTask), icon="check")
        if task.state in STOPPED or conversation.trouble:
            resume = menu.submenu(Tr("review.resume_with"), icon="bot")
            self._add_agents(resume, lambda agent: self.run(ResumeTask, agent=agent))
        if task.state == "merged":
            menu.add(
                Tr("review.revert"), partial(self.attempt, partial(revert_task, self._pane, self.link)), icon="undo-2"
            )
        elif task.state not in ("accepted", "cancelled"):
            menu.add(Tr("review.cancel"), partial(self.run, CancelTask), icon="circle-x")
        menu.add(Tr("review.archive"), partial(self.attempt, self.archive), icon="archive")

    def _add_agents(self, menu: Menu, choose: Callable[[str], object]) -> None:
        for agent in self.link.agents.values():
            if agent.status == "ready":
                menu.add(agent.label, partial(choose, agent.name))
        menu.setEnabled(not menu.isEmpty())

    def open_editor(self) -> None:
        editor = preferences().values.editor
        self.attempt(lambda task: asyncio.to_thread(open_editor, Path(task.worktree or ""), editor))

    def open_terminal(self) -> None:
        self.attempt(lambda task: asyncio.to_thread(open_terminal, Path(task.worktree or "")))

    def toggle_try(self) -> None:
        self.attempt(self._toggle_try)

    def _repository(self, task: Task) -> Repository | None:
        project = self.link.projects.get(task.project)
        return next((each for each in project.repositories if each.name == task.repository), None) if project else None

    async def _toggle_try(self, task: Task) -> None:
        repository = self._repository(task)
        if task.preview_url or repository is None or repository.run or await self._ask_for_run_command(task):
            await self._call(task, TryTask, running=not task.preview_url)

    async def _ask_for_run_command(self, task: Task) -> bool:
        """A command guessed from the repository's files runs only once the person has seen it."""
        suggested = await self.link.call(SuggestCommands(project=task.project, repository=task.repository))
        field = LineEdit(text=suggested.run or "", mono=True)

        async def save() -> None:
            await self.link.call(
                SetProject(project=task.project, repository=task.repository, key="run", value=field.text())
            )

        form = Field(Tr("review.run_command"), field, Tr("review.run_command_hint"))
        return await Dialog(self._pane, Tr("review.try_it"), form, action=Tr("review.save_and_run"), submit=save).ask()

    def _ask_for_review(self, agent: str) -> None:
        async def ask(task: Task) -> None:
            reviewer = await self._call(task, AskForReview, agent=agent)
            show = partial(self.conversation_requested.emit, reviewer.conversation)
            toast(self._pane, Tr("review.review_asked", task=reviewer.id), action=Tr("review.show"), on_action=show)

        self.attempt(ask)

    def _open_pull(self, task: Task) -> None:
        title, body, draft = LineEdit(text=task.title), TextEdit(), CheckBox(Tr("review.as_draft"))
        body.setFixedHeight(140)
        dialog = Dialog(
            self._pane,
            Tr("review.open_pull_title"),
            Label(Tr("review.open_pull_body", branch=task.branch), tone="muted", wrap=True),
            Field(Tr("review.pull_title"), title),
            Field(Tr("review.pull_description"), body),
            draft,
            action=Tr("review.push_and_open"),
            submit=lambda: self._call(
                task, OpenPullRequest, title=title.text(), body=body.toPlainText(), draft=draft.isChecked()
            ),
        )
        body.submitted.connect(dialog.submit)
        dialog.open()

    async def archive(self, task: Task) -> None:
        try:
            await self._call(task, ArchiveTask)
        except KnownError as error:
            if error.code != "IGNORED_FILES_AT_RISK":
                raise
            title = Tr("review.archive_title", task=task.id)
            body = Tr("review.archive_body", files=error.params["files"])
            if not await confirm(self._pane, title, body, Tr("review.archive_anyway"), danger=True):
                return
            await self._call(task, ArchiveTask, discard_ignored=True)
        restore = partial(self.attempt, partial(self._call, command=ArchiveTask, archived=False), task)
        toast_undo(self._pane, Tr("review.archived", task=task.id), restore)
