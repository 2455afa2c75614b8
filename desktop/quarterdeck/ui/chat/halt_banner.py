"""What stands between the transcript and the composer: why the conversation has halted, and what is queued."""

from functools import partial
from typing import Any

from PySide6.QtCore import Signal

from quarterdeck.api.contract import Returns
from quarterdeck.api.methods.conversations import Archive, Resume, Unqueue
from quarterdeck.api.methods.projects import ContinueProject
from quarterdeck.domain.conversations import Conversation, QueuedMessage
from quarterdeck.domain.entries import Entry
from quarterdeck.domain.tasks import Task
from quarterdeck.present.evidence import check_fact
from quarterdeck.present.plain_text import one_line
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.task_actions import TASK_ACTIONS, ready_agents
from quarterdeck.ui.task_target import Target
from quarterdeck.ui.widgets import (
    Banner,
    Button,
    Callback,
    ElidedLabel,
    IconButton,
    IconLabel,
    Label,
    Menu,
    Surface,
    Text,
    Tr,
    TrValue,
    clear_layout,
    column,
    row,
    spawn,
)
from quarterdeck.ui.widgets.notices import Tone

_CHECK_FAILURES = ("CHECK_FAILED", "CHECK_TIMED_OUT")
_LISTED_MESSAGES = 4


class HaltBanner(Banner):
    """Says why a conversation has halted, and offers the way on."""

    conversation_requested = Signal(str)
    sign_in_requested = Signal()

    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._link = link
        self._conversation: Conversation | None = None
        self.other_agent = Button(Tr("actions.other_agent"), "link", on_click=self._offer_agents)
        self.sign_in = Button(Tr("chat.sign_in"), "link", on_click=self.sign_in_requested.emit)
        self.buttons.insertWidget(0, self.sign_in)
        self.buttons.addWidget(self.other_agent)

    def show_conversation(self, conversation: Conversation, last: Entry | None) -> None:
        self._conversation = conversation
        project = self._link.projects.get(conversation.project)
        trouble = conversation.trouble
        task = conversation.task
        can_hand_over = bool(trouble and task and "resume" in task.actions and not conversation.archived)
        self.other_agent.setVisible(can_hand_over and bool(ready_agents(self._link, besides=conversation.agent)))
        self.sign_in.setVisible(trouble is not None and trouble.reason.code == "AGENT_SIGNED_OUT")
        resume = Resume(conversation=conversation.id)
        if successor := conversation.replaced_by:
            opening = partial(self.conversation_requested.emit, successor)
            self.show_message(Tr("chat.replaced"), "accent", Tr("chat.open_current"), opening)
        elif conversation.archived:
            restore = Archive(conversation=conversation.id, archived=False)
            self.show_message(Tr("chat.is_archived"), "accent", *self._offer(task, "unarchive", restore))
        elif trouble:
            told = last is not None and last.phrase == trouble.reason
            text: Text = TrValue("chat.trouble_", trouble.kind) if told else trouble.reason
            tone: Tone = "failed" if trouble.kind == "failed" and not told else "warning"
            if task and trouble.reason.code in _CHECK_FAILURES and (check := check_fact(task.model_dump())):
                text = Tr("chat.check_failed", result=check.text)
                tone = "failed"
            elif task and told and trouble.kind == "failed" and task.state != "failed":  # its turn did finish
                text = Tr("chat.task_halted")
            self.show_message(text, tone, *self._offer(task, "resume", resume))
        elif conversation.leads and project and project.paused:
            go_on = partial(self._do, ContinueProject(project=project.id))
            self.show_message(project.paused, "warning", Tr("chat.continue"), go_on)
        elif conversation.held and conversation.turn == "idle" and (conversation.leads or conversation.queued):
            text = Tr("chat.held_results" if conversation.leads else "chat.held_messages")
            self.show_message(text, "accent", *self._offer(task, "resume", resume))
        else:
            self.hide()

    def _do(self, command: Returns[Any]) -> None:
        spawn(self.window(), self._link.call(command), busy=self.button)

    def _offer(self, task: Task | None, name: str, without_task: Returns[Any]) -> tuple[Tr | None, Callback | None]:
        """The button's label and what it does. A task gets a button only for an action that it allows."""
        if task is None:
            return Tr(f"chat.{name}"), partial(self._do, without_task)
        if name not in task.actions:
            return None, None
        return TASK_ACTIONS[name].label(task), partial(self._act, name, task)

    def _act(self, name: str, task: Task, agent: str | None = None) -> None:
        target = Target(self.window(), self._link, task, self.conversation_requested.emit, agent=agent)
        TASK_ACTIONS[name].start(target, busy=self.button)

    def _offer_agents(self) -> None:
        if self._conversation and (task := self._conversation.task):
            menu = Menu(self)
            for name, label in ready_agents(self._link, besides=self._conversation.agent).items():
                menu.add(label, partial(self._act, "resume", task, name))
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
