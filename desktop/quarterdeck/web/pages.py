"""Each page: its address, and what it asks the engine for. The words are chosen when its template is rendered."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from quarterdeck.api.methods.conversations import GetConversation, GetDraft, MarkSeen
from quarterdeck.api.methods.projects import GetBoard, GetProject
from quarterdeck.api.methods.usage import GetSummary, GetUsage
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.diffs import ReviewDraft, review_place
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.lanes import LANES, board_of
from quarterdeck.domain.projects import Project
from quarterdeck.web.actions import TASK_ACTIONS
from quarterdeck.web.changes import read_changes, task_of
from quarterdeck.web.push import destination_of
from quarterdeck.web.visit import Visit

_SUMMARY_HOURS = 24
_DONE_CARDS = 15


@dataclass(frozen=True)
class View:
    """A page, ready to be rendered."""

    template: str
    context: dict[str, object]
    transcript: str | None = None  # the conversation whose entries stream into it


Page = Callable[[Visit], Awaitable[View]]


async def surroundings(visit: Visit) -> dict[str, object]:
    """What every page knows."""
    snapshot = await visit.link.snapshot()
    board = board_of(snapshot.conversations)
    asking = {request.conversation for request in snapshot.requests}
    waiting = [each for each in board.needs_you if each.id not in asking]
    waiting += [each for each in board.unread if each.task and each.task.next_action]
    return {
        "projects": {project.id: project for project in snapshot.projects},
        "conversations": {each.id: each for each in snapshot.conversations},
        "requests": snapshot.requests,
        "agents": [agent for agent in snapshot.agents if agent.status == "ready"],
        "waiting": waiting,
        "overall": board,
        "project": None,
    }


async def _project(visit: Visit) -> Project:
    return await visit.call(GetProject(project=visit.request.match_info["project"]))


async def _look_at(visit: Visit, conversation: Conversation) -> dict[str, object]:
    """A page streams only while it is on screen, so what it shows has been seen."""
    if conversation.unread:
        await visit.call(MarkSeen(conversation=conversation.id))
    return {"conversation": conversation, "project": await visit.call(GetProject(project=conversation.project))}


async def inbox(visit: Visit) -> View:
    return View("inbox.html", {})


async def request(visit: Visit) -> View:
    return View("request.html", {"wanted": visit.request.match_info["request"]})


async def projects(visit: Visit) -> View:
    return View("projects.html", {})


async def board(visit: Visit) -> View:
    project = await _project(visit)
    cards = await visit.call(GetBoard(project=project.id, everyone=True))
    lanes = {lane: getattr(cards, lane) for lane in LANES}
    return View("board.html", {"project": project, "lanes": lanes, "done": visit.number("done", _DONE_CARDS)})


async def new_task(visit: Visit) -> View:
    return View("new_task.html", {"project": await _project(visit)})


async def usage(visit: Visit) -> View:
    project = await _project(visit)
    return View("usage.html", {"project": project, "usage": await visit.call(GetUsage(project=project.id))})


async def coordinator(visit: Visit) -> View:
    project = await _project(visit)
    if project.coordinator is None:
        return View("chat.html", {"project": project, "conversation": None})
    conversation = await visit.call(GetConversation(conversation=project.coordinator))
    return View("chat.html", await _look_at(visit, conversation), conversation.id)


async def chat(visit: Visit) -> View:
    conversation = await visit.conversation()
    return View("chat.html", await _look_at(visit, conversation), conversation.id)


async def review(visit: Visit) -> View:
    conversation = await visit.conversation()
    task = task_of(conversation)
    context = await _look_at(visit, conversation)
    context["draft"] = ReviewDraft.from_text(await visit.call(GetDraft(place=review_place(conversation.id))))
    context["offered"] = [name for name in TASK_ACTIONS if name in task.actions]
    try:
        context |= {"changes": await read_changes(visit, conversation), "problem": None}
    except KnownError as error:  # the task can still be resumed or cancelled
        context |= {"changes": None, "problem": error}
    return View("review.html", context)


async def summary(visit: Visit) -> View:
    hours = visit.number("hours", _SUMMARY_HOURS)
    found = await visit.call(GetSummary(since=time.time() - hours * 3600, everyone=True))
    return View("summary.html", {"summary": found, "hours": hours})


async def settings(visit: Visit) -> View:
    return View("settings.html", {"device": visit.device, "push": await destination_of(visit)})


# Notifications and bookmarks hold these addresses, so they do not change.
PAGES: dict[str, Page] = {
    "/": inbox,
    "/pair": inbox,  # a browser that is not paired is asked for a code at every address
    "/r/{request}": request,
    "/projects": projects,
    "/p/{project}": board,
    "/p/{project}/coordinator": coordinator,
    "/p/{project}/new": new_task,
    "/p/{project}/usage": usage,
    "/c/{conversation}": chat,
    "/c/{conversation}/review": review,
    "/summary": summary,
    "/settings": settings,
}
