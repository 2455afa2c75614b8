"""The Checks tab: the engine's own check and trial merge, their output, and what the forge says."""

from collections.abc import Iterator
from functools import partial
from typing import Literal, get_args

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from quarterdeck.api.methods.pulls import GetPullDetails, RefreshPullRequest
from quarterdeck.api.methods.tasks import ReadLog
from quarterdeck.domain.events import ListChanged
from quarterdeck.domain.pulls import PullDetails, Remark
from quarterdeck.domain.tasks import PullRequest, Task
from quarterdeck.present.evidence import (
    Fact,
    check_fact,
    ci_run_fact,
    failed_tests,
    merge_fact,
    pull_fact,
    unchecked_fact,
)
from quarterdeck.present.findings import finding_fact, warning_facts
from quarterdeck.present.plain_text import one_line, visible
from quarterdeck.ui.external_programs import open_link
from quarterdeck.ui.review.actions import ActionRunner
from quarterdeck.ui.review.log_view import LogView
from quarterdeck.ui.review.page import TaskPage
from quarterdeck.ui.task_actions import TASK_ACTIONS
from quarterdeck.ui.widgets import (
    STRETCH,
    Button,
    ElidedLabel,
    Group,
    IconButton,
    IconLabel,
    Label,
    ScrollPage,
    SettingRow,
    Surface,
    Tabs,
    Tr,
    column,
    row,
    spawn,
)

Log = Literal["check", "merge", "setup", "run"]
_LOGS: tuple[Log, ...] = get_args(Log)
_SHOWN_ROWS = 30  # of CI runs, and of comments; the forge has the rest
_SHOWN_CHARACTERS = 1200


def _fact_row(fact: Fact, *controls: QWidget) -> SettingRow:
    return SettingRow(fact.text, fact.detail, *controls, lead=IconLabel(fact.icon, fact.tone) if fact.icon else None)


def _link_button(url: str) -> list[QWidget]:
    return [IconButton("external-link", Tr("review.open_in_browser"), on_click=partial(open_link, url))] if url else []


def _remark_fact(remark: Remark) -> Fact:
    text = visible(remark.text[:_SHOWN_CHARACTERS]).strip() + "…" * (len(remark.text) > _SHOWN_CHARACTERS)
    author = one_line(remark.author)
    if remark.verdict == "approved":
        return Fact(Tr("review.remark_approved", author=author), "success", "circle-check", text)
    if remark.verdict == "changes_requested":
        return Fact(Tr("review.remark_changes", author=author), "warning", "triangle-alert", text)
    place = one_line(f"{remark.path}:{remark.line}" if remark.line else remark.path or "")
    title = Tr("review.remark_on", author=author, place=place) if place else author
    return Fact(title, "muted", "message-square", text)


class ChecksPage(TaskPage):
    def __init__(self, actions: ActionRunner) -> None:
        super().__init__(actions.link)
        self._actions = actions
        self._evidence = Group()
        self._pull = Group()
        self._pull_section = Surface(
            "plain", column(4, Label(Tr("review.pull_request"), "section", "muted"), self._pull)
        )
        self.logs = Tabs([(log, Tr(f"review.log_{log}")) for log in _LOGS], "segmented")
        self.logs.setElideMode(Qt.TextElideMode.ElideRight)
        self.output = LogView(Tr("review.no_output"))
        self.output.setFixedHeight(280)
        refresh = IconButton("refresh-cw", Tr("review.refresh_output"), on_click=self._read_log)
        heading = row(ElidedLabel(Tr("review.output"), "section", "muted"), STRETCH, self.logs, refresh, spacing=4)
        well = Surface("well", column(self.output, margins=4))
        self.setLayout(column(ScrollPage(self.banner, self._evidence, self._pull_section, heading, well, margins=16)))
        self.setFocusProxy(self.logs)
        self.logs.chosen.connect(self._read_log)
        self.link.list_changed.connect(self._on_list_changed)

    def start_over(self, task: Task) -> None:
        self.output.show_output("")
        self._pull_section.hide()

    async def load(self, task: Task) -> None:
        record = task.model_dump()
        rows = [_fact_row(check_fact(record) or unchecked_fact(), self._action_button("recheck", task))]
        if failed := failed_tests(record):
            rows.append(_fact_row(Fact(Tr("evidence.failed_tests"), "failed", "list-checks", "\n".join(failed))))
        if merge := merge_fact(record):
            rows.append(_fact_row(merge))
        findings = [each.model_dump() for each in task.findings if not each.is_from_trial_merge]
        rows += [_fact_row(finding_fact(record, each)) for each in findings]
        rows += map(_fact_row, warning_facts(record))
        self._evidence.set_rows(rows)
        self._read_log()
        if pull := task.pull_request:
            details = await self.link.call(GetPullDetails(project=task.project, task=task.id))
            self._pull.set_rows(self._pull_rows(task, pull, details))
        self._pull_section.setVisible(pull is not None)

    def _action_button(self, name: str, task: Task, text: Tr | None = None) -> Button:
        button = Button(text or TASK_ACTIONS[name].label(task), on_click=partial(self._actions.run, name))
        button.setEnabled(name in task.actions)
        return button

    def _pull_rows(self, task: Task, pull: PullRequest, details: PullDetails) -> Iterator[QWidget]:
        ask_forge = partial(self._actions.attempt, lambda target: target.call(RefreshPullRequest))
        refresh = IconButton("refresh-cw", Tr("review.refresh_pull"), on_click=ask_forge)
        yield _fact_row(pull_fact(pull.model_dump()), refresh, *_link_button(pull.url))
        if details.problem:
            yield SettingRow(details.problem, "", lead=IconLabel("circle-alert", "failed"))
        if pull.is_open and details.unpushed:
            yield _fact_row(Fact(Tr("review.unpushed"), "warning", "upload"), self._action_button("pr-push", task))
        failures, remarks = details.unsent()
        unsent = len(failures) + len(remarks)
        if pull.is_open and unsent:
            send = self._action_button("pr-send", task, Tr("review.send_to_worker"))
            yield _fact_row(Fact(Tr("review.unsent", count=unsent), "accent", "send"), send)
        for run in sorted(details.runs, key=lambda run: run.state)[:_SHOWN_ROWS]:  # "failed" sorts first
            yield _fact_row(ci_run_fact(run.state, one_line(run.name), one_line(run.summary)), *_link_button(run.url))
        for remark in details.remarks[-_SHOWN_ROWS:]:
            yield _fact_row(_remark_fact(remark), *_link_button(remark.url))

    def _on_list_changed(self, event: ListChanged) -> None:
        if event.name == "pulls" and self.task and self.task.pull_request and event.project == self.task.project:
            self.reload()

    def _read_log(self) -> None:
        if self.task:
            spawn(self, self._show_log(self.task, _LOGS[self.logs.currentIndex()]), key="log")

    async def _show_log(self, task: Task, log: Log) -> None:
        self.output.show_output(await self.link.call(ReadLog(project=task.project, task=task.id, log=log)))
