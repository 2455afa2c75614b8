"""Tasks, their review and their merge."""

import asyncio
from pathlib import Path

from quarterdeck.api.methods import tasks as api
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.diffs import Diff
from quarterdeck.domain.tasks import Task
from quarterdeck.engine.core.lookup import find_project, find_repository
from quarterdeck.engine.engine import Engine
from quarterdeck.engine.tasks.context import all_tasks, find_case
from quarterdeck.engine.tasks.ports import PORTS_A_TASK
from quarterdeck.engine.tasks.reverting import revert
from quarterdeck.engine.tasks.staleness import notice_moves
from quarterdeck.engine.tasks.starting import start_tasks
from quarterdeck.repos.commands import read_log
from quarterdeck.repos.folders import folder_size
from quarterdeck.repos.suggestions import suggest_commands
from quarterdeck.server.registry import handles


async def _view(engine: Engine, project: str, task: str) -> Task:
    return await engine.store.read(lambda tx: find_case(tx, project, task).view(tx))


@handles(api.StartTask)
async def start_task(engine: Engine, caller: Caller, call: api.StartTask) -> Task:
    return await engine.store.write(
        lambda tx: start_tasks(tx, caller, find_project(tx, call.project), [call.spec])[0].case.view(tx)
    )


@handles(api.ListTasks)
async def list_tasks(engine: Engine, caller: Caller, call: api.ListTasks) -> list[Task]:
    await notice_moves(engine.store, call.project)
    return await engine.store.read(lambda tx: all_tasks(tx, find_project(tx, call.project).id))


@handles(api.GetTask)
async def get_task(engine: Engine, caller: Caller, call: api.GetTask) -> Task:
    await notice_moves(engine.store, call.project)
    return await _view(engine, call.project, call.task)


@handles(api.GetTaskDetails)
async def get_details(engine: Engine, caller: Caller, call: api.GetTaskDetails) -> api.TaskDetails:
    case = await engine.tasks.find(call.project, call.task)
    task = case.task
    return api.TaskDetails(
        brief=task.brief,
        base=task.base,
        commits=await engine.tasks.reviewing.commits(case),
        ports=list(range(task.port, task.port + PORTS_A_TASK)) if task.port else [],
        disk_bytes=await folder_size(case.folder) if task.worktree else None,
    )


@handles(api.GetDiff)
async def get_diff(engine: Engine, caller: Caller, call: api.GetDiff) -> Diff:
    await notice_moves(engine.store, call.project)
    case = await engine.tasks.find(call.project, call.task)
    read = engine.tasks.reviewing.diff_for_person if caller.is_person else engine.tasks.reviewing.diff
    return await read(case, since_review=call.since_review)


@handles(api.ReadLog)
async def get_log(engine: Engine, caller: Caller, call: api.ReadLog) -> str:
    return await read_log(engine.tasks.workshop.log(await engine.tasks.find(call.project, call.task), call.log))


@handles(api.MergeTask)
async def merge_task(engine: Engine, caller: Caller, call: api.MergeTask) -> Task:
    return await engine.tasks.merge(caller, call.project, call.task, call.commit)


@handles(api.RevertTask)
async def revert_task(engine: Engine, caller: Caller, call: api.RevertTask) -> Task:
    task = await revert(engine.store, engine.tasks.workshop, caller, call.project, call.task)
    await notice_moves(engine.store, call.project)
    return task


@handles(api.AcceptTask)
async def accept_task(engine: Engine, caller: Caller, call: api.AcceptTask) -> Task:
    return await engine.tasks.steering.accept(caller, call.project, call.task)


@handles(api.CancelTask)
async def cancel_task(engine: Engine, caller: Caller, call: api.CancelTask) -> Task:
    return await engine.tasks.steering.cancel(caller, call.project, call.task)


@handles(api.ResumeTask)
async def resume_task(engine: Engine, caller: Caller, call: api.ResumeTask) -> Task:
    return await engine.tasks.steering.resume(caller, call.project, call.task, call.agent)


@handles(api.ArchiveTask)
async def archive_task(engine: Engine, caller: Caller, call: api.ArchiveTask) -> Task:
    return await engine.tasks.archive(
        caller, call.project, call.task, archived=call.archived, discard_ignored=call.discard_ignored
    )


@handles(api.RecheckTask)
async def recheck_task(engine: Engine, caller: Caller, call: api.RecheckTask) -> Task:
    return await engine.tasks.steering.recheck(caller, call.project, call.task)


@handles(api.MarkViewed)
async def mark_viewed(engine: Engine, caller: Caller, call: api.MarkViewed) -> None:
    await engine.tasks.reviewing.mark_viewed(await engine.tasks.find(call.project, call.task), call.path, call.viewed)


@handles(api.SendReview)
async def send_review(engine: Engine, caller: Caller, call: api.SendReview) -> Task:
    case = await engine.tasks.find(call.project, call.task)
    return await engine.tasks.reviewing.send_comments(caller, case, call.comments, call.text)


@handles(api.AskForReview)
async def ask_for_review(engine: Engine, caller: Caller, call: api.AskForReview) -> Task:
    case = await engine.tasks.find(call.project, call.task)
    return await engine.tasks.reviewing.ask_another_agent(caller, case, call.agent)


@handles(api.TryTask)
async def try_task(engine: Engine, caller: Caller, call: api.TryTask) -> Task:
    case = await engine.tasks.find(call.project, call.task)
    await (engine.tasks.previews.start(case) if call.running else engine.tasks.previews.stop(case.conversation))
    return await _view(engine, call.project, call.task)


@handles(api.SuggestCommands)
async def suggest(engine: Engine, caller: Caller, call: api.SuggestCommands) -> api.Suggestions:
    repository = await engine.store.read(lambda tx: find_repository(find_project(tx, call.project), call.repository))
    setup, check, run = await asyncio.to_thread(suggest_commands, Path(repository.path))
    return api.Suggestions(setup=setup, check=check, run=run)
