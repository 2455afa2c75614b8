"""Every window-wide command, once: for its key, the palette and the list of shortcuts."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtWidgets import QWidget

from quarterdeck.api.methods.conversations import ResumeInterrupted
from quarterdeck.present.titles import title_of
from quarterdeck.text.i18n import language
from quarterdeck.ui.board.cards import mark_of
from quarterdeck.ui.board.new_task import NewTaskDialog
from quarterdeck.ui.frame.project_tabs import TABS
from quarterdeck.ui.preferences import preferences
from quarterdeck.ui.settings_file import TEXT_SIZES
from quarterdeck.ui.shell import actions
from quarterdeck.ui.shell.workspace import Location, Workspace
from quarterdeck.ui.theme import theme
from quarterdeck.ui.widgets import Callback, Row, Tr, current_toast, spawn, toast
from quarterdeck.ui.widgets.keys import shown_keys


@dataclass(frozen=True)
class WindowCommand:
    """Something that the person can run from the palette, and by its keys if it has any."""

    text: Tr
    icon: str
    run: Callback
    keys: str = ""

    def as_row(self) -> Row:
        name = self.text.key.partition(".")[2].replace("_", " ")
        return Row(
            f"{name}#{self.text}", str(self.text), icon=self.icon, trailing=shown_keys(self.keys), value=self.run
        )


@dataclass(frozen=True)
class WindowControls:
    """What commands can ask of the main window."""

    open_switcher: Callback
    open_palette: Callback
    open_shortcuts: Callback
    focus_sidebar: Callback
    focus_page: Callback
    focus_side: Callback
    toggle_sidebar: Callback
    toggle_side: Callback
    toggle_chat: Callback
    pick_file: Callback
    leave_demo: Callback
    quit: Callback


def keyed_commands(window: QWidget, workspace: Workspace, controls: WindowControls) -> list[WindowCommand]:
    return [
        WindowCommand(Tr("commands.next_waiting"), "arrow-down", lambda: _go_to_next(window, workspace), "Ctrl+J"),
        WindowCommand(Tr("commands.switch"), "compass", controls.open_switcher, "Ctrl+P"),
        WindowCommand(Tr("commands.palette"), "command", controls.open_palette, "Ctrl+K"),
        WindowCommand(
            Tr("shell.new_conversation"), "square-pen", lambda: actions.new_conversation(window, workspace), "Ctrl+N"
        ),
        WindowCommand(Tr("shell.add_project"), "folder-plus", lambda: actions.add_project(window, workspace), "Ctrl+O"),
        WindowCommand(Tr("shell.search"), "search", lambda: workspace.go(Location("search")), "Ctrl+Shift+F"),
        WindowCommand(Tr("shell.inbox"), "inbox", lambda: workspace.go(Location("inbox")), "Ctrl+I"),
        WindowCommand(Tr("shell.back_to_project"), "square-kanban", lambda: _go_to_project(workspace), "Ctrl+Shift+H"),
        WindowCommand(Tr("commands.back"), "chevron-left", workspace.go_back, "Ctrl+["),
        WindowCommand(Tr("commands.forward"), "chevron-right", workspace.go_forward, "Ctrl+]"),
        WindowCommand(Tr("commands.focus_sidebar"), "panel-left", controls.focus_sidebar, "Ctrl+1"),
        WindowCommand(Tr("commands.focus_chat"), "message-square", controls.focus_page, "Ctrl+2"),
        WindowCommand(Tr("commands.focus_side"), "panel-right", controls.focus_side, "Ctrl+3"),
        WindowCommand(Tr("commands.toggle_sidebar"), "panel-left", controls.toggle_sidebar, "Ctrl+B"),
        WindowCommand(Tr("shell.toggle_side"), "panel-right", controls.toggle_side, "Ctrl+Shift+B"),
        WindowCommand(Tr("reading.toggle_chat"), "panel-left", controls.toggle_chat, "Ctrl+Shift+L"),
        WindowCommand(Tr("reading.open_task_file"), "folder-open", controls.pick_file, "Ctrl+Shift+O"),
        WindowCommand(Tr("commands.rename"), "pencil", lambda: _rename(window, workspace), "F2"),
        WindowCommand(Tr("commands.undo"), "undo-2", partial(_undo, window), "Ctrl+Alt+Z"),
        WindowCommand(Tr("commands.larger_text"), "plus", partial(_resize_text, 1), "Ctrl+="),
        WindowCommand(Tr("commands.smaller_text"), "minus", partial(_resize_text, -1), "Ctrl+-"),
        WindowCommand(Tr("shell.settings"), "settings", workspace.open_settings, "Ctrl+,"),
        WindowCommand(Tr("commands.shortcuts"), "keyboard", controls.open_shortcuts, "Ctrl+/"),
        WindowCommand(Tr("shell.quit"), "x", controls.quit, "Ctrl+Q"),
    ]


def other_commands(window: QWidget, workspace: Workspace, controls: WindowControls) -> list[WindowCommand]:
    """Those without a key, as far as they apply now."""
    chosen = preferences()
    link = workspace.location.link or workspace.links[0]
    project = workspace.location.project
    everyone = chosen.values.everyone
    developer = chosen.values.developer_mode
    commands = []
    if project:
        commands.append(
            WindowCommand(Tr("board.new_task"), "plus", lambda: NewTaskDialog(window, link, project).open())
        )
        for tab, (name, _) in TABS.items():
            text = Tr("commands.project_tab", tab=name)
            commands.append(WindowCommand(text, "folder", partial(workspace.open_project, link, project, tab)))
    commands += [
        WindowCommand(Tr("commands.resume_interrupted"), "play", lambda: spawn(window, link.call(ResumeInterrupted()))),
        WindowCommand(
            Tr("commands.show_mine" if everyone else "commands.show_all"),
            "user",
            lambda: chosen.set(everyone=not everyone),
        ),
        WindowCommand(
            Tr("commands.switch_theme"), "sun-moon", lambda: chosen.set(theme="light" if theme().dark else "dark")
        ),
        WindowCommand(
            Tr("commands.switch_language"),
            "globe",
            lambda: chosen.set(language="zh_CN" if language() == "en" else "en"),
        ),
        WindowCommand(Tr("commands.manage_agents"), "bot", lambda: workspace.open_settings("agents")),
        WindowCommand(
            Tr("commands.developer_off" if developer else "commands.developer_on"),
            "bug",
            lambda: chosen.set(developer_mode=not developer),
        ),
    ]
    if developer:
        for text, tab in ((Tr("developer.inspector"), "traffic"), (Tr("developer.events"), "events")):
            commands.append(WindowCommand(text, "bug", partial(workspace.go, Location("developer", link, tab=tab))))
    if workspace.demo:
        return [*commands, WindowCommand(Tr("demo.leave"), "x", controls.leave_demo)]
    return [*commands, WindowCommand(Tr("shell.try_demo"), "play", workspace.demo_requested.emit)]


def destinations(workspace: Workspace) -> list[Row]:
    """Projects, then conversations: those of the project on show first, since each project has its own T1."""
    rows = [
        Row(
            f"#{link.machine}/{project.id}",
            project.name,
            icon="folder",
            trailing=link.machine or "",
            value=partial(workspace.open_project, link, project.id),
        )
        for link, project in workspace.projects()
    ]
    found = [
        (link, each)
        for link in workspace.links
        for each in link.conversations.values()
        if each.on_board and not each.leads
    ]
    return rows + [
        Row(
            f"#{link.machine}/{each.id}",
            title_of(each),
            mark=mark_of(link, each),
            trailing=actions.whereabouts(link, each),
            value=partial(workspace.open_conversation, link, each),
        )
        for link, each in sorted(
            found, key=lambda pair: (pair[1].project != workspace.location.project, -pair[1].changed_at)
        )
    ]


def _go_to_next(window: QWidget, workspace: Workspace) -> None:
    """What is blocked, then what is unread, then what waits for review; and round again."""
    location = workspace.location
    queue = sorted(
        workspace.waiting() + workspace.unread(), key=lambda pair: {"unread": 1, "review": 2}.get(pair[1].mark, 0)
    )
    if not queue:
        toast(window, Tr("shell.inbox_empty"))
        return
    here = (
        at
        for at, (link, card) in enumerate(queue)
        if (link, card.project, "" if card.leads else card.id)
        == (location.link, location.project, location.conversation)
    )
    workspace.open_conversation(*queue[(next(here, -1) + 1) % len(queue)])


def _go_to_project(workspace: Workspace) -> None:
    if workspace.location.link and workspace.location.project:
        workspace.open_project(workspace.location.link, workspace.location.project)


def _rename(window: QWidget, workspace: Workspace) -> None:
    location = workspace.location
    link = location.link
    if link and (conversation := link.conversations.get(location.conversation)):
        actions.conversation_actions(window, workspace, link).rename(conversation)
    elif link and (project := link.projects.get(location.project)):
        actions.rename_project(window, link, project)


def _undo(window: QWidget) -> None:
    if notice := current_toast(window):
        notice.act()


def _resize_text(step: int) -> None:
    size = preferences().values.text_size + step
    if size in TEXT_SIZES:
        preferences().set(text_size=size)
