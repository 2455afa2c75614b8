"""The foot of the review pane: the evidence at a glance, the next step, and why it was refused."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent

from quarterdeck.api.methods.tasks import AcceptTask, ArchiveTask, CancelTask, ResumeTask
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.tasks import Task
from quarterdeck.ui.external_programs import open_link
from quarterdeck.ui.review.actions import STOPPED, UNDER_WAY, TaskActions, has_changes
from quarterdeck.ui.review.facts import facts_of
from quarterdeck.ui.theme import restyle
from quarterdeck.ui.widgets import (
    Banner,
    Button,
    Callback,
    ElidedLabel,
    IconButton,
    IconLabel,
    Surface,
    Text,
    Tr,
    clear_layout,
    column,
    row,
)


class Footer(Surface):
    merge_requested = Signal()
    review_requested = Signal()
    checks_requested = Signal(str)  # with the log to show

    def __init__(self, actions: TaskActions) -> None:
        super().__init__()
        self._actions = actions
        self._deed: Callback | None = None
        self._shown: Task | None = None
        self.refusal, self.preview = Banner(), Banner()
        self._dismiss = IconButton("x", Tr("widgets.dismiss"), on_click=self._dismiss_refusal, size=22)
        if line := self.refusal.layout():
            line.addWidget(self._dismiss)
        self._fact_line = row(spacing=5)
        self._facts = Surface("plain", self._fact_line)
        self._facts.setCursor(Qt.CursorShape.PointingHandCursor)
        self._status = ElidedLabel("", "control", "muted")
        self.review_button = Button("", on_click=lambda: self.review_requested.emit())
        self.main_button = Button("", on_click=self._perform)
        buttons = row(self._status, self.review_button, self.main_button, grow=self._status)
        self.setLayout(column(self.refusal, self.preview, self._facts, buttons, margins=(16, 12, 12, 12)))

    def show_task(self, conversation: Conversation, task: Task, comments: int) -> None:
        status = Tr("review.is_archived") if conversation.archived else conversation.reason
        if task.state in STOPPED and not conversation.archived:
            status = Tr(f"lanes.{task.state}")  # the cause is in the conversation beside it
        self._status.set_text(status or "")
        text, self._deed, primary = self._next_step(conversation, task)
        self.main_button.set_text(text)
        self.main_button.setEnabled(self._deed is not None and task.conversation not in self._actions.busy)
        restyle(self.main_button, variant="primary" if primary and not comments else "default")
        reviewable = has_changes(task) and task.state not in ("merged", "accepted") and not conversation.archived
        self.review_button.setVisible(reviewable or comments > 0)
        self.review_button.set_text(Tr("review.send_comments", count=comments) if comments else Tr("review.review"))
        restyle(self.review_button, variant="primary" if comments else "default")
        if refusal := self._actions.refusals.get(task.conversation):
            has_output = refusal.code in ("MERGED_CHECK_FAILED", "SETUP_FAILED", "SETUP_TIMED_OUT")
            action = Tr("review.show_output") if has_output else None
            self.refusal.show_message(refusal, "failed", action, lambda: self.checks_requested.emit("merge"))
        self.refusal.setVisible(refusal is not None)
        if task != self._shown:
            self._shown = task
            self._show_facts(task)

    def _show_facts(self, task: Task) -> None:
        if url := task.preview_url:
            self.preview.show_message(
                Tr("review.running_at", url=url), "accent", Tr("review.open"), partial(open_link, url)
            )
        self.preview.setVisible(url is not None)
        clear_layout(self._fact_line)
        facts = list(facts_of(task))
        for fact in facts:
            self._fact_line.addWidget(IconLabel(fact.icon, fact.tone, 14))
            self._fact_line.addWidget(
                ElidedLabel(fact.title, "small", "muted" if fact.tone == "success" else fact.tone)
            )
            self._fact_line.addSpacing(8)
        self._fact_line.addStretch(1)
        self._facts.setVisible(bool(facts))

    def _next_step(self, conversation: Conversation, task: Task) -> tuple[Text, Callback | None, bool]:
        """The main button's words and deed, and whether it is what the person most likely wants."""
        run = self._actions.run
        if conversation.archived:
            return Tr("review.restore"), partial(run, ArchiveTask, archived=False), False
        if task.step == "merging":
            return Tr("lanes.merging"), None, False
        if task.state in STOPPED or (task.state == "blocked" and conversation.trouble and conversation.turn == "idle"):
            return Tr("review.resume"), partial(run, ResumeTask), task.state != "cancelled"
        if task.state in UNDER_WAY:
            return Tr("review.cancel"), partial(run, CancelTask), False
        if task.state != "finished":
            return Tr("review.archive"), partial(self._actions.attempt, self._actions.archive), False
        if not has_changes(task):
            return Tr("review.accept"), partial(run, AcceptTask), True
        sound = all(fact.tone != "failed" for fact in facts_of(task))
        return Tr("review.merge"), lambda: self.merge_requested.emit(), sound

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._facts.isVisible() and self._facts.geometry().contains(event.position().toPoint()):
            self.checks_requested.emit("check")

    def _perform(self) -> None:
        if self._deed:
            self._deed()

    def _dismiss_refusal(self) -> None:
        if self._shown:
            self._actions.dismiss(self._shown.conversation)
