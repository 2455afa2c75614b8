"""Roles: named presets of agent, model, mode and first words."""

from PySide6.QtWidgets import QWidget

from quarterdeck.api.methods.library import ListRoles, RemoveRole, SaveRole
from quarterdeck.domain.roles import Role
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.model_picker import ModelPicker
from quarterdeck.ui.settings.parts import EngineList, heading, section
from quarterdeck.ui.shell.role_names import role_description, role_name
from quarterdeck.ui.shell.workspace import Workspace
from quarterdeck.ui.widgets import (
    Button,
    Dialog,
    Field,
    IconButton,
    LineEdit,
    Select,
    SettingRow,
    TextEdit,
    Tr,
    row,
    spawn,
    toast_undo,
)


def roles_section(workspace: Workspace, link: EngineLink) -> QWidget:
    roles = _Roles(link, "roles")
    add = Button(Tr("settings.add_role"), icon="plus", on_click=lambda: _RoleDialog(roles, link, Role(name="")).open())
    return section(heading(Tr("settings.roles"), Tr("settings.roles_body"), add), roles)


class _Roles(EngineList):
    async def rows(self) -> list[QWidget]:
        return [self._row(role) for role in await self.link.call(ListRoles())]

    def _row(self, role: Role) -> QWidget:
        edit = IconButton(
            "pencil",
            Tr("settings.edit_named", name=role.name),
            on_click=lambda: _RoleDialog(self, self.link, role).open(),
        )
        if role.built_in:
            return SettingRow(role_name(role), role_description(role), edit)
        remove = IconButton(
            "trash", Tr("settings.remove_named", name=role.name), on_click=lambda: spawn(self, self._remove(role))
        )
        return SettingRow(role.name, role.description, remove, edit)

    async def _remove(self, role: Role) -> None:
        await self.link.call(RemoveRole(name=role.name))
        toast_undo(
            self, Tr("settings.removed", name=role.name), lambda: spawn(self, self.link.call(SaveRole(role=role)))
        )


class _RoleDialog(Dialog):
    def __init__(self, parent: QWidget, link: EngineLink, role: Role) -> None:
        self._link = link
        self._name = LineEdit(text=role.name)
        self._description = LineEdit(text=role.description)
        self._name.setEnabled(not role.name)
        agents = {agent.name: agent.label for agent in link.agents.values() if agent.status != "missing"}
        if role.agent:
            agents.setdefault(role.agent, role.agent)
        self._agent = Select("", [("", Tr("settings.any_agent")), *agents.items()], role.agent or "")
        self._model = ModelPicker(link)
        self._model.show_choice(role.agent or "", role.model, role.effort)
        self._agent.chosen.connect(self._model.set_agent)
        self._mode = LineEdit(Tr("settings.default"), role.mode or "")
        self._prefix = TextEdit(text=role.prompt_prefix)
        self._prefix.setFixedHeight(130)
        session = row()
        for name, control in (
            ("board.task_agent", self._agent),
            ("settings.model", self._model),
            ("settings.mode", self._mode),
        ):
            session.addWidget(Field(Tr(name), control), stretch=1)
        super().__init__(
            parent,
            role.name or Tr("settings.add_role"),
            Field(Tr("settings.name"), self._name),
            Field(Tr("settings.description"), self._description, Tr("settings.description_hint")),
            session,
            Field(Tr("settings.prefix"), self._prefix, Tr("settings.prefix_hint")),
            action=Tr("widgets.save"),
            submit=self._save,
            width=560,
        )
        self._prefix.submitted.connect(self.submit)

    async def _save(self) -> None:
        role = Role(
            name=self._name.text().strip(),
            description=self._description.text().strip(),
            agent=self._agent.current or None,
            model=self._model.model_id,
            effort=self._model.effort_id,
            mode=self._mode.text().strip() or None,
            prompt_prefix=self._prefix.toPlainText(),
        )
        await self._link.call(SaveRole(role=role))
