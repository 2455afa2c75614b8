"""Adds a project, or one more repository to a project."""

import asyncio

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QWidget

from quarterdeck.api.methods.projects import AddProject, AddRepository, TrySandbox
from quarterdeck.api.wire import new_request_id
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import Progress
from quarterdeck.domain.projects import Permissions
from quarterdeck.text.pasted import pasted_path, unquoted
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.shell.workspace import Workspace
from quarterdeck.ui.widgets import (
    Button,
    Dialog,
    ElidedLabel,
    Field,
    Group,
    LineEdit,
    Select,
    SettingRow,
    Surface,
    Switch,
    Tabs,
    Text,
    Tr,
    column,
    pick_folder,
    row,
    spawn,
)

PERMISSIONS: tuple[Permissions, ...] = ("ask", "auto", "trust")
_QUICK_MS = 250  # what ends sooner shows no progress bar
_REMEDIES = {"NOT_A_REPOSITORY": "projects_ui.create_repository", "NO_COMMITS": "projects_ui.first_commit"}


class AddProjectDialog(Dialog):
    """Asks for a folder, or for an address to clone."""

    def __init__(self, parent: QWidget, workspace: Workspace, link: EngineLink, *, into: str | None = None) -> None:
        self._workspace = workspace
        self._into = into
        self._links = {each.machine or "": each for each in ([link] if into else workspace.links)}
        self._request: str | None = None
        self._initialise = False
        machines = [(name, name or Tr("shell.this_machine")) for name in self._links]
        self._machine = Select("", machines, link.machine or "")
        self.source = LineEdit(Tr("projects_ui.source_example"))
        self._browse = Button(Tr("projects_ui.browse"), on_click=lambda: spawn(self, self._pick()))
        self._level = Tabs([(level, Tr(f"projects_ui.{level}")) for level in PERMISSIONS], "segmented")
        self._permissions = Field(Tr("projects_ui.permissions"), self._level, Tr("projects_ui.ask_hint"))
        self.sandbox = Switch(Tr("rules.sandbox"))
        self._sandbox_row = SettingRow(Tr("rules.sandbox"), Tr("rules.sandbox_hint"), self.sandbox)
        self._sandbox_group = Group(self._sandbox_row)
        self._step = ElidedLabel("", "small", "muted")
        self._bar = QProgressBar()
        self._progress = Surface("plain", column(self._bar, self._step, spacing=6))
        super().__init__(
            parent,
            Tr("projects_ui.add_repository") if into else Tr("shell.add_project"),
            machine := Field(Tr("projects_ui.machine"), self._machine),
            Field(Tr("projects_ui.source"), Surface("plain", row(self.source, self._browse))),
            self._sandbox_group,
            self._permissions,
            self._progress,
            action=Tr("projects_ui.add"),
            submit=self._add,
            width=520,
        )
        machine.setVisible(len(self._links) > 1)
        self._permissions.setVisible(into is None)
        self._sandbox_group.setVisible(into is None)
        if into is None:
            self._offer_sandbox()
            self._machine.chosen.connect(self._offer_sandbox)
            self.sandbox.toggled.connect(self._explain_level)
        self._progress.hide()
        self._browse.setVisible(link.local)
        self._machine.chosen.connect(lambda: self._browse.setVisible(self._link.local))
        self._level.chosen.connect(self._explain_level)
        self.source.textChanged.connect(self._on_typed)
        self.rejected.connect(self._abandon)
        self._on_typed()
        self.source.setFocus()

    @property
    def _link(self) -> EngineLink:
        return self._links[self._machine.current]

    def _offer_sandbox(self) -> None:
        self.sandbox.setEnabled(False)
        self._trial = spawn(self, self._try_sandbox(), key="sandbox")

    async def _try_sandbox(self) -> None:
        """It is chosen wherever it works."""
        problem: Text | None
        try:
            problem = (await self._link.call(TrySandbox())).problem
        except KnownError as error:  # such as the engine of an earlier release
            problem = error
        self.sandbox.setEnabled(problem is None)
        self.sandbox.setChecked(problem is None)
        self._sandbox_row.hint.set_text(problem or Tr("rules.sandbox_hint"))
        self.fit()

    def _explain_level(self) -> None:
        level = PERMISSIONS[self._level.currentIndex()]
        hint = "sandbox.permissions_hint" if self.sandbox.isChecked() else f"projects_ui.{level}_hint"
        self._permissions.hint.set_text(Tr(hint))
        self.fit()

    def _on_typed(self) -> None:
        self.banner.hide()  # its remedy was for another folder
        self.action_button.setEnabled(bool(self.source.text().strip()))

    async def _pick(self) -> None:
        if folder := await pick_folder(self, Tr("shell.open_folder")):
            self.source.setText(folder)
            self.source.setFocus()

    async def _add(self) -> None:
        link = self._link
        source = unquoted(self.source.text())
        if link.local and source.startswith(("~", ".")):
            source = str(pasted_path(source).absolute())
        initialise = self._initialise
        self._initialise = False
        request = self._request = new_request_id()
        call: AddProject | AddRepository
        if self._into:
            call = AddRepository(project=self._into, source=source, initialise=initialise, request_id=request)
        else:
            level = PERMISSIONS[self._level.currentIndex()]
            await asyncio.wait([self._trial])
            sandbox = self.sandbox.isChecked()
            call = AddProject(
                source=source, permissions=level, sandbox=sandbox, initialise=initialise, request_id=request
            )
        link.signalled.connect(self._on_signal)
        self.source.setReadOnly(True)
        self._bar.setMaximum(0)
        self._step.set_text(Tr("projects_ui.adding"))
        QTimer.singleShot(_QUICK_MS, self, self._show_progress)
        try:
            await link.watch(f"progress/{request}")
            project = await link.call(call)
        finally:
            link.unwatch(f"progress/{request}")
            self._request = None
        link.projects.setdefault(project.id, project)  # its event may still be on the way
        if not self._into:
            self._workspace.open_project(link, project.id)

    def _on_signal(self, signal: object) -> None:
        if isinstance(signal, Progress) and signal.request == self._request:
            self._step.set_text(signal.step)
            self._bar.setMaximum(0 if signal.fraction is None else 100)
            self._bar.setValue(round(100 * (signal.fraction or 0)))

    def _show_progress(self) -> None:
        if self._request and self._progress.isHidden():
            self._progress.show()
            self.fit()

    def _abandon(self) -> None:
        if self._request:
            spawn(self._workspace, self._link.cancel(self._request))

    def show_error(self, error: Text) -> None:
        self._progress.hide()
        self.source.setReadOnly(False)
        if isinstance(error, KnownError) and error.code in _REMEDIES:
            self.banner.show_message(error, "warning", Tr(_REMEDIES[error.code]), self._apply_remedy)
        else:
            self.banner.show_error(error)
        self.fit()

    def _apply_remedy(self) -> None:
        self._initialise = True
        self.submit()
