"""Tasks, their review and their merge."""

from dataclasses import asdict

from quarterdeck.api.methods import tasks as api
from quarterdeck.domain.approvals import Decisions
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.diffs import Diff, DiffScope
from quarterdeck.domain.tasks import Task
from quarterdeck.engine.engine import Engine
from quarterdeck.server.registry import handles


@handles(api.StartTask)
async def start_task(engine: Engine, caller: Caller, call: api.StartTask) -> Task:
    started = await engine.tasks.add(caller, call.project, [call.spec])
    return started[0].task


@handles(api.MoveTask)
async def move_task(engine: Engine, caller: Caller, call: api.MoveTask) -> Task:
    return await engine.tasks.move(call.project, call.task, call.before, last=call.last)


@handles(api.ListTasks)
async def list_tasks(engine: Engine, caller: Caller, call: api.ListTasks) -> list[Task]:
    return await engine.tasks.all_in(call.project)


@handles(api.GetTask)
async def get_task(engine: Engine, caller: Caller, call: api.GetTask) -> Task:
    return await engine.tasks.get(call.project, call.task)


@handles(api.GetTaskDetails)
async def get_details(engine: Engine, caller: Caller, call: api.GetTaskDetails) -> api.TaskDetails:
    return api.TaskDetails(**asdict(await engine.tasks.details(call.project, call.task)))


@handles(api.GetDiff)
async def get_diff(engine: Engine, caller: Caller, call: api.GetDiff) -> Diff:
    scope = DiffScope(since_review=call.since_review, turn=call.turn, context=call.context, paths=call.paths)
    return await engine.tasks.diff(caller, call.project, call.task, scope)


@handles(api.ReadLog)
async def get_log(engine: Engine, caller: Caller, call: api.ReadLog) -> str:
    return await engine.tasks.log(call.project, call.task, call.log)


@handles(api.MergeTask)
async def merge_task(engine: Engine, caller: Caller, call: api.MergeTask) -> Task:
    return await engine.tasks.merge(caller, call.project, call.task, call.commit, call.message, anyway=call.anyway)


@handles(api.ApproveTasks)
async def approve_tasks(engine: Engine, caller: Caller, call: api.ApproveTasks) -> Decisions:
    return await engine.tasks.approve(caller, call.project, call.tasks, ready=call.ready)


@handles(api.UnapproveTasks)
async def unapprove_tasks(engine: Engine, caller: Caller, call: api.UnapproveTasks) -> Decisions:
    return await engine.tasks.unapprove(caller, call.project, call.tasks)


@handles(api.RevertTask)
async def revert_task(engine: Engine, caller: Caller, call: api.RevertTask) -> Task:
    return await engine.tasks.revert(caller, call.project, call.task)


@handles(api.AcceptTask)
async def accept_task(engine: Engine, caller: Caller, call: api.AcceptTask) -> Task:
    return await engine.tasks.accept(caller, call.project, call.task)


@handles(api.CancelTask)
async def cancel_task(engine: Engine, caller: Caller, call: api.CancelTask) -> Task:
    return await engine.tasks.cancel(caller, call.project, call.task)


@handles(api.ResumeTask)
async def resume_task(engine: Engine, caller: Caller, call: api.ResumeTask) -> Task:
    return await engine.tasks.resume(caller, call.project, call.task, call.agent)


@handles(api.ArchiveTask)
async def archive_task(engine: Engine, caller: Caller, call: api.ArchiveTask) -> Task:
    return await engine.tasks.archive(
        caller, call.project, call.task, archived=call.archived, discard_ignored=call.discard_ignored
    )


@handles(api.RecheckTask)
async def recheck_task(engine: Engine, caller: Caller, call: api.RecheckTask) -> Task:
    return await engine.tasks.recheck(caller, call.project, call.task)


@handles(api.MarkViewed)
async def mark_viewed(engine: Engine, caller: Caller, call: api.MarkViewed) -> None:
    await engine.tasks.mark_viewed(call.project, call.task, call.path, viewed=call.viewed)


@handles(api.SendReview)
async def send_review(engine: Engine, caller: Caller, call: api.SendReview) -> Task:
    return await engine.tasks.send_review(caller, call.project, call.task, call.comments, call.text)


@handles(api.SendFindings)
async def send_findings(engine: Engine, caller: Caller, call: api.SendFindings) -> Task:
    return await engine.tasks.send_findings(caller, call.project, call.task, call.findings)


@handles(api.AskForReview)
async def ask_for_review(engine: Engine, caller: Caller, call: api.AskForReview) -> Task:
    return await engine.reviews.ask(caller, call.project, call.task, call.agent)


@handles(api.PassOnReview)
async def pass_on_review(engine: Engine, caller: Caller, call: api.PassOnReview) -> Task:
    return await engine.reviews.send_to_worker(caller, call.project, call.task)


@handles(api.TryTask)
async def try_task(engine: Engine, caller: Caller, call: api.TryTask) -> Task:
    return await engine.tasks.preview(call.project, call.task, running=call.running)


@handles(api.SuggestCommands)
async def suggest(engine: Engine, caller: Caller, call: api.SuggestCommands) -> api.Suggestions:
    setup, check, run = await engine.tasks.suggest_commands(call.project, call.repository)
    return api.Suggestions(setup=setup, check=check, run=run)
