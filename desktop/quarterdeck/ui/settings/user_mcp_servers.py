"""The person's own MCP servers."""

from PySide6.QtWidgets import QWidget

from quarterdeck.api.methods.library import ListToolServers, RemoveToolServer, SaveToolServer, ToolServer
from quarterdeck.domain.events import ListChanged
from quarterdeck.system.command_lines import join_command
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.removal import being_removed, remove_from_list
from quarterdeck.ui.settings.parts import EngineList, heading, parse_pairs, section, split_command
from quarterdeck.ui.shell.workspace import Workspace
from quarterdeck.ui.widgets import (
    Button,
    Dialog,
    EmptyState,
    Field,
    IconButton,
    LineEdit,
    SettingRow,
    TextEdit,
    Tr,
)


def _address(server: ToolServer) -> str:
    return server.url or join_command(server.command or [])


def tool_servers_section(workspace: Workspace, link: EngineLink) -> QWidget:
    servers = _ToolServers(link, "tool_servers")
    add = Button(Tr("settings.add_server"), icon="plus", on_click=lambda: servers.edit(ToolServer(name="")))
    return section(heading(Tr("settings.tool_servers"), Tr("settings.servers_body"), add), servers)


class _ToolServers(EngineList):
    async def rows(self) -> list[QWidget]:
        servers = await self.link.call(ListToolServers())
        rows = [
            self._row(each) for each in servers if not being_removed(self, self.link, RemoveToolServer(name=each.name))
        ]
        return rows or [EmptyState("plug", Tr("settings.no_servers"), Tr("settings.no_servers_body"))]

    def _row(self, server: ToolServer) -> QWidget:
        edit = IconButton("pencil", Tr("settings.edit_named", name=server.name), on_click=lambda: self.edit(server))
        remove = IconButton(
            "trash", Tr("settings.remove_named", name=server.name), on_click=lambda: self._remove(server)
        )
        return SettingRow(server.name, _address(server), remove, edit)

    def edit(self, server: ToolServer) -> None:
        async def save() -> None:
            line = address.text().strip()
            url = line if line.startswith(("http://", "https://")) else None
            command = None if url else split_command(line)
            pairs = parse_pairs(secrets.toPlainText())
            await self.link.call(SaveToolServer(name=name.text().strip(), command=command, url=url, secrets=pairs))

        name = LineEdit(text=server.name)
        address = LineEdit(text=_address(server), mono=True)
        name.setEnabled(not server.name)
        secrets = TextEdit("API_KEY=…", mono=True)
        secrets.setFixedHeight(84)
        kept = ", ".join(server.secret_names)
        hint = Tr("settings.secrets_kept", names=kept) if kept else Tr("settings.secrets_hint")
        Dialog(
            self,
            server.name or Tr("settings.add_server"),
            Field(Tr("settings.name"), name),
            Field(Tr("settings.command_or_url"), address),
            Field(Tr("settings.server_secrets"), secrets, hint),
            action=Tr("widgets.save"),
            submit=save,
            width=520,
        ).open()

    def _remove(self, server: ToolServer) -> None:
        command = RemoveToolServer(name=server.name)
        remove_from_list(self, self.link, server.name, command, ListChanged(name="tool_servers"))
