"""The coordinator's tools for tasks, and the worker's way to ask it something."""

from typing import Literal

from pydantic import Field
from sqlmodel import col, select

from quarterdeck.domain.base import Json
from quarterdeck.domain.diffs import ChangedFile
from quarterdeck.domain.fences import fenced
from quarterdeck.domain.tasks import TaskSpec
from quarterdeck.engine.core.turns.messages import last_answer
from quarterdeck.engine.tasks import questions, starting
from quarterdeck.engine.tasks.context import case_of
from quarterdeck.engine.tasks.reports import facts, task_lines
from quarterdeck.engine.tasks.staleness import notice_moves
from quarterdeck.repos.commands import read_log
from quarterdeck.server.tools.registry import Arguments, ToolUse, tool
from quarterdeck.store.tables.tasks import TaskRow
from quarterdeck.store.transaction import Tx

_PAGE_CHARACTERS = 16_000
_PAGE_TASKS = 50


class NewTask(Arguments):
    title: str
    brief: str = Field(description="All that the worker will know: goal, files, limits, how to tell it is done")
    key: str | None = Field(None, description="Your name for it; a repeated key returns the existing task")
    agent: str | None = None
    role: str | None = None
    after: list[str] | None = Field(None, description="Ids or keys of the tasks whose work it builds on")
    repository: str | None = None


class NewTasks(Arguments):
    tasks: list[NewTask]


class OneTask(Arguments):
    task: str


class FollowUp(OneTask):
    text: str


class Page(Arguments):
    page: int = Field(1, ge=1, le=1_000_000)


class Reading(Page, OneTask):
    part: Literal["summary", "answer", "diff", "log", "brief"] = "summary"


class Question(Arguments):
    text: str = Field(max_length=8000)


@tool(NewTasks, "coordinator")
async def start_tasks(use: ToolUse, new: NewTasks) -> Json:
    """Queue tasks, each for a worker in its own worktree. Returns at once; end your turn, and results will wake you."""
    specs = [TaskSpec(**each.model_dump(exclude_none=True)) for each in new.tasks]

    def describe(tx: Tx, started: starting.Started) -> Json:
        answer: Json = {"id": started.case.id, "title": started.case.worker.title, "state": "queued"}
        if started.existing:
            answer |= {
                "state": started.case.view(tx).state,
                "note": "This key was used before; nothing new was started.",
            }
        elif started.like:
            answer["warning"] = (
                f"{started.like.id} has much the same title and is still open. Cancel one if it is a repeat."
            )
        return answer

    def start(tx: Tx) -> Json:
        started = starting.start_tasks(tx, use.caller, tx.project(use.project), specs)
        return {"tasks": [describe(tx, each) for each in started]}

    return await use.engine.store.write(start)


@tool(FollowUp, "coordinator")
async def message_task(use: ToolUse, message: FollowUp) -> str:
    """Send a task's worker an answer or a follow-up. It is read when the worker's current turn ends."""
    task = await use.engine.tasks.steering.message(use.caller, use.project, message.task, message.text)
    if task.state in ("blocked", "interrupted"):
        return f"Saved, but {task.id} is {task.state} and waits for the person."
    return f"Sent to {task.id}. Its result will wake you."


@tool(OneTask, "coordinator")
async def cancel_task(use: ToolUse, one: OneTask) -> str:
    """Stop a task. Its work stays on its branch."""
    task = await use.engine.tasks.steering.cancel(use.caller, use.project, one.task)
    return f"{task.id} is {task.state}."


@tool(OneTask, "coordinator")
async def close_task(use: ToolUse, one: OneTask) -> str:
    """Accept a finished task that changed nothing, such as research."""
    task = await use.engine.tasks.steering.accept(use.caller, use.project, one.task)
    return f"{task.id} is {task.state}."


@tool(Page, "coordinator", "fork", read_only=True)
async def list_tasks(use: ToolUse, wanted: Page) -> str:
    """Tasks with their state and evidence, the newest first. Never use it to wait."""

    def page(tx: Tx) -> str:
        newest = select(TaskRow).where(col(TaskRow.project) == use.project).order_by(col(TaskRow.number).desc())
        rows = list(tx.exec(newest.offset((wanted.page - 1) * _PAGE_TASKS).limit(_PAGE_TASKS + 1)))
        more = [f"There are more on page {wanted.page + 1}."] if len(rows) > _PAGE_TASKS else []
        return "\n".join([*task_lines(tx, rows[:_PAGE_TASKS]), *more]) or "No tasks."

    await notice_moves(use.engine.store, use.project)
    return await use.engine.store.read(page)


@tool(Reading, "coordinator", "fork", read_only=True)
async def read_task(use: ToolUse, wanted: Reading) -> str:
    """A task's evidence, last answer and diff. Name a part to page through all of it; `log` is the check's output."""
    tasks, store = use.engine.tasks, use.engine.store
    await notice_moves(store, use.project)
    case = await tasks.find(use.project, wanted.task)

    async def text_of(part: str) -> str:
        match part:
            case "answer":
                return await store.read(lambda tx: last_answer(tx, case.worker))
            case "diff":
                return "".join(map(_shown, (await tasks.reviewing.diff(case)).files))
            case "log":
                return await read_log(tasks.workshop.log(case, "check"))
        return case.task.brief

    if wanted.part != "summary":
        return _paged(f"{case.id} {wanted.part}", await text_of(wanted.part), wanted.page)
    lines = await store.read(lambda tx: [*task_lines(tx, [case.task]), *facts(tx, case)])
    for part in ("answer", "diff"):
        if text := await text_of(part):
            lines.append(fenced(f"{case.id} {part}", text, _PAGE_CHARACTERS // 2))
    return "\n".join(lines)


@tool(Question, "worker")
async def ask_coordinator(use: ToolUse, question: Question) -> str:
    """Ask for a decision that you cannot go on without, then end your turn. Not for progress notes."""
    await use.engine.store.write(
        lambda tx: questions.ask_coordinator(tx, case_of(tx, use.conversation.id), question.text)
    )
    return "Asked. End your turn now; the answer will be your next message."


def _shown(file: ChangedFile) -> str:
    if file.patch and file.kind != "generated":
        return file.patch
    return f"{file.path}: {file.change}, {file.kind}, +{file.added} -{file.removed}; not shown\n"


def _paged(source: str, text: str, page: int) -> str:
    pages = max(1, -(-len(text) // _PAGE_CHARACTERS))
    part = text[(page - 1) * _PAGE_CHARACTERS : page * _PAGE_CHARACTERS]
    return f"Page {page} of {pages}.\n{fenced(source, part, _PAGE_CHARACTERS)}"
