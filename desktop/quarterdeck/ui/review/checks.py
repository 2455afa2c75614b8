"""The Checks tab: the engine's own check and trial merge, their output, and what the forge says."""

from collections.abc import Iterator
from functools import partial
from typing import Literal, get_args

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QWidget

from quarterdeck.api.methods.pulls import GetPullDetails, PushTask, RefreshPullRequest, SendPullFeedback
from quarterdeck.api.methods.tasks import ReadLog, RecheckTask
from quarterdeck.domain.events import ListChanged
from quarterdeck.domain.pulls import PullDetails, Remark
from quarterdeck.domain.tasks import PullRequest, Task
from quarterdeck.present.plain_text import as_terminal_shows, one_line, visible
from quarterdeck.ui.external_programs import open_link
from quarterdeck.ui.review.actions import TaskActions, can_recheck
from quarterdeck.ui.review.facts import CI_LOOKS, Fact, check_fact, merge_fact, pull_fact
from quarterdeck.ui.review.page import TaskPage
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
    TextEdit,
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
    return SettingRow(fact.title, fact.detail, *controls, lead=IconLabel(fact.icon, fact.tone))


def _link_button(url: str) -> list[QWidget]:
    return [IconButton("external-link", Tr("review.open_in_browser"), on_click=partial(open_link, url))] if url else []


def _remark_fact(remark: Remark) -> Fact:
    text = visible(remark.text[:_SHOWN_CHARACTERS]).strip() + "…" * (len(remark.text) > _SHOWN_CHARACTERS)
    author = one_line(remark.author)
    if remark.verdict == "approved":
        return Fact("circle-check", "success", Tr("review.remark_approved", author=author), text)
    if remark.verdict == "changes_requested":
        return Fact("triangle-alert", "warning", Tr("review.remark_changes", author=author), text)
    place = one_line(f"{remark.path}:{remark.line}" if remark.line else remark.path or "")
    return Fact(
        "message-square", "muted", Tr("review.remark_on", author=author, place=place) if place else author, text
    )


class ChecksPage(TaskPage):
    def __init__(self, actions: TaskActions) -> None:
        super().__init__(actions.link)
        self._actions = actions
        self._evidence, self._pull = Group(), Group()
        self._pull_section = Surface(
            "plain", column(4, Label(Tr("review.pull_request"), "section", "muted"), self._pull)
        )
        self.logs = Tabs([(log, Tr(f"review.log_{log}")) for log in _LOGS], "segmented")
        self.logs.setElideMode(Qt.TextElideMode.ElideRight)
        self.output = TextEdit(Tr("review.no_output"), mono=True, bare=True)
        self.output.setReadOnly(True)
        self.output.setFixedHeight(280)
        refresh = IconButton("refresh-cw", Tr("review.refresh_output"), on_click=self._read_log)
        heading = row(ElidedLabel(Tr("review.output"), "section", "muted"), STRETCH, self.logs, refresh, spacing=4)
        well = Surface("well", column(self.output, margins=4))
        self.setLayout(column(ScrollPage(self.banner, self._evidence, self._pull_section, heading, well, margins=16)))
        self.setFocusProxy(self.logs)
        self.logs.chosen.connect(self._read_log)
        self.link.list_changed.connect(self._on_list_changed)

    def start_over(self, task: Task) -> None:
        self.output.clear()
        self._pull_section.hide()

    async def load(self, task: Task) -> None:
        again = Button(Tr("review.check_again"), on_click=partial(self._actions.run, RecheckTask))
        again.setEnabled(can_recheck(task))
        facts = [merge_fact(task), *(Fact("triangle-alert", "warning", warning) for warning in task.warnings)]
        self._evidence.set_rows([_fact_row(check_fact(task), again), *map(_fact_row, filter(None, facts))])
        self._read_log()
        if pull := task.pull_request:
            details = await self.link.call(GetPullDetails(project=task.project, task=task.id))
            self._pull.set_rows(self._pull_rows(task, pull, details))
        self._pull_section.setVisible(pull is not None)

    def _pull_rows(self, task: Task, pull: PullRequest, details: PullDetails) -> Iterator[QWidget]:
        act, is_open = self._actions.run, pull.state in ("open", "draft")
        refresh = IconButton("refresh-cw", Tr("review.refresh_pull"), on_click=partial(act, RefreshPullRequest))
        yield _fact_row(pull_fact(pull), refresh, *_link_button(pull.url))
        if details.problem:
            yield _fact_row(Fact("circle-alert", "failed", details.problem))
        if is_open and details.unpushed:
            push = Button(Tr("review.push"), on_click=partial(act, PushTask))
            yield _fact_row(Fact("upload", "warning", Tr("review.unpushed")), push)
        failures, remarks = details.unsent()
        if is_open and (count := len(failures) + len(remarks)):
            send = Button(Tr("review.send_to_worker"), on_click=partial(act, SendPullFeedback))
            yield _fact_row(Fact("send", "accent", Tr("review.unsent", count=count)), send)
        for run in sorted(details.runs, key=lambda run: run.state)[:_SHOWN_ROWS]:  # "failed" sorts first
            title = Tr(f"review.run_{run.state}", name=one_line(run.name))
            yield _fact_row(Fact(*CI_LOOKS[run.state], title, one_line(run.summary)), *_link_button(run.url))
        for remark in details.remarks[-_SHOWN_ROWS:]:
            yield _fact_row(_remark_fact(remark), *_link_button(remark.url))

    def _on_list_changed(self, event: ListChanged) -> None:
        if event.name == "pulls" and self.task and self.task.pull_request and event.project == self.task.project:
            self.reload()

    def _read_log(self) -> None:
        if self.task:
            spawn(self, self._show_log(self.task, _LOGS[self.logs.currentIndex()]), key="log")

    async def _show_log(self, task: Task, log: Log) -> None:
        output = await self.link.call(ReadLog(project=task.project, task=task.id, log=log))
        text = visible(as_terminal_shows(output)).rstrip()
        if text != self.output.toPlainText():
            self.output.setPlainText(text)
            self.output.moveCursor(QTextCursor.MoveOperation.End)
