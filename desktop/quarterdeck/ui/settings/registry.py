"""Browsing the public ACP registry, and installing from it."""

import math

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextOption
from PySide6.QtWidgets import QWidget

from quarterdeck.api.methods.registry import InstallFromRegistry, ListRegistry
from quarterdeck.api.wire import new_request_id
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.registry import RegistryAgent
from quarterdeck.present import registry
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.widgets import (
    Button,
    Dialog,
    EmptyState,
    Field,
    Group,
    Label,
    LineEdit,
    ScrollPage,
    SettingRow,
    Stack,
    Surface,
    TextEdit,
    Tr,
    column,
    spawn,
)

_LIST_HEIGHT = 400
_LINE_CHARACTERS = 72
_LINE_HEIGHT = 16


class RegistryDialog(Dialog):
    """The registry's agents, with a filter."""

    def __init__(self, parent: QWidget, link: EngineLink) -> None:
        self._link = link
        self._entries: list[RegistryAgent] | None = None
        self.filter = LineEdit(Tr("registry.filter"))
        self.rows = Group()
        self._page = ScrollPage(self.rows, margins=0)
        self._shown = Stack()
        self._shown.setFixedHeight(_LIST_HEIGHT)
        self._state: EmptyState | None = None
        about = Label(Tr("registry.about"), "control", "muted", wrap=True)
        super().__init__(parent, Tr("registry.title"), about, self.filter, self._shown, width=640)
        self.filter.textChanged.connect(self._show_entries)
        self._load()

    def _load(self) -> None:
        async def load() -> None:
            self._entries = await self._link.call(ListRegistry())
            self._show_entries()

        def on_error(error: KnownError) -> None:
            self._show_state(
                EmptyState("triangle-alert", Tr("registry.failed"), error, Tr("registry.retry"), self._load)
            )

        self._show_state(EmptyState("refresh-cw", Tr("registry.loading")))
        spawn(self, load(), key="load", on_error=on_error)

    def _show_state(self, state: EmptyState) -> None:
        self._shown.show_widget(state)
        if self._state:
            self._state.deleteLater()
        self._state = state

    def _show_entries(self) -> None:
        if self._entries is None:
            return
        found = [entry for entry in self._entries if registry.matches(entry.model_dump(), self.filter.text())]
        self.rows.set_rows(map(self._row, found))
        if found:
            self._shown.show_widget(self._page)
        else:
            self._show_state(EmptyState("search", Tr("registry.no_match")))

    def _row(self, entry: RegistryAgent) -> SettingRow:
        title = f"{entry.name} {entry.version}"
        if entry.problem:
            return SettingRow(title, entry.problem)
        if entry.installed_version == entry.version:
            return SettingRow(title, entry.description, Label(Tr("registry.installed"), "control", "muted"))
        action = Tr("registry.update") if entry.installed_version else Tr("registry.choose")
        return SettingRow(title, entry.description, Button(action, on_click=lambda: self._offer(entry)))

    def _offer(self, entry: RegistryAgent) -> None:
        dialog = InstallDialog(self, self._link, entry)
        dialog.accepted.connect(self.accept)
        dialog.rejected.connect(self._load)  # it may have changed, or been installed and then failed its probe
        dialog.open()


class InstallDialog(Dialog):
    """Shows all that would be fetched and run. Closing it cancels an install that is under way."""

    def __init__(self, parent: QWidget, link: EngineLink, entry: RegistryAgent) -> None:
        self._link = link
        self._entry = entry
        self._request: str | None = None
        described = entry.model_dump()
        items: list[QWidget] = [Label(Tr("registry.trust", agent=entry.agent), "control", "muted", wrap=True)]
        if origin := registry.origin(described):
            items.insert(0, Label(origin, "control", wrap=True, selectable=True))
        items += [Field(label, _well(text)) for label, text in registry.steps(described)]
        if registry.is_unchecked(described):
            items.append(Label(Tr("registry.unchecked"), "control", "warning", wrap=True))
        title = Tr("agents_ui.install_title", agent=f"{entry.name} {entry.version}")
        super().__init__(parent, title, *items, action=Tr("agents_ui.install"), submit=self._install, width=620)
        self.rejected.connect(self._cancel)

    async def _install(self) -> None:
        self._request = new_request_id()
        self.action_button.setText(str(Tr("agents_ui.installing")))
        try:
            call = InstallFromRegistry(entry=self._entry.id, plan=self._entry.plan, request_id=self._request)
            agent = await self._link.call(call)
        except KnownError:
            self.action_button.setText(str(Tr("agents_ui.install")))
            raise
        self._request = None
        if agent.problem and agent.status != "signed_out":
            self.action_button.hide()
            raise agent.problem.to_error()

    def _cancel(self) -> None:
        if self._request and (parent := self.parentWidget()):
            spawn(parent, self._link.cancel(self._request))


def _well(text: str) -> QWidget:
    """A label would cut off a long address, which has no space to break at."""
    words = TextEdit(text=text, mono=True, bare=True)
    words.setReadOnly(True)
    words.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
    words.setWordWrapMode(QTextOption.WrapMode.WrapAnywhere)
    lines = min(math.ceil(len(text) / _LINE_CHARACTERS), 5)
    words.setFixedHeight(lines * _LINE_HEIGHT + 20)
    return Surface("well", column(words, margins=(8, 0)))
