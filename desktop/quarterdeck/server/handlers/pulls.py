"""Pull requests."""

from quarterdeck.api.methods import pulls as api
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.pulls import PullDetails, PullText
from quarterdeck.domain.tasks import Task
from quarterdeck.engine.engine import Engine
from quarterdeck.present.pulls import pull_description
from quarterdeck.server.registry import handles


@handles(api.GetPullText)
async def text(engine: Engine, caller: Caller, call: api.GetPullText) -> PullText:
    sources = await engine.pulls.sources(call.project, call.task)
    body = pull_description(sources.explanation, sources.template, sources.task.model_dump(mode="json"))
    return PullText(title=sources.subject, body=body)


@handles(api.OpenPullRequest)
async def open_one(engine: Engine, caller: Caller, call: api.OpenPullRequest) -> Task:
    drafted = await text(engine, caller, api.GetPullText(project=call.project, task=call.task))
    title = (call.title or "").strip() or drafted.title
    body = drafted.body if call.body is None else call.body
    return await engine.pulls.open(caller, call.project, call.task, title=title, body=body, draft=call.draft)


@handles(api.PushTask)
async def push(engine: Engine, caller: Caller, call: api.PushTask) -> Task:
    return await engine.pulls.push(caller, call.project, call.task)


@handles(api.RefreshPullRequest)
async def refresh(engine: Engine, caller: Caller, call: api.RefreshPullRequest) -> Task:
    return await engine.pulls.refresh(call.project, call.task)


@handles(api.SendPullFeedback)
async def send(engine: Engine, caller: Caller, call: api.SendPullFeedback) -> Task:
    return await engine.pulls.send_feedback(caller, call.project, call.task)


@handles(api.GetPullDetails)
async def details(engine: Engine, caller: Caller, call: api.GetPullDetails) -> PullDetails:
    return await engine.pulls.details(call.project, call.task)
