"""What stands between the transcript and the composer: why the conversation has halted, and what is queued."""

from functools import partial
from typing import Any

from PySide6.QtCore import Signal

from quarterdeck.api.contract import Returns
from quarterdeck.api.methods.conversations import Resume, Unqueue
from quarterdeck.api.methods.projects import ContinueProject
from quarterdeck.api.methods.tasks import ResumeTask
from quarterdeck.domain.conversations import Conversation, QueuedMessage
from quarterdeck.domain.entries import Entry
from quarterdeck.present.plain_text import one_line
from quarterdeck.ui.chat.actions import archiving
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.widgets import (
    Banner,
    Button,
    ElidedLabel,
    IconButton,
    IconLabel,
    Label,
    Menu,
    Surface,
    Tr,
    clear_layout,
    column,
    row,
    spawn,
)
from quarterdeck.ui.widgets.notices import Tone

_LISTED_MESSAGES = 4


class HaltBanner(Banner):
    conversation_requested = Signal(str)

    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._link = link
        self._conversation: Conversation | None = None
        self.other_agent = Button(Tr("chat.other_agent"), "link", on_click=self._offer_agents)
        self.buttons.addWidget(self.other_agent)

    def show_conversation(self, conversation: Conversation, last: Entry | None) -> None:
        self._conversation = conversation
        project, trouble, task = self._link.projects.get(conversation.project), conversation.trouble, conversation.task
        resume = ResumeTask(project=task.project, task=task.id) if task else Resume(conversation=conversation.id)
        self.other_agent.setVisible(bool(trouble and task and not conversation.archived and self._other_agents()))
        if successor := conversation.replaced_by:
            opening = partial(self.conversation_requested.emit, successor)
            self.show_message(Tr("chat.replaced"), "accent", Tr("chat.open_current"), opening)
        elif conversation.archived:
            restore = partial(self._do, archiving(conversation, False))
            self.show_message(Tr("chat.is_archived"), "accent", Tr("chat.unarchive"), restore)
        elif trouble:
            told = last is not None and last.phrase == trouble.reason
            text = Tr(f"chat.trouble_{trouble.kind}") if told else trouble.reason
            tone: Tone = "failed" if trouble.kind == "failed" and not told else "warning"
            self.show_message(text, tone, Tr("chat.resume"), partial(self._do, resume))
        elif conversation.leads and project and project.paused:
            go_on = partial(self._do, ContinueProject(project=project.id))
            self.show_message(project.paused, "warning", Tr("chat.continue"), go_on)
        elif conversation.held and conversation.turn == "idle" and (conversation.leads or conversation.queued):
            text = Tr("chat.held_results" if conversation.leads else "chat.held_messages")
            self.show_message(
                text, "accent", Tr("chat.resume"), partial(self._do, Resume(conversation=conversation.id))
            )
        else:
            self.hide()

    def _do(self, command: Returns[Any]) -> None:
        spawn(self.window(), self._link.call(command), busy=self.button)

    def _other_agents(self) -> dict[str, str]:
        current = self._conversation.agent if self._conversation else None
        agents = self._link.agents.values()
        return {each.name: each.label for each in agents if each.status == "ready" and each.name != current}

    def _offer_agents(self) -> None:
        if self._conversation and (task := self._conversation.task):
            menu = Menu(self)
            for name, label in self._other_agents().items():
                menu.add(label, partial(self._do, ResumeTask(project=task.project, task=task.id, agent=name)))
            menu.popup_under(self.other_agent)


class QueueList(Surface):
    taken_back = Signal(str, str)  # the conversation, and the message's text

    def __init__(self, link: EngineLink) -> None:
        self._lines = column(spacing=0, margins=(12, 4, 4, 4))
        super().__init__("well", self._lines)
        self._link = link
        self._queued: list[QueuedMessage] = []
        self.hide()

    def show_conversation(self, conversation: Conversation) -> None:
        # A message to an idle agent passes through the queue in an instant, and need not flash here.
        waits = conversation.turn != "idle" or conversation.held or conversation.trouble or conversation.task
        queued = conversation.queued if waits else []
        if queued == self._queued:
            return
        self._queued = queued
        clear_layout(self._lines)
        for message in queued[-_LISTED_MESSAGES:]:
            preview = ElidedLabel(one_line(message.preview), "small")
            take_back = partial(self._take_back, conversation.id, message)
            button = IconButton("undo-2", Tr("chat.take_back"), on_click=take_back, size=24)
            self._lines.addLayout(row(IconLabel("clock", size=14), preview, button, grow=preview))
        if (count := len(queued) - _LISTED_MESSAGES) > 0:
            self._lines.insertWidget(0, Label(Tr("chat.more_queued", count=count), "small", "muted"))
        self.setVisible(bool(queued))

    def _take_back(self, conversation: str, message: QueuedMessage) -> None:
        async def take_back() -> None:
            self.taken_back.emit(conversation, await self._link.call(Unqueue(message=message.id)))

        spawn(self, take_back())
