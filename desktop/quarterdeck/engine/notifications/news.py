"""Which cards call the person, and what a notification says of them.

It passes through other people's servers, so it holds names and our own sentences: never a command, a patch, a
question or anything else that an agent wrote in its turn.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass

from sqlmodel import col

from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.notifications import Notification
from quarterdeck.domain.requests import Request
from quarterdeck.domain.web import conversation_path, project_path, request_path, review_path
from quarterdeck.engine.core.requests.transactions import open_requests
from quarterdeck.store.cards import views
from quarterdeck.store.tables.conversations import CardRow
from quarterdeck.store.tables.projects import ProjectRow
from quarterdeck.store.transaction import Tx
from quarterdeck.text.i18n import translate

_LISTED = 4
_NAME_CHARACTERS = 60  # a push service need take no more than 4 KB in all
# A title may begin with pasted code, an address or a key. Chat services would also read some of these as markup.
_NOT_PROSE = re.compile(r"[`{}()\[\]<>=;$|\\@]|://|[A-Za-z0-9_-]{24}")


@dataclass(frozen=True)
class News:
    """One card that calls the person."""

    card: Conversation
    project: str  # its name
    what: str  # the key of its sentence
    path: str


def call_of(card: Conversation) -> str | None:
    """Why it calls, if it does. A card that waits for review because the person looked at it is no news."""
    if not (card.on_board or card.leads):
        return None
    if card.mark in ("asking", "failed", "unread"):
        return card.trouble.kind if card.trouble else card.mark
    return "approval_ended" if card.mark == "review" and card.task and card.task.approval_ended else None


def read_news(tx: Tx, conversations: Collection[str]) -> list[News]:
    """Those that still call, the blocked ones first."""
    requests = open_requests(tx)
    names = {project.id: project.name for project in tx.all(ProjectRow)}
    cards = filter(call_of, views(tx, col(CardRow.conversation).in_(conversations)))
    news = []
    for card in sorted(cards, key=lambda card: (card.lane != "needs_you", card.created_at)):
        request = next((each for each in requests if each.conversation == card.id), None)
        news.append(News(card, _shortened(names[card.project]), *_describe(card, request)))
    return news


def _shortened(name: str) -> str:
    return name if len(name) <= _NAME_CHARACTERS else name[: _NAME_CHARACTERS - 1] + "…"


def _describe(card: Conversation, request: Request | None) -> tuple[str, str]:
    if request:
        return f"notify.asks_{'merge' if request.commits else request.kind}", request_path(request.id)
    if card.trouble:
        return f"notify.trouble_{card.trouble.kind}", conversation_path(card.id)
    if card.mark == "asking":
        return "notify.paused", project_path(card.project)
    task = card.task
    if task is None:
        return "notify.answered", conversation_path(card.id)
    if task.state != "finished":
        return f"lanes.{task.state}", conversation_path(card.id)
    if not (task.has_changes or task.has_holding_finding):
        return "lanes.no_changes", conversation_path(card.id)
    if task.approval_ended:
        return "notify.approval_ended", review_path(card.id)
    is_plain = card.reason is not None and not card.reason.params  # a parameter could quote anything
    return card.reason.key if card.reason and is_plain else "lanes.ready", review_path(card.id)


def compose(news: list[News], language: str) -> Notification:
    """One card opens its own page, and several the inbox."""

    def say(key: str, **params: object) -> str:
        return translate(key, params, into=language)

    def name_of(card: Conversation) -> str:
        if card.leads:
            return say("board.coordinator")
        title = "" if _NOT_PROSE.search(card.title) else _shortened(card.title)
        return f"{card.task.id} {title}".strip() if card.task else title or say("notify.a_conversation")

    first = news[0]
    if len(news) == 1:
        return Notification(title=f"{first.project} · {name_of(first.card)}", body=say(first.what), path=first.path)
    lines = [
        say("notify.line", project=each.project, name=name_of(each.card), what=say(each.what))
        for each in news[:_LISTED]
    ]
    if len(news) > _LISTED:
        lines.append(say("notify.more", count=len(news) - _LISTED))
    is_one_project = all(each.card.project == first.card.project for each in news)
    is_in_inbox = all(each.card.lane == "needs_you" or (each.card.task and each.card.task.next_action) for each in news)
    path = project_path(first.card.project) if is_one_project and not is_in_inbox else "/"
    return Notification(title=say("notify.several", count=len(news)), body="\n".join(lines), path=path)
