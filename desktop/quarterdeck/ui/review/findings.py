"""The findings at the top of a review, each with its evidence and a way to send it to the worker."""

from collections.abc import Collection
from functools import partial
from pathlib import PurePosixPath

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtWidgets import QScrollArea, QWidget

from quarterdeck.api.methods.tasks import SendFindings
from quarterdeck.domain.findings import Finding, Versions
from quarterdeck.domain.tasks import Task
from quarterdeck.present.evidence import Fact, edited_tests_fact
from quarterdeck.present.findings import finding_fact, place_name
from quarterdeck.present.plain_text import one_line, visible
from quarterdeck.ui.review.actions import ActionRunner
from quarterdeck.ui.review.fact_row import fact_row
from quarterdeck.ui.review.opinions import opinion_rows
from quarterdeck.ui.widgets import (
    STRETCH,
    Button,
    Dialog,
    ElidedLabel,
    Hairline,
    IconLabel,
    Label,
    ScrollPage,
    Surface,
    Tr,
    clear_layout,
    column,
    row,
)

_LINK_CHARACTERS = 20


class FindingsPanel(QScrollArea):
    """As tall as its findings, up to the room that it is given. Hidden while there is nothing to say."""

    place_chosen = Signal(object)  # Place
    next_mark_requested = Signal()

    def __init__(self, actions: ActionRunner) -> None:
        super().__init__()
        self._actions = actions
        self._room = 240
        self._shown: object = None
        self._rows = column(spacing=0)
        self._content = Surface("sidebar", column(self._rows, STRETCH, spacing=0))
        self._content.installEventFilter(self)
        self.setWidget(self._content)
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.hide()

    def show_task(self, task: Task, paths: Collection[str]) -> None:
        """`paths` are the files that the diff has."""
        record = task.model_dump()
        edited = edited_tests_fact(record)
        shown = (
            task.conversation,
            task.state,
            task.findings,
            task.verdict,
            task.review,
            task.actions,
            edited,
            set(paths),
        )
        if shown == self._shown:
            return
        self._shown = shown
        rows = [self._finding_row(task, each, finding_fact(record, each.model_dump()), paths) for each in task.findings]
        rows += opinion_rows(task, paths, self._actions, self.place_chosen.emit)
        if edited:
            show = Button(Tr("findings.next_mark"), "link", on_click=self.next_mark_requested.emit)
            words = ElidedLabel(edited.text, "control")
            rows.append(Surface("plain", row(IconLabel("pencil", "accent"), words, show, margins=(14, 6), grow=words)))
        clear_layout(self._rows)
        for each in rows:
            if self._rows.count():
                self._rows.addWidget(Hairline())
            self._rows.addWidget(each)
        self.setVisible(bool(rows))

    def set_room(self, height: int) -> None:
        self._room = height
        self._fit()

    def _fit(self) -> None:
        wanted = self._content.heightForWidth(self.width())
        self.setFixedHeight(min(self._room, wanted if wanted > 0 else self._content.sizeHint().height()))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is self._content and event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            self._fit()
        return super().eventFilter(watched, event)

    def _finding_row(self, task: Task, finding: Finding, fact: Fact, paths: Collection[str]) -> QWidget:
        links = row(spacing=4)
        has_files = finding.kind not in ("left_out", "outside")  # theirs are not among the task's
        places = [each for each in finding.places if each.path in paths] or (finding.places if has_files else [])
        if place := next(iter(places), None):
            name = place_name(place.model_dump() | {"path": PurePosixPath(place.path).name})
            name = name if len(name) <= _LINK_CHARACTERS else "…" + name[1 - _LINK_CHARACTERS :]
            links.addWidget(Button(name, "link", on_click=partial(self.place_chosen.emit, place)))
        if fact.detail or finding.versions:
            label = Tr("findings.compare" if finding.versions else "findings.evidence")
            links.addWidget(Button(label, "link", on_click=partial(self._show_evidence, finding, fact)))
        links.addStretch(1)
        send = self._send_button(task, finding) if "send-findings" in task.actions else None
        return fact_row(fact, [links], send)

    def _send_button(self, task: Task, finding: Finding) -> Button:
        def send() -> None:
            self._actions.attempt(lambda target: target.call(SendFindings, findings=[finding.id]))

        is_with_worker = task.state in ("queued", "working", "blocked") and (
            finding.sent or finding.is_from_trial_merge
        )
        button = Button(Tr("findings.sent" if finding.sent and is_with_worker else "findings.send"), on_click=send)
        button.setEnabled(not is_with_worker)
        return button

    def _show_evidence(self, finding: Finding, fact: Fact) -> None:
        page = ScrollPage(Label(fact.text, wrap=True, selectable=True), margins=0, spacing=8)
        if finding.holds:
            page.body.addWidget(Label(Tr("findings.holding"), "small", "muted", wrap=True))
        if fact.detail:
            page.body.addWidget(_code(str(fact.detail)))
        for versions in finding.versions:
            page.body.addWidget(_both_versions(versions))
        page.setMinimumHeight(320 if finding.versions else 160)
        Dialog(self, Tr("findings.evidence"), page, width=640).open()


def _code(text: str) -> QWidget:
    return Surface("well", column(Label(visible(text).rstrip(), "mono", wrap=True, selectable=True), margins=10))


def _both_versions(versions: Versions) -> QWidget:
    name = one_line(versions.name)
    before = ElidedLabel(Tr("findings.before", name=name), "section", "muted")
    after = ElidedLabel(Tr("findings.after", name=name), "section", "muted")
    return Surface("plain", column(4, before, _code(versions.before), 4, after, _code(versions.after), spacing=4))
