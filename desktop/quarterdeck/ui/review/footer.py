"""The foot of the review pane: the evidence at a glance, the next step, and why it was refused."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent

from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.tasks import Task
from quarterdeck.present.actions import main_action
from quarterdeck.present.cards import summary_facts
from quarterdeck.ui.external_programs import open_link
from quarterdeck.ui.review.actions import ActionRunner
from quarterdeck.ui.task_actions import TASK_ACTIONS, engine_is_too_old
from quarterdeck.ui.theme import restyle
from quarterdeck.ui.widgets import (
    Banner,
    Button,
    ElidedLabel,
    IconButton,
    IconLabel,
    Surface,
    Tr,
    TrValue,
    clear_layout,
    column,
    row,
)


class Footer(Surface):
    review_requested = Signal()
    checks_requested = Signal(str)  # with the log to show

    def __init__(self, actions: ActionRunner) -> None:
        super().__init__()
        self._actions = actions
        self._main_action: str | None = None
        self._shown: Task | None = None
        self.refusal = Banner()
        self.preview = Banner()
        self._upgrade = Banner()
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
        self.setLayout(
            column(self._upgrade, self.refusal, self.preview, self._facts, buttons, margins=(16, 12, 12, 12))
        )

    def show_task(self, conversation: Conversation, task: Task, comments: int) -> None:
        status = Tr("review.is_archived") if conversation.archived else conversation.reason
        if task.state in ("failed", "interrupted", "cancelled") and not conversation.archived:
            status = TrValue("lanes.", task.state)  # the cause is in the conversation beside it
        self._status.set_text(status or "")
        self._show_main_button(task, comments)
        if engine_is_too_old(self._actions.link):
            self._upgrade.show_message(Tr("actions.engine_too_old"), "warning")
        else:
            self._upgrade.hide()
        reviewable = task.has_changes and task.state not in ("merged", "accepted") and not conversation.archived
        self.review_button.setVisible(reviewable or comments > 0)
        self.review_button.set_text(Tr("review.send_comments", count=comments) if comments else Tr("review.review"))
        restyle(self.review_button, variant="primary" if comments else "default")
        if refusal := self._actions.refusals.get(task.conversation):
            has_output = refusal.code in ("MERGED_CHECK_FAILED", "HOOK_REFUSED", "SETUP_FAILED", "SETUP_TIMED_OUT")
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
        facts = summary_facts(task.model_dump())
        for fact in facts:
            if fact.icon:
                self._fact_line.addWidget(IconLabel(fact.icon, fact.tone, 14))
            self._fact_line.addWidget(ElidedLabel(fact.text, "small", "muted" if fact.tone == "success" else fact.tone))
            self._fact_line.addSpacing(8)
        self._fact_line.addStretch(1)
        self._facts.setVisible(bool(facts))

    def _show_main_button(self, task: Task, comments: int) -> None:
        record = task.model_dump()
        action = TASK_ACTIONS.get(main_action(record) or "")
        merging = task.step == "merging"  # a second click on Merge must not fall on Cancel
        self._main_action = action.name if action and not merging else None
        if merging:
            self.main_button.set_text(Tr("lanes.merging"))
        elif action:
            self.main_button.set_text(action.label(task))
        self.main_button.setVisible(merging or action is not None)
        self.main_button.setEnabled(self._main_action is not None and task.conversation not in self._actions.busy)
        all_well = all(fact.tone != "failed" for fact in summary_facts(record)) and not task.has_holding_finding
        invited = task.next_action is not None and all_well and not task.is_judged_not_ready and not comments
        restyle(self.main_button, variant="primary" if invited else "default")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._facts.isVisible() and self._facts.geometry().contains(event.position().toPoint()):
            self.checks_requested.emit("check")

    def _perform(self) -> None:
        if self._main_action:
            self._actions.run(self._main_action)

    def _dismiss_refusal(self) -> None:
        if self._shown:
            self._actions.dismiss(self._shown.conversation)
