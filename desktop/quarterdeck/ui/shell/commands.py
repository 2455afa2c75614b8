"""Every window-wide command, once: for its key, the palette and the shortcut sheet."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence

from quarterdeck.api.methods.conversations import ResumeInterrupted
from quarterdeck.text.i18n import language
from quarterdeck.ui.board.cards import mark_of, title_of
from quarterdeck.ui.board.new_task import NewTaskDialog
from quarterdeck.ui.preferences import TEXT_SIZES, preferences
from quarterdeck.ui.shell import actions
from quarterdeck.ui.shell.project_tabs import TABS
from quarterdeck.ui.shell.workspace import Place, Workspace
from quarterdeck.ui.theme import theme
from quarterdeck.ui.widgets import Callback, Row, Tr, current_toast, spawn, toast

if TYPE_CHECKING:
    from quarterdeck.ui.shell.window import MainWindow


@dataclass(frozen=True)
class Command:
    text: Tr
    icon: str
    run: Callback
    keys: str = ""

    def as_row(self) -> Row:
        name = self.text.key.partition(".")[2].replace("_", " ")
        return Row(
            f"{name}#{self.text}", str(self.text), icon=self.icon, trailing=shown_keys(self.keys), value=self.run
        )


def shown_keys(keys: str) -> str:
    return QKeySequence(keys.replace("Return", "Enter")).toString(QKeySequence.SequenceFormat.NativeText)


def keyed_commands(window: "MainWindow") -> list[Command]:
    workspace = window.workspace
    return [
        Command(Tr("commands.next_waiting"), "arrow-down", lambda: _go_to_next(window), "Ctrl+J"),
        Command(Tr("commands.switch"), "compass", window.open_switcher, "Ctrl+P"),
        Command(Tr("commands.palette"), "command", window.open_palette, "Ctrl+K"),
        Command(
            Tr("shell.new_conversation"), "square-pen", lambda: actions.new_conversation(window, workspace), "Ctrl+N"
        ),
        Command(Tr("shell.add_project"), "folder-plus", lambda: actions.add_project(window, workspace), "Ctrl+O"),
        Command(Tr("shell.search"), "search", lambda: workspace.go(Place("search")), "Ctrl+Shift+F"),
        Command(Tr("shell.inbox"), "inbox", lambda: workspace.go(Place("inbox")), "Ctrl+I"),
        Command(Tr("shell.back_to_project"), "square-kanban", lambda: _go_to_project(workspace), "Ctrl+Shift+H"),
        Command(Tr("commands.back"), "chevron-left", workspace.go_back, "Ctrl+["),
        Command(Tr("commands.forward"), "chevron-right", workspace.go_forward, "Ctrl+]"),
        Command(Tr("commands.focus_sidebar"), "panel-left", window.focus_sidebar, "Ctrl+1"),
        Command(Tr("commands.focus_chat"), "message-square", window.focus_page, "Ctrl+2"),
        Command(Tr("commands.focus_side"), "panel-right", window.focus_side, "Ctrl+3"),
        Command(Tr("commands.toggle_sidebar"), "panel-left", window.toggle_sidebar, "Ctrl+B"),
        Command(Tr("shell.toggle_side"), "panel-right", window.toggle_side, "Ctrl+Shift+B"),
        Command(Tr("commands.rename"), "pencil", lambda: _rename(window), "F2"),
        Command(
            Tr("commands.undo"),
            "undo-2",
            lambda: shown.act() if (shown := current_toast(window)) else None,
            "Ctrl+Alt+Z",
        ),
        Command(Tr("commands.larger_text"), "plus", partial(_resize_text, 1), "Ctrl+="),
        Command(Tr("commands.smaller_text"), "minus", partial(_resize_text, -1), "Ctrl+-"),
        Command(Tr("shell.settings"), "settings", workspace.open_settings, "Ctrl+,"),
        Command(Tr("commands.shortcuts"), "keyboard", window.open_shortcuts, "Ctrl+/"),
        Command(Tr("shell.quit"), "x", window.quit, "Ctrl+Q"),
    ]


def other_commands(window: "MainWindow") -> list[Command]:
    """Those without a key, as far as they apply now."""
    workspace, chosen = window.workspace, preferences()
    link, project = workspace.place.link or workspace.links[0], workspace.place.project
    everyone, developer = chosen.values.everyone, chosen.values.developer_mode
    commands = []
    if project:
        commands.append(Command(Tr("board.new_task"), "plus", lambda: NewTaskDialog(window, link, project).open()))
        for tab, (name, _) in TABS.items():
            text = Tr("commands.project_tab", tab=name)
            commands.append(Command(text, "folder", partial(workspace.open_project, link, project, tab)))
    commands += [
        Command(Tr("commands.resume_interrupted"), "play", lambda: spawn(window, link.call(ResumeInterrupted()))),
        Command(
            Tr("commands.show_mine" if everyone else "commands.show_all"),
            "user",
            lambda: chosen.set(everyone=not everyone),
        ),
        Command(Tr("commands.switch_theme"), "sun-moon", lambda: chosen.set(theme="light" if theme().dark else "dark")),
        Command(
            Tr("commands.switch_language"),
            "globe",
            lambda: chosen.set(language="zh_CN" if language() == "en" else "en"),
        ),
        Command(Tr("commands.manage_agents"), "bot", lambda: workspace.open_settings("agents")),
        Command(
            Tr("commands.developer_off" if developer else "commands.developer_on"),
            "bug",
            lambda: chosen.set(developer_mode=not developer),
        ),
    ]
    if developer:
        for text, tab in ((Tr("developer.inspector"), "traffic"), (Tr("developer.events"), "events")):
            commands.append(Command(text, "bug", partial(workspace.go, Place("developer", link, tab=tab))))
    if workspace.demo:
        return [*commands, Command(Tr("demo.leave"), "x", window.demo.leave)]
    return [*commands, Command(Tr("shell.try_demo"), "play", workspace.demo_requested.emit)]


def destinations(workspace: Workspace) -> list[Row]:
    """Projects, then conversations from the latest."""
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
        for link, each in sorted(found, key=lambda pair: -pair[1].changed_at)
    ]


def _go_to_next(window: "MainWindow") -> None:
    """What is blocked, then what is unread, then what waits for review; and round again."""
    workspace, place = window.workspace, window.workspace.place
    queue = sorted(
        workspace.waiting() + workspace.unread(), key=lambda pair: {"unread": 1, "review": 2}.get(pair[1].mark, 0)
    )
    if not queue:
        toast(window, Tr("shell.inbox_empty"))
        return
    here = (
        at
        for at, (link, card) in enumerate(queue)
        if (link, card.project, "" if card.leads else card.id) == (place.link, place.project, place.conversation)
    )
    workspace.open_conversation(*queue[(next(here, -1) + 1) % len(queue)])


def _go_to_project(workspace: Workspace) -> None:
    if workspace.place.link and workspace.place.project:
        workspace.open_project(workspace.place.link, workspace.place.project)


def _rename(window: "MainWindow") -> None:
    link, place = window.workspace.place.link, window.workspace.place
    if link and (conversation := link.conversations.get(place.conversation)):
        actions.conversation_actions(window, window.workspace, link).rename(conversation)
    elif link and (project := link.projects.get(place.project)):
        actions.rename_project(window, link, project)


def _resize_text(step: int) -> None:
    size = preferences().values.text_size + step
    if size in TEXT_SIZES:
        preferences().set(text_size=size)
