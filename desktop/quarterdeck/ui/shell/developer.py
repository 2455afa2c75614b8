"""Developer mode's views: live ACP traffic, the event log and the system prompt."""

import json
from collections import deque
from datetime import datetime
from itertools import count

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from quarterdeck.api.methods.coordinators import GetSystemPrompt
from quarterdeck.api.methods.engine import ListEvents
from quarterdeck.domain.base import Json
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import Traffic
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.shell.pages import Page
from quarterdeck.ui.shell.traffic import KEPT, TrafficLog
from quarterdeck.ui.shell.workspace import Location, Workspace
from quarterdeck.ui.widgets import (
    STRETCH,
    Button,
    Dialog,
    EmptyState,
    Header,
    LineEdit,
    Row,
    RowList,
    Splitter,
    Surface,
    Tabs,
    TextEdit,
    Tr,
    bind_text,
    column,
    spawn,
)

_BATCH_MS = 200
_BODY_CHARACTERS = 200_000


def _clock(at: float) -> str:
    return datetime.fromtimestamp(at).strftime("%H:%M:%S.%f")[:-3]


def _pretty(data: Json) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False)[:_BODY_CHARACTERS]


def _gist(message: Json) -> str:
    if "method" not in message:
        return f"{'error' if 'error' in message else 'result'} #{message.get('id')}"
    params = message.get("params")
    update = params.get("update") if isinstance(params, dict) else None
    kind = update.get("sessionUpdate", "") if isinstance(update, dict) else ""
    return f"{message['method']} {kind}" + (f"#{message['id']}" if "id" in message else "")


class DeveloperPage(Page):
    """The ACP inspector and the event log."""

    def __init__(self, workspace: Workspace, link: EngineLink) -> None:
        super().__init__(workspace)
        self._link = link
        self._logs: dict[str, deque[Row]] = {"traffic": deque(maxlen=KEPT), "events": deque(maxlen=KEPT)}
        self._numbers = count()
        self._seq = max(0, link.seq - KEPT)
        self._traffic = TrafficLog.of(link)
        self.tabs = Tabs([("traffic", Tr("developer.inspector")), ("events", Tr("developer.events"))])
        self.filter = LineEdit(Tr("projects_ui.filter"))
        self.filter.setFixedWidth(240)
        self.rows = RowList(Tr("developer.messages"))
        self.rows.setUniformItemSizes(True)
        self.body = TextEdit(mono=True, bare=True)
        self.body.setReadOnly(True)
        bind_text(self.body, self.body.setAccessibleName, Tr("developer.message"))
        self._panes = Splitter(*(Surface("plain", column(pane, margins=8)) for pane in (self.rows, self.body)))
        self._panes.setSizes([1000, 1000])
        self._empty = EmptyState("bug", Tr("developer.empty_title"), Tr("developer.empty_body"))
        header = Header(self.tabs, STRETCH, self.filter, Button(Tr("developer.clear"), "ghost", on_click=self._clear))
        self.setLayout(column(header, self._panes, self._empty, spacing=0))
        self.setFocusProxy(self.filter)
        self._batch = QTimer(self, singleShot=True, interval=_BATCH_MS)
        self._batch.timeout.connect(self._refresh_if_visible)
        self.tabs.chosen.connect(self.refresh)
        self.filter.textChanged.connect(self._show_rows)
        self.rows.selectionModel().currentChanged.connect(self._show_body)
        for message in self._traffic.messages:
            self._add_traffic(message)
        self._traffic.added.connect(self._add_traffic)
        link.logged.connect(self._soon)

    def show_location(self, location: Location) -> None:
        self.tabs.choose(location.tab)

    def refresh(self) -> None:
        if self.tabs.current == "events" and self._link.online and self._link.seq > self._seq:
            spawn(self, self._read_events(), key="events")
        self._show_rows()

    async def _read_events(self) -> None:
        try:
            page = await self._link.call(ListEvents(after=max(self._seq, self._link.seq - KEPT), limit=KEPT))
        except KnownError as error:
            if error.code != "EVENTS_GONE":
                raise
            page = await self._link.call(ListEvents(after=0, limit=KEPT))  # from the oldest that is kept
        for event in page:
            self._seq = event.seq
            self._logs["events"].append(
                Row(
                    f"event {event.seq}",
                    f"{event.seq}  {event.type}",
                    trailing=_clock(event.at),
                    value=_pretty(event.data),
                )
            )
        self._show_rows()

    def _add_traffic(self, signal: Traffic) -> None:
        icon = "arrow-down" if signal.direction == "in" else "arrow-up"
        conversation = self._link.conversations.get(signal.conversation or "")
        task = conversation.task.id if conversation and conversation.task else ""
        trailing = f"{task} {signal.agent} · {_clock(signal.at)}"
        row = Row(
            str(next(self._numbers)),
            _gist(signal.message),
            icon=icon,
            trailing=trailing,
            value=_pretty(signal.message),
        )
        self._logs["traffic"].append(row)
        self._soon()

    def _soon(self) -> None:
        if self.isVisible() and not self._batch.isActive():
            self._batch.start()

    def _show_rows(self) -> None:
        log = self._logs[self.tabs.current]
        words = self.filter.text().casefold().split()
        rows = [
            row for row in log if all(word in f"{row.title} {row.trailing} {row.value}".casefold() for word in words)
        ]
        bar = self.rows.verticalScrollBar()
        following = bar.value() == bar.maximum() and self.rows.current is None
        self.rows.set_rows(rows)
        if following:
            self.rows.scrollToBottom()
        self._panes.setVisible(bool(log))
        self._empty.setVisible(not log)

    def _show_body(self) -> None:
        self.body.setPlainText(self.rows.current.value if self.rows.current else "")

    def _clear(self) -> None:
        self._logs[self.tabs.current].clear()
        self._show_rows()


async def show_system_prompt(parent: QWidget, link: EngineLink) -> None:
    text = TextEdit(Tr("developer.prompt"), await link.call(GetSystemPrompt()), mono=True)
    text.setReadOnly(True)
    text.setMinimumHeight(420)
    Dialog(parent, Tr("developer.prompt"), text, width=760).open()
