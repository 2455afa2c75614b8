"""Each action on a task, once, for the menus, the footer, the banner and the palette.

The engine says which actions a task allows and which comes next. Nothing here looks at a task's state.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtWidgets import QWidget

from quarterdeck.api.methods import pulls, tasks
from quarterdeck.api.methods.projects import SetProject
from quarterdeck.domain.approvals import Decisions, SeenTask
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.tasks import Task
from quarterdeck.present.actions import action_label
from quarterdeck.ui import going_back
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.task_target import Target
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

Command = Callable[[Target], Awaitable[object]]


@dataclass(frozen=True)
class TaskAction:
    """One row of the table. `name` is as in `Task.actions`."""

    name: str
    icon: str
    command: Command
    keys: str = ""  # for the task on show, or the board's selection or card

    def label(self, task: Task) -> Tr:
        return action_label(self.name, task.model_dump())

    def start(self, target: Target, busy: QWidget | None = None) -> None:
        """A refusal shows as a toast. `busy` is disabled meanwhile."""

        async def run() -> None:
            await self.command(target)

        spawn(target.owner, run(), busy=busy)


async def _merge(target: Target) -> None:
    """After a failed check a merge would most likely start a paid turn, so it asks first."""
    if target.task.check and not target.task.check.passed:
        await _edit_and_merge(target)
    else:
        await target.call(tasks.MergeTask, commit=target.seen)


async def _edit_and_merge(target: Target) -> None:
    """The dialog closes before the merge, whose check may take minutes. The engine keeps the message if that fails."""
    draft = target.task.commit_message or ""
    editor = TextEdit(text=draft, mono=True)
    editor.setFixedHeight(180)

    async def require_message() -> None:
        if not editor.toPlainText().strip():
            raise KnownError("merging.MESSAGE_EMPTY")

    title = Tr("merging.merge_title", task=target.task.id)
    anyway = CheckBox(Tr("merging.anyway"))
    form: list[QWidget] = [Field(Tr("merging.message"), editor), anyway]
    if target.task.check and not target.task.check.passed:
        form.insert(0, Label(Tr("merging.check_failed_body"), tone="muted", wrap=True))
    dialog = Dialog(target.owner, title, *form, action=Tr("actions.merge"), submit=require_message, width=620)
    editor.submitted.connect(dialog.submit)
    if await dialog.ask():
        message = editor.toPlainText() if editor.toPlainText() != draft else None
        await target.call(tasks.MergeTask, commit=target.seen, message=message, anyway=anyway.isChecked())


async def _approve(target: Target) -> None:
    seen = SeenTask(task=target.task.id, commit=target.seen)
    _require_done(await target.link.call(tasks.ApproveTasks(project=target.task.project, tasks=[seen])))


async def _unapprove(target: Target) -> None:
    _require_done(await target.link.call(tasks.UnapproveTasks(project=target.task.project, tasks=[target.task.id])))


def _require_done(decisions: Decisions) -> None:
    if decisions.refused:
        raise decisions.refused[0].reason.to_error()


async def _ask_for_review(target: Target) -> None:
    reviewer = await target.call(tasks.AskForReview, agent=target.agent)
    show = partial(target.open_conversation, reviewer.conversation)
    toast(target.owner, Tr("review.review_asked", task=reviewer.id), action=Tr("review.show"), on_action=show)


async def _toggle_try(target: Target) -> None:
    task = target.task
    project = target.link.projects.get(task.project)
    repositories = project.repositories if project else []
    lacks_command = any(each.name == task.repository and not each.run for each in repositories)
    if task.preview_url or not lacks_command or await _ask_for_run_command(target):
        await target.call(tasks.TryTask, running=not task.preview_url)


async def _ask_for_run_command(target: Target) -> bool:
    """A command guessed from the repository's files runs only once the person has seen it."""
    task = target.task
    suggested = await target.link.call(tasks.SuggestCommands(project=task.project, repository=task.repository))
    field = LineEdit(text=suggested.run or "", mono=True)

    async def save() -> None:
        setting = SetProject(project=task.project, repository=task.repository, key="run", value=field.text())
        await target.link.call(setting)

    form = Field(Tr("review.run_command"), field, Tr("review.run_command_hint"))
    return await Dialog(target.owner, Tr("actions.try"), form, action=Tr("review.save_and_run"), submit=save).ask()


async def _open_pull_request(target: Target) -> None:
    drafted = await target.link.call(pulls.GetPullText(project=target.task.project, task=target.task.id))
    title = LineEdit(text=drafted.title)
    body = TextEdit()
    body.setPlainText(drafted.body)
    body.setFixedHeight(220)
    draft = CheckBox(Tr("review.as_draft"))

    async def submit() -> None:
        await target.call(pulls.OpenPullRequest, title=title.text(), body=body.toPlainText(), draft=draft.isChecked())

    dialog = Dialog(
        target.owner,
        Tr("review.open_pull_title"),
        Label(Tr("review.open_pull_body", branch=target.task.branch), tone="muted", wrap=True),
        Field(Tr("review.pull_title"), title),
        Field(Tr("review.pull_description"), body),
        draft,
        action=Tr("review.push_and_open"),
        submit=submit,
    )
    body.submitted.connect(dialog.submit)
    await dialog.ask()


async def _revert(target: Target) -> None:
    title = Tr("review.revert_title", task=target.task.id)
    if await confirm(target.owner, title, Tr("review.revert_body"), Tr("review.revert_action"), danger=True):
        await target.call(tasks.RevertTask)
        toast(target.owner, Tr("review.reverted", task=target.task.id))


async def _archive(target: Target) -> None:
    try:
        await target.call(tasks.ArchiveTask)
    except KnownError as error:
        if error.code != "IGNORED_FILES_AT_RISK":
            raise
        title = Tr("review.archive_title", task=target.task.id)
        body = Tr("review.archive_body", files=error.params["files"])
        if not await confirm(target.owner, title, body, Tr("review.archive_anyway"), danger=True):
            return
        await target.call(tasks.ArchiveTask, discard_ignored=True)
    undo = partial(TASK_ACTIONS["unarchive"].start, target)
    toast_undo(target.owner, Tr("review.archived", task=target.task.id), undo)


# In the order of a menu.
TASK_ACTIONS = {
    action.name: action
    for action in (
        TaskAction("merge", "git-merge", _merge, "Ctrl+Shift+M"),
        TaskAction("approve", "list-checks", _approve, "Ctrl+Shift+A"),
        TaskAction("unapprove", "undo-2", _unapprove),
        TaskAction("accept", "check", lambda target: target.call(tasks.AcceptTask)),
        TaskAction("resume", "play", lambda target: target.call(tasks.ResumeTask, agent=target.agent)),
        TaskAction("send-findings", "send", lambda target: target.call(tasks.SendFindings)),
        TaskAction("recheck", "refresh-cw", lambda target: target.call(tasks.RecheckTask)),
        TaskAction("try", "play", _toggle_try),
        TaskAction("rewind", "history", going_back.choose_and_rewind, "Ctrl+Shift+R"),
        TaskAction("discard", "file-minus", going_back.choose_and_discard),
        TaskAction("undo", "undo-2", going_back.undo),
        TaskAction("ask-review", "eye", _ask_for_review),
        TaskAction("send-review", "send", lambda target: target.call(tasks.PassOnReview)),
        TaskAction("pr-open", "git-pull-request", _open_pull_request),
        TaskAction("pr-push", "upload", lambda target: target.call(pulls.PushTask)),
        TaskAction("pr-send", "send", lambda target: target.call(pulls.SendPullFeedback)),
        TaskAction("revert", "undo-2", _revert),
        TaskAction("cancel", "circle-x", lambda target: target.call(tasks.CancelTask)),
        TaskAction("archive", "archive", _archive),
        TaskAction("unarchive", "undo-2", lambda target: target.call(tasks.ArchiveTask, archived=False)),
    )
}


def engine_is_too_old(link: EngineLink) -> bool:
    """An engine from before `Task.actions` sends none, which must not look like a task with nothing to do."""
    return link.online and "taskActions" not in link.capabilities


def offered_actions(task: Task) -> list[TaskAction]:
    """An action that only a later engine knows is left out."""
    return [action for action in TASK_ACTIONS.values() if action.name in task.actions]


def ready_agents(link: EngineLink, *, besides: str | None = None) -> dict[str, str]:
    """Their labels, by name."""
    return {each.name: each.label for each in link.agents.values() if each.status == "ready" and each.name != besides}


@dataclass(frozen=True)
class TaskEntry:
    """A line of a task's menu, which is also a line of the palette. With `agents`, it is one line for each."""

    label: Tr
    action: TaskAction
    agents: dict[str, str] | None = None


def task_entries(link: EngineLink, task: Task, worker: str) -> list[TaskEntry]:
    """`worker` is the task's agent."""
    entries = []
    if task.queue_rank is not None:
        first = TaskAction("move", "arrow-up", lambda target: target.call(tasks.MoveTask))
        last = TaskAction("move", "arrow-down", lambda target: target.call(tasks.MoveTask, last=True))
        entries += [TaskEntry(Tr("queue.to_front"), first), TaskEntry(Tr("queue.to_end"), last)]
    for action in offered_actions(task):
        agents = ready_agents(link) if action.name == "ask-review" else None
        entries.append(TaskEntry(action.label(task), action, agents))
        if action.name == "merge":
            entries.append(TaskEntry(Tr("merging.edit_and_merge"), TaskAction("merge", "square-pen", _edit_and_merge)))
        if action.name == "resume" and (others := ready_agents(link, besides=worker)):
            entries.append(TaskEntry(Tr("actions.other_agent"), replace(action, icon="bot"), others))
    return entries


def add_task_actions(
    menu: Menu, target: Target, worker: str, start: Callable[[TaskAction, Target], object] = TaskAction.start
) -> None:
    """`start` is for an owner that shows refusals in its own way."""
    if engine_is_too_old(target.link):
        menu.add(Tr("actions.upgrade_for_actions"), lambda: None, enabled=False)
    for entry in task_entries(target.link, target.task, worker):
        action = entry.action
        if entry.agents is None:
            added = menu.add(entry.label, partial(start, action, target), icon=action.icon)
            if action.name == "accept" and target.task.has_changes:
                menu.explain(added, Tr("actions.accept_hint"))
            continue
        submenu = menu.submenu(entry.label, icon=action.icon)
        submenu.setEnabled(bool(entry.agents))
        for name, label in entry.agents.items():
            submenu.add(label, partial(start, action, replace(target, agent=name)))
