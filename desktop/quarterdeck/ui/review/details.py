"""The Details tab: the brief, and where the task's work is."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import QLocale
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QHBoxLayout

from quarterdeck.api.methods.tasks import GetTaskDetails, TaskDetails
from quarterdeck.domain.tasks import Task
from quarterdeck.present.plain_text import one_line, visible
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.review.page import TaskPage
from quarterdeck.ui.widgets import ElidedLabel, IconButton, Label, ScrollPage, Text, Tr, clear_layout, column, row

_SHOWN_COMMITS = 50
_SHOWN_CHARACTERS = 20_000  # of the brief, which the conversation has in full


def _property(name: Text, value: str, *, copyable: bool = False) -> QHBoxLayout:
    label = Label(name, "small", "muted")
    shown = ElidedLabel(value, "mono" if copyable else "small", middle=True)
    label.setMinimumSize(max(96, label.sizeHint().width()), 24)
    line = row(label, shown, grow=shown)
    if copyable:
        copy = partial(QGuiApplication.clipboard().setText, value)
        line.addWidget(IconButton("copy", Tr("review.copy_value", name=name), on_click=copy, size=24))
    return line


class DetailsPage(TaskPage):
    def __init__(self, link: EngineLink) -> None:
        super().__init__(link)
        self._body = column(spacing=4)
        self.setLayout(column(ScrollPage(self.banner, self._body, margins=16)))

    def start_over(self, task: Task) -> None:
        clear_layout(self._body)

    async def load(self, task: Task) -> None:
        details = await self.link.call(GetTaskDetails(project=task.project, task=task.id))
        clear_layout(self._body)
        for line in self._properties(task, details):
            self._body.addLayout(line)
        self._add_heading(Tr("review.brief"))
        self._body.addWidget(Label(visible(details.brief[:_SHOWN_CHARACTERS]), wrap=True, selectable=True))
        if details.commits:
            self._add_heading(Tr("review.commits", count=len(details.commits)))
        for commit in details.commits[:_SHOWN_COMMITS]:
            short, _, subject = commit.partition(" ")
            words = ElidedLabel(one_line(subject))
            self._body.addLayout(row(Label(short, "mono", "muted", selectable=True), words, grow=words))

    def _add_heading(self, text: Text) -> None:
        self._body.addSpacing(16)
        self._body.addWidget(Label(text, "section", "muted"))

    def _properties(self, task: Task, details: TaskDetails) -> Iterator[QHBoxLayout]:
        if conversation := self.link.conversations.get(task.conversation):
            agent = self.link.agents.get(conversation.agent)
            yield _property(Tr("review.agent"), agent.label if agent else conversation.agent)
        yield _property(Tr("review.repository"), task.repository)
        yield _property(Tr("review.branch"), task.branch, copyable=True)
        yield _property(Tr("review.base"), details.base, copyable=True)
        if task.worktree:
            yield _property(Tr("review.worktree"), task.worktree, copyable=True)
        if task.after:
            yield _property(Tr("review.after"), ", ".join(task.after))
        if details.ports:
            yield _property(Tr("review.ports"), f"{details.ports[0]}–{details.ports[-1]}")
        if details.disk_bytes is not None:
            size = QLocale().formattedDataSize(details.disk_bytes, 1, QLocale.DataSizeFormat.DataSizeSIFormat)
            yield _property(Tr("review.disk"), size)
