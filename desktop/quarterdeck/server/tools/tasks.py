"""The coordinator's tools for tasks, and the worker's way to ask it something."""

from typing import Literal

from pydantic import Field

from quarterdeck.domain.base import Json
from quarterdeck.domain.diffs import patch_text
from quarterdeck.domain.fences import fenced
from quarterdeck.domain.tasks import TaskSpec
from quarterdeck.engine.lifecycle.service import StartedTask
from quarterdeck.server.tools.pages import Page, paged
from quarterdeck.server.tools.registry import Arguments, ToolUse, tool

_PAGE_TASKS = 50


class NewTask(Arguments):
    title: str
    brief: str = Field(description="All that the worker will know: goal, files, limits, how to tell it is done")
    key: str | None = Field(None, description="Your name for it; a repeated key returns the existing task")
    agent: str | None = None
    role: str | None = None
    model: str | None = Field(None, description="Only if the person named one")
    effort: str | None = None
    after: list[str] | None = Field(None, description="Ids or keys of the tasks whose work it builds on")
    repository: str | None = None


class NewTasks(Arguments):
    tasks: list[NewTask]


class OneTask(Arguments):
    task: str


class FollowUp(OneTask):
    text: str
    now: bool = Field(False, description="Put it into the running turn, which may abort a command")


class Reading(Page, OneTask):
    part: Literal["summary", "answer", "diff", "log", "brief"] = "summary"


class TaskFile(Page, OneTask):
    path: str


class History(Arguments):
    path: str | None = None
    repository: str | None = None


class Question(Arguments):
    text: str = Field(max_length=8000)


@tool(NewTasks, "coordinator")
async def start_tasks(use: ToolUse, new: NewTasks) -> Json:
    """Queue tasks, each for a worker in its own worktree. Returns at once; end your turn, and results will wake you."""
    specs = [TaskSpec(**each.model_dump(exclude_none=True)) for each in new.tasks]
    started = await use.engine.tasks.add(use.caller, use.project, specs)
    return {"tasks": [_described(each) for each in started]}


@tool(FollowUp, "coordinator")
async def message_task(use: ToolUse, message: FollowUp) -> str:
    """Send a task's worker an answer or a follow-up. It is read when the worker's current turn ends."""
    task = await use.engine.tasks.message(use.caller, use.project, message.task, message.text, now=message.now)
    if task.state in ("blocked", "interrupted"):
        return f"Saved, but {task.id} is {task.state} and waits for the person."
    delivery = await use.engine.conversations.wait_for_last_delivery(task.conversation) if message.now else None
    if delivery == "steered":
        return f"Sent into the running turn of {task.id}. Its result will wake you."
    if delivery == "unsupported":
        return f"Queued: the agent of {task.id} cannot be steered, and reads it when its turn ends."
    return f"Sent to {task.id}. Its result will wake you."


@tool(OneTask, "coordinator")
async def cancel_task(use: ToolUse, one: OneTask) -> str:
    """Stop a task. Its work stays on its branch."""
    task = await use.engine.tasks.cancel(use.caller, use.project, one.task)
    return f"{task.id} is {task.state}."


@tool(OneTask, "coordinator")
async def close_task(use: ToolUse, one: OneTask) -> str:
    """Accept a finished task that changed nothing, such as research."""
    task = await use.engine.tasks.accept(use.caller, use.project, one.task)
    return f"{task.id} is {task.state}."


@tool(Page, "coordinator", "fork", read_only=True)
async def list_tasks(use: ToolUse, wanted: Page) -> str:
    """Tasks with their state and evidence, the newest first. Never use it to wait."""
    offset = (wanted.page - 1) * _PAGE_TASKS
    lines = await use.engine.tasks.lines(use.project, offset=offset, limit=_PAGE_TASKS + 1)
    more = [f"There are more on page {wanted.page + 1}."] if len(lines) > _PAGE_TASKS else []
    return "\n".join([*lines[:_PAGE_TASKS], *more]) or "No tasks."


@tool(Reading, "coordinator", "fork", read_only=True)
async def read_task(use: ToolUse, wanted: Reading) -> str:
    """A task's evidence, report and diff. Name a part only to read on; `log` is the check's output."""
    tasks = use.engine.tasks
    task = await tasks.get(use.project, wanted.task)
    source = f"{task.id} {wanted.part}"
    match wanted.part:
        case "answer":
            return paged(source, await tasks.answers(use.project, task.id), wanted.page)
        case "log":
            return paged(source, await tasks.log(use.project, task.id, "check"), wanted.page)
        case "brief":
            return paged(source, await tasks.brief(use.project, task.id), wanted.page)
    diff = await tasks.diff(use.caller, use.project, task.id)
    if use.audience == "coordinator" and diff.commit:
        await use.engine.reviews.note_read(use.project, task.id, diff.commit)
    page = paged(f"{task.id} diff", patch_text(diff), wanted.page)
    if wanted.part == "diff" or wanted.page > 1:
        return page
    return "\n".join([*await tasks.summary(use.project, task.id), *([page] if diff.files else [])])


@tool(TaskFile, "coordinator", "fork", read_only=True)
async def read_task_file(use: ToolUse, wanted: TaskFile) -> str:
    """A file as the task has it, by its path from the repository's root."""
    text = await use.engine.tasks.file_text(use.project, wanted.task, wanted.path)
    return paged(f"{wanted.task} {wanted.path}", text, wanted.page)


@tool(History, "coordinator", "fork", read_only=True)
async def read_history(use: ToolUse, wanted: History) -> str:
    """The base's latest commits, or those that touch `path`."""
    lines = await use.engine.tasks.history(use.project, wanted.repository, wanted.path)
    return fenced("history", "\n".join(lines), 10_000) if lines else "No commit of the base touches that path."


@tool(OneTask, "coordinator")
async def update_task(use: ToolUse, one: OneTask) -> str:
    """Take the base into a finished task. Its worker resolves any conflict, and it is checked again."""
    task = await use.engine.tasks.take_in_base(use.caller, use.project, one.task)
    return f"{task.id} is taking in the base. Its result will wake you."


@tool(Question, "worker")
async def ask_coordinator(use: ToolUse, question: Question) -> str:
    """Ask for a decision that you cannot go on without, then end your turn. Not for progress notes."""
    await use.engine.tasks.ask_coordinator(use.conversation.id, question.text)
    return "Asked. End your turn now; the answer will be your next message."


def _described(started: StartedTask) -> Json:
    answer: Json = {"id": started.task.id, "title": started.task.title, "state": "queued"}
    if started.existing:
        answer["state"] = started.task.state
        answer["note"] = "This key was used before; nothing new was started."
    elif started.like:
        answer["warning"] = f"{started.like} has much the same title and is still open. Cancel one if it is a repeat."
    return answer
