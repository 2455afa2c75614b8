"""What a page's forms do. Each is one command of the engine, which decides whether it is allowed."""

import hashlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from aiohttp import web

from quarterdeck.api.methods import conversations, tasks
from quarterdeck.api.methods.coordinators import Say
from quarterdeck.api.methods.projects import ContinueProject
from quarterdeck.api.methods.requests import Answer, Inbox
from quarterdeck.api.methods.web import AdmitDevice, RevokeDevice
from quarterdeck.domain.approvals import Decisions, SeenTask
from quarterdeck.domain.base import Json
from quarterdeck.domain.diffs import LineComment, ReviewDraft, review_place
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.limits import KB, MB
from quarterdeck.domain.tasks import TaskSpec
from quarterdeck.domain.web import conversation_path, project_path
from quarterdeck.present.forms import FormField, fields_of
from quarterdeck.text.i18n import Tr, TrValue
from quarterdeck.web import push
from quarterdeck.web.link import Link
from quarterdeck.web.rendering import language_of, speaking
from quarterdeck.web.submission import Submission, read_submission
from quarterdeck.web.visit import Visit

PAIRING_BYTES = 1 * KB
FORM_BYTES = 2 * MB
MESSAGE_BYTES = 30 * MB  # the largest attachments, as base64

# Those that need no more than the task's name, in the order of the menu.
TASK_ACTIONS: dict[str, tuple[type[Any], Json]] = {
    "resume": (tasks.ResumeTask, {}),
    "accept": (tasks.AcceptTask, {}),
    "send-findings": (tasks.SendFindings, {}),
    "send-review": (tasks.PassOnReview, {}),
    "recheck": (tasks.RecheckTask, {}),
    "archive": (tasks.ArchiveTask, {}),
    "unarchive": (tasks.ArchiveTask, {"archived": False}),
    "cancel": (tasks.CancelTask, {}),
}


@dataclass(frozen=True)
class Outcome:
    """What the page does next."""

    go: str | None = None
    said: Tr | None = None
    draft: str | None = None  # text to put back into the composer


async def pair(link: Link, request: web.Request) -> web.Response:
    form = await read_submission(request, PAIRING_BYTES)
    admission = await link.call(AdmitDevice(code=form["code"], name=form["name"]))
    return web.json_response({"token": admission.token})


async def perform(visit: Visit) -> web.Response:
    action = ACTIONS.get(visit.request.match_info["action"])
    if action is None:
        raise web.HTTPNotFound
    form = await read_submission(visit.request, MESSAGE_BYTES if action is send else FORM_BYTES)
    form.id = hashlib.sha256(f"{visit.device.id}/{form.id}".encode()).hexdigest()[:32]
    outcome = await action(visit, form) or Outcome()
    visit.link.changed()  # a saved draft has no event
    with speaking(language_of(visit.request)):
        return web.json_response({"go": outcome.go, "said": str(outcome.said or ""), "draft": outcome.draft})


async def send(visit: Visit, form: Submission) -> Outcome:
    message: Json = {"text": form["text"], "files": form.files, "now": bool(form["now"]), "request_id": form.id}
    if form["conversation"]:
        sent = await visit.call(conversations.Send(conversation=form["conversation"], **message))
    else:
        sent = await visit.call(Say(project=form["project"], agent=form["agent"] or None, **message))
    return Outcome(said=TrValue("conversations.delivery_", sent.delivery) if sent.delivery else None)


async def stop(visit: Visit, form: Submission) -> None:
    await visit.call(conversations.Stop(conversation=form["conversation"], request_id=form.id))


async def resume(visit: Visit, form: Submission) -> None:
    await visit.call(conversations.Resume(conversation=form["conversation"], request_id=form.id))


async def take_back(visit: Visit, form: Submission) -> Outcome:
    return Outcome(draft=await visit.call(conversations.Unqueue(message=form["message"], request_id=form.id)))


async def answer(visit: Visit, form: Submission) -> None:
    """The button that was pressed is one of `option`, `always`, `refuse`, `submit` and `decline`."""
    reply = Answer(request=form["request"], request_id=form.id)
    reply.option = form["option"] or form["always"] or form["refuse"] or None
    reply.always = bool(form["always"])
    if form["refuse"]:
        reply.reason = form["reason"].strip() or None
    if form["submit"]:
        reply.values = await _form_values(visit, form)
    reply.text = form["text"].strip() or None
    await visit.call(reply)


async def _form_values(visit: Visit, form: Submission) -> Json:
    schema = next((each.form for each in await visit.call(Inbox()) if each.id == form["request"]), None)
    values = {}
    for index, field in enumerate(fields_of(schema or {})):
        value = field.checked(_entered(field, form.fields.get(f"field-{index}", [])))
        if value is not None:
            values[field.name] = value
    return values


def _entered(field: FormField, given: list[str]) -> Any:
    if field.control == "tick":
        return bool(given)
    if field.control == "line":
        return next((text for text in given if text.strip()), None)
    chosen = [choice.value for index, choice in enumerate(field.choices) if str(index) in given]
    if not chosen:
        return None
    return chosen if field.control == "ticks" else chosen[0]


async def start_task(visit: Visit, form: Submission) -> Outcome:
    spec = TaskSpec(
        title=form["title"], brief=form["brief"], agent=form["agent"] or None, repository=form["repository"] or None
    )
    task = await visit.call(tasks.StartTask(project=form["project"], spec=spec, request_id=form.id))
    return Outcome(go=conversation_path(task.conversation))


async def continue_project(visit: Visit, form: Submission) -> None:
    await visit.call(ContinueProject(project=form["project"], request_id=form.id))


async def act_on_task(visit: Visit, form: Submission) -> None:
    if form["name"] not in TASK_ACTIONS:
        raise KnownError("web.BAD_REQUEST")
    method, fields = TASK_ACTIONS[form["name"]]
    await visit.call(method(project=form["project"], task=form["task"], request_id=form.id, **fields))


async def send_finding(visit: Visit, form: Submission) -> None:
    await visit.call(
        tasks.SendFindings(project=form["project"], task=form["task"], findings=[form["finding"]], request_id=form.id)
    )


async def approve(visit: Visit, form: Submission) -> Outcome:
    if not form["commit"]:  # the engine would take whichever is the latest
        raise KnownError("web.BAD_REQUEST")
    seen = SeenTask(task=form["task"], commit=form["commit"])
    _require_done(await visit.call(tasks.ApproveTasks(project=form["project"], tasks=[seen], request_id=form.id)))
    said = Tr("web.approved", task=form["task"], commit=form["commit"][:7])
    return Outcome(go=project_path(form["project"]), said=said)


async def unapprove(visit: Visit, form: Submission) -> None:
    withdrawal = tasks.UnapproveTasks(project=form["project"], tasks=[form["task"]], request_id=form.id)
    _require_done(await visit.call(withdrawal))


def _require_done(decisions: Decisions) -> None:
    if decisions.refused:
        raise decisions.refused[0].reason.to_error()


async def _review_draft(visit: Visit, form: Submission) -> ReviewDraft:
    """It is the engine's, so the window shows the same comments."""
    return ReviewDraft.from_text(await visit.call(conversations.GetDraft(place=review_place(form["conversation"]))))


async def _save_review_draft(visit: Visit, form: Submission, draft: ReviewDraft) -> None:
    await visit.call(conversations.SaveDraft(place=review_place(form["conversation"]), text=draft.as_text()))


async def comment(visit: Visit, form: Submission) -> None:
    """Sets the comment on a line. With no text, removes it."""
    new = LineComment.model_validate({name: form[name] for name in ("path", "line", "side", "quote", "text")})
    draft = await _review_draft(visit, form)
    others = [each for each in draft.comments if (each.path, each.side, each.line) != (new.path, new.side, new.line)]
    draft.comments = sorted([*others, new], key=lambda each: (each.path, each.line))
    await _save_review_draft(visit, form, draft)


async def send_back(visit: Visit, form: Submission) -> Outcome:
    draft = await _review_draft(visit, form)
    review = tasks.SendReview(
        project=form["project"], task=form["task"], comments=draft.comments, text=form["text"], request_id=form.id
    )
    await visit.call(review)
    await _save_review_draft(visit, form, ReviewDraft())
    return Outcome(go=conversation_path(form["conversation"]))


async def unpair(visit: Visit, form: Submission) -> None:
    await visit.call(RevokeDevice(device=visit.device.id))


_ALL = (
    *(send, stop, resume, take_back, answer, start_task, continue_project),
    *(push.subscribe, push.unsubscribe, push.test_push),
    *(act_on_task, send_finding, approve, unapprove, comment, send_back, unpair),
)
ACTIONS: dict[str, Callable[[Visit, Submission], Awaitable[Outcome | None]]] = {each.__name__: each for each in _ALL}
