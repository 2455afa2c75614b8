"""Settings for the other machines, and for the engine on this one."""

import asyncio
import time
from pathlib import Path

from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from quarterdeck.api.machines import Machine
from quarterdeck.domain.errors import KnownError
from quarterdeck.system.autostart import set_start_at_login, starts_at_login
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.machines.links import MachineLinks
from quarterdeck.ui.settings.parts import heading, subheading
from quarterdeck.ui.shell.workspace import Workspace
from quarterdeck.ui.task_actions import engine_is_too_old
from quarterdeck.ui.widgets import (
    Banner,
    Button,
    Dialog,
    EmptyState,
    Field,
    Group,
    IconButton,
    Label,
    LineEdit,
    Mark,
    ScrollPage,
    SettingRow,
    StatusMark,
    Switch,
    Text,
    Tr,
    pick_save_path,
    spawn,
    toast,
    toast_undo,
)


def _status_of(link: EngineLink) -> tuple[Mark, Text]:
    if link.state == "connecting":
        return "working", Tr("machines.connecting")
    if not link.online:
        return "failed", link.problem or Tr("machines.offline")
    if "coordinatorSessions" not in link.capabilities:
        return "done", Tr("machines.no_coordinators")
    return "done", Tr("machines.no_task_actions" if engine_is_too_old(link) else "machines.online")


class MachinesSection(ScrollPage):
    """The section of Settings that lists machines and controls the local engine."""

    def __init__(self, workspace: Workspace, link: EngineLink) -> None:
        self._machines = MachineLinks.of(workspace)
        self._list = Group()
        self._banner = Banner()
        self._shown: object = None
        self._at_login = Switch(Tr("machines.at_login"))
        self._at_login.clicked.connect(self._on_at_login)
        add = Button(Tr("machines.add"), icon="plus", on_click=lambda: self._edit(Machine("")))
        export = Button(Tr("machines.export"), on_click=lambda: spawn(self, self._export()))
        super().__init__(
            heading(Tr("machines.title"), Tr("machines.body"), add),
            8,
            self._banner,
            self._list,
            subheading(Tr("shell.this_machine")),
            Group(
                SettingRow(Tr("machines.at_login"), Tr("machines.at_login_hint"), self._at_login),
                SettingRow(Tr("machines.diagnostics"), Tr("machines.diagnostics_hint"), export),
            ),
            spacing=8,
            margins=(32, 24),
        )
        self._machines.changed.connect(self._refresh)
        self._refresh()
        spawn(self, self._show_at_login())

    def _refresh(self) -> None:
        links = self._machines.links
        problem = self._machines.problem
        shown = [str(problem), *((machine, link.state, str(link.problem)) for machine, link in links.items())]
        if shown == self._shown:  # rebuilding the rows would take the focus from them
            return
        self._shown = shown
        rows = [self._row(machine, link) for machine, link in links.items()]
        self._list.set_rows(rows or [EmptyState("server", Tr("machines.empty"), Tr("machines.empty_body"))])
        if problem:
            self._banner.show_error(problem)
        else:
            self._banner.hide()

    def _row(self, machine: Machine, link: EngineLink) -> QWidget:
        mark, words = _status_of(link)
        controls: list[QWidget] = [
            IconButton(
                "trash",
                Tr("settings.remove_named", name=machine.name),
                on_click=lambda: spawn(self, self._remove(machine)),
            ),
            IconButton("pencil", Tr("settings.edit_named", name=machine.name), on_click=lambda: self._edit(machine)),
        ]
        if link.state == "offline":
            controls.insert(0, Button(Tr("machines.reconnect"), on_click=link.reconnect))
        return SettingRow(machine.name, words, *controls, lead=StatusMark(mark))

    def _edit(self, machine: Machine) -> None:
        async def connect() -> None:
            waiting.show()
            dialog.fit()
            try:
                await self._machines.add(Machine(name.text().strip(), program.text().strip() or None))
            finally:
                if isValid(waiting):  # Cancel deletes the dialog, and that is what ends this
                    waiting.hide()

        name = LineEdit("user@host", machine.name)
        program = LineEdit("quarterdeck", machine.program or "", mono=True)
        name.setEnabled(not machine.name)
        waiting = Label(Tr("machines.connecting"), "small", "muted")
        dialog = Dialog(
            self,
            machine.name or Tr("machines.add"),
            Field(Tr("machines.name"), name, Tr("machines.name_hint")),
            Field(Tr("machines.program"), program, Tr("machines.program_hint")),
            waiting,
            action=Tr("machines.connect"),
            submit=connect,
            width=520,
        )
        waiting.hide()
        dialog.open()
        (program if machine.name else name).setFocus()

    async def _remove(self, machine: Machine) -> None:
        await self._machines.remove(machine)
        toast_undo(
            self, Tr("machines.removed", name=machine.name), lambda: spawn(self, self._machines.restore(machine))
        )

    async def _show_at_login(self) -> None:
        self._at_login.setChecked(await asyncio.to_thread(starts_at_login, self._machines.home))

    def _on_at_login(self, wanted: bool) -> None:
        async def change() -> None:
            try:
                await asyncio.to_thread(set_start_at_login, self._machines.home, wanted)
            except KnownError:
                self._at_login.setChecked(not wanted)
                raise

        spawn(self, change())

    async def _export(self) -> None:
        from quarterdeck.maintenance.diagnostics import export_diagnostics

        name = f"quarterdeck-diagnostics-{time.strftime('%Y%m%d-%H%M%S')}.zip"
        if path := await pick_save_path(self, Tr("machines.diagnostics"), name):
            await asyncio.to_thread(export_diagnostics, self._machines.home, Path(path), replace=True)
            toast(self, Tr("cli_doctor.exported", path=path))
