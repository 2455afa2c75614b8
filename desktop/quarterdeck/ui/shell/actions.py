"""What the person can do to a project or a conversation, from any menu or key.

Dialogs are imported when they are wanted, to keep the start quick.
"""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from quarterdeck.api.methods.agents import DetectAgents, ProbeAgent
from quarterdeck.api.methods.conversations import Assign, Resume, Stop
from quarterdeck.api.methods.projects import ContinueProject, SetProject
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.projects import Project
from quarterdeck.text.i18n import tr
from quarterdeck.ui import removal
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.preferences import preferences
from quarterdeck.ui.shell.workspace import Location, Workspace
from quarterdeck.ui.widgets import Menu, Tr, ask_text, confirm, spawn, toast

if TYPE_CHECKING:
    from quarterdeck.ui.chat.actions import ConversationActions


def whereabouts(link: EngineLink, conversation: Conversation) -> str:
    project = link.projects.get(conversation.project)
    own = conversation.task.id if conversation.task else None
    if project and conversation.leads:
        own = project.rules.coordinator_name or tr("board.coordinator")
    parts = (link.machine, project.name if project else None, own)
    return " · ".join(filter(None, parts))


def can_have_coordinators(link: EngineLink) -> bool:
    return "coordinatorSessions" in link.capabilities


def look_for_agents(link: EngineLink) -> None:
    if link.online:
        spawn(link, link.call(DetectAgents()))


def add_project(owner: QWidget, workspace: Workspace) -> None:
    from quarterdeck.ui.shell.add_project import AddProjectDialog

    if workspace.demo:
        toast(owner, Tr("shell.not_in_demo"), "accent")
    else:
        AddProjectDialog(owner, workspace, workspace.local).open()


def new_conversation(owner: QWidget, workspace: Workspace) -> None:
    location = workspace.location
    if location.link and location.project:
        workspace.open_project(location.link, location.project, "new")
    elif projects := workspace.projects():
        workspace.open_project(projects[0][0], projects[0][1].id, "new")
    else:
        add_project(owner, workspace)


def conversation_actions(owner: QWidget, workspace: Workspace, link: EngineLink) -> "ConversationActions":
    from quarterdeck.ui.chat.actions import ConversationActions

    return ConversationActions(owner, link, lambda id: spawn(owner, workspace.open_by_id(link, id)))


def conversation_menu(owner: QWidget, workspace: Workspace, link: EngineLink, conversation: Conversation) -> Menu:
    menu = Menu(owner)
    id = conversation.id
    if not conversation.task and conversation.turn != "idle":
        menu.add(Tr("projects_ui.stop"), lambda: spawn(owner, link.call(Stop(conversation=id))), icon="circle-stop")
    elif not conversation.task and conversation.trouble:
        menu.add(Tr("projects_ui.resume"), lambda: spawn(owner, link.call(Resume(conversation=id))), icon="play")
    if conversation.assignee != link.account:
        take = Assign(conversation=id, assignee=link.account)
        menu.add(Tr("projects_ui.assign_to_me"), lambda: spawn(owner, link.call(take)), icon="user")
    menu.addSeparator()
    conversation_actions(owner, workspace, link).fill(menu, conversation)
    add_developer_entries(owner, workspace, link, menu, conversation)
    return menu


def add_developer_entries(
    owner: QWidget, workspace: Workspace, link: EngineLink, menu: Menu, conversation: Conversation | None = None
) -> None:
    if not preferences().values.developer_mode:
        return
    from quarterdeck.ui.shell.developer import show_system_prompt

    menu.addSeparator()
    menu.add(Tr("developer.inspector"), lambda: workspace.go(Location("developer", link, tab="traffic")), icon="bug")
    menu.add(
        Tr("developer.events"), lambda: workspace.go(Location("developer", link, tab="events")), icon="list-checks"
    )
    if conversation is None or conversation.coordinator:
        menu.add(Tr("developer.show_prompt"), lambda: spawn(owner, show_system_prompt(owner, link)), icon="file-text")
    if conversation:
        menu.add(
            Tr("developer.probe"), lambda: spawn(owner, _probe(owner, link, conversation.agent)), icon="refresh-cw"
        )


async def _probe(owner: QWidget, link: EngineLink, name: str) -> None:
    agent = await link.call(ProbeAgent(name=name))
    if agent.problem:
        raise agent.problem.to_error()
    toast(owner, Tr("developer.probed", agent=agent.label))


def project_menu(owner: QWidget, workspace: Workspace, link: EngineLink, project: Project) -> Menu:
    from quarterdeck.ui.shell.archived_and_imported import ArchiveDialog, ImportDialog

    menu = Menu(owner)
    id = project.id
    if project.paused:
        menu.add(Tr("board.continue"), lambda: spawn(owner, link.call(ContinueProject(project=id))), icon="play")
    menu.add(Tr("shell.new_conversation"), lambda: workspace.open_project(link, id, "new"), icon="square-pen")
    if preferences().values.developer_mode and can_have_coordinators(link):
        eligible = any(agent.can_coordinate for agent in link.agents.values())
        start = partial(workspace.open_project, link, id, "separate")
        menu.add(Tr("developer.start_coordinator"), start, icon="compass", enabled=eligible)
    menu.add(Tr("projects_ui.import"), lambda: ImportDialog(owner, workspace, link, id).open(), icon="download")
    menu.add(Tr("projects_ui.archived"), lambda: ArchiveDialog(owner, workspace, link, id).open(), icon="archive")
    menu.addSeparator()
    menu.add(Tr("projects_ui.rename"), lambda: rename_project(owner, link, project), icon="pencil")
    if link.local:
        folder = QUrl.fromLocalFile(project.path)
        menu.add(Tr("projects_ui.show_folder"), lambda: QDesktopServices.openUrl(folder), icon="folder-open")
    menu.add(Tr("projects_ui.settings"), lambda: workspace.open_project(link, id, "settings"), icon="settings")
    add_developer_entries(owner, workspace, link, menu)
    menu.addSeparator()
    menu.add(Tr("projects_ui.remove"), lambda: spawn(owner, remove_project(owner, link, project)), icon="trash")
    return menu


def rename_project(owner: QWidget, link: EngineLink, project: Project) -> None:
    async def rename(name: str) -> None:
        await link.call(SetProject(project=project.id, key="name", value=name))

    ask_text(owner, Tr("projects_ui.rename"), project.name, Tr("widgets.save"), rename)


async def remove_project(owner: QWidget, link: EngineLink, project: Project) -> None:
    words = Tr("projects_ui.remove_title", name=project.name), Tr("projects_ui.remove_body"), Tr("projects_ui.remove")
    if await confirm(owner, *words, danger=True):
        removal.remove_project(owner, link, project)
