"""The main window: the sidebar beside one page."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QEvent, Qt, Signal
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QMainWindow

from quarterdeck.domain.errors import KnownError
from quarterdeck.ui.frame import commands
from quarterdeck.ui.frame.away import AwayBanner
from quarterdeck.ui.frame.demo import Demo
from quarterdeck.ui.frame.first_page import FirstPageChooser
from quarterdeck.ui.frame.notifier import Notifier
from quarterdeck.ui.frame.old_reviews import move_old_reviews
from quarterdeck.ui.frame.page_factory import build_page
from quarterdeck.ui.frame.sidebar import Sidebar
from quarterdeck.ui.frame.task_commands import TaskCommands
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.preferences import preferences
from quarterdeck.ui.removal import finish_removals
from quarterdeck.ui.shell.pages import Page
from quarterdeck.ui.shell.palette import Palette
from quarterdeck.ui.shell.traffic import TrafficLog
from quarterdeck.ui.shell.workspace import Location, PageName, Workspace
from quarterdeck.ui.task_actions import TASK_ACTIONS
from quarterdeck.ui.theme import HEADER_HEIGHT, theme
from quarterdeck.ui.widgets import Banner, Row, Splitter, Stack, Surface, Tr, column, switch_language, toast

if TYPE_CHECKING:
    from quarterdeck.ui.frame.workbench import Workbench

_SIDEBAR_WIDTH = 248
_SAVE_SECONDS = 3


def apply_preferences() -> None:
    values = preferences().values
    theme().apply(values.theme, values.text_size)
    switch_language(None if values.language == "system" else values.language)


class MainWindow(QMainWindow):
    """Shows the page for the workspace's location, and owns the keys, the palette and the notifications."""

    closed = Signal()  # for good, not to the tray

    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self.workspace = workspace = Workspace(link)
        workspace.setParent(self)
        self._pages: dict[tuple[PageName, EngineLink], Page] = {}
        self._stack = Stack()
        self._quitting = False
        self._look = self._chosen_look()
        self.sidebar = Sidebar(workspace)
        self.away = AwayBanner(workspace)
        self.strip = Banner()
        self.strip.setObjectName("strip")
        self.strip.setMinimumHeight(HEADER_HEIGHT)
        self._splitter = Splitter(
            self.sidebar, Surface("canvas", column(self.strip, self.away, self._stack, spacing=0, grow=self._stack))
        )
        self._splitter.setStretchFactor(1, 1)
        self.setCentralWidget(self._splitter)
        self.setWindowTitle("Quarterdeck")
        self._restore_layout()

        self.demo = Demo(self, workspace)
        self.notifier = Notifier(self, workspace)
        self.notifier.summoned.connect(self.come_forward)
        self.notifier.quit_requested.connect(self.quit)
        self._controls = commands.WindowControls(
            open_switcher=self.open_switcher,
            open_palette=self.open_palette,
            open_shortcuts=self.open_shortcuts,
            focus_sidebar=self.focus_sidebar,
            focus_page=self.focus_page,
            focus_side=self.focus_side,
            toggle_sidebar=self.toggle_sidebar,
            toggle_side=self.toggle_side,
            toggle_chat=self.toggle_chat,
            pick_file=self.pick_file,
            leave_demo=self.demo.leave,
            quit=self.quit,
        )
        self._commands = commands.keyed_commands(self, workspace, self._controls)
        for command in self._commands:
            QShortcut(QKeySequence(command.keys), self).activated.connect(command.run)
        self._task_commands = TaskCommands(self, workspace, lambda: self.workbench)
        for action in TASK_ACTIONS.values():
            if action.keys:
                QShortcut(QKeySequence(action.keys), self).activated.connect(
                    partial(self._task_commands.run_key, action.name)
                )
        workspace.moved.connect(self._show_location)
        workspace.changed.connect(self._show_strip)
        TrafficLog.of(link)
        workspace.link_added.connect(TrafficLog.of)
        move_old_reviews(link)
        workspace.link_added.connect(move_old_reviews)
        workspace.link_removed.connect(self._drop_pages)
        workspace.demo_requested.connect(self.demo.enter)
        preferences().changed.connect(self._on_preferences)
        preferences().failed.connect(self.show_error)
        self.first_page = FirstPageChooser(self, workspace)
        self._show_location()

    @property
    def page(self) -> Page:
        assert isinstance(self._stack.current, Page)
        return self._stack.current

    @property
    def workbench(self) -> "Workbench | None":
        bench: Workbench | None = getattr(self.page, "workbench", None)
        return bench if bench is not None and bench.isVisible() else None

    def show_error(self, error: KnownError) -> None:
        toast(self, error, "failed")

    def on_launch(self, project: str | None, demo: bool) -> None:
        self.come_forward()
        if demo:
            self.demo.enter()
        elif project:
            self.demo.leave()
            self.first_page.open_named(project)

    def come_forward(self) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()

    def _show_location(self) -> None:
        location = self.workspace.location
        key = (location.page, location.link or self.workspace.links[0])
        if key not in self._pages:
            self._pages[key] = build_page(key[0], self.workspace, key[1])
        page = self._pages[key]
        page.show_location(location)
        self._stack.show_widget(page)
        if self._palette() is None:
            page.take_focus()
        self._show_strip()

    def _drop_pages(self, link: EngineLink) -> None:
        self._show_location()
        for key in [key for key in self._pages if key[1] is link]:
            self._pages.pop(key).deleteLater()
        self.workspace.local.start()  # a launch straight into the demo has left it alone until now

    def _show_strip(self) -> None:
        workspace = self.workspace
        link = workspace.location.link or workspace.links[0]
        project = link.projects.get(workspace.location.project)
        self.setWindowTitle(f"{project.name} — Quarterdeck" if project else "Quarterdeck")
        if link.state == "connecting" and link.loaded:
            self.strip.show_message(Tr("shell.reconnecting"), "warning")
        elif link.problem and (link.loaded or workspace.location.page != "home"):
            self.strip.show_message(
                Tr("shell.offline", cause=link.problem), "warning", Tr("shell.reconnect"), link.reconnect
            )
        elif workspace.demo:
            self.strip.show_message(Tr("demo.scripted"), "accent", Tr("demo.leave"), self.demo.leave)
        else:
            self.strip.hide()

    @staticmethod
    def _chosen_look() -> tuple[object, ...]:
        values = preferences().values
        return values.theme, values.text_size, values.language

    def _on_preferences(self) -> None:
        if self._look != self._chosen_look():
            self._look = self._chosen_look()
            apply_preferences()

    def _palette(self) -> Palette | None:
        found = self.findChildren(Palette, options=Qt.FindChildOption.FindDirectChildrenOnly)
        return next((palette for palette in found if palette.isVisible()), None)

    def _offer(self, placeholder: Tr, rows: list[Row]) -> None:
        if shown := self._palette():
            shown.dismiss()
        Palette(
            self,
            placeholder,
            rows,
            lambda text: self.workspace.go(Location("search", tab=text)),
            self._task_commands.rows_named_in,
        )

    def open_palette(self) -> None:
        available = self._commands + commands.other_commands(self, self.workspace, self._controls)
        offered = [each for each in available if each.run != self.open_palette]
        self._offer(
            Tr("commands.palette_placeholder"),
            [each.as_row() for each in offered] + self._task_commands.rows() + commands.destinations(self.workspace),
        )

    def open_switcher(self) -> None:
        self._offer(Tr("commands.switch"), commands.destinations(self.workspace))

    def open_shortcuts(self) -> None:
        from quarterdeck.ui.frame.shortcuts import open_shortcuts

        open_shortcuts(self, self._commands)

    def focus_sidebar(self) -> None:
        if self.sidebar.isHidden():
            self.toggle_sidebar()
        self.sidebar.setFocus(Qt.FocusReason.ShortcutFocusReason)

    def focus_page(self) -> None:
        self.page.take_focus()

    def focus_side(self) -> None:
        if bench := self.workbench:
            bench.focus_side()

    def toggle_sidebar(self) -> None:
        self.sidebar.setVisible(self.sidebar.isHidden())
        preferences().remember("sidebar_hidden", self.sidebar.isHidden())

    def toggle_chat(self) -> None:
        if bench := self.workbench:
            bench.toggle_chat()

    def pick_file(self) -> None:
        if bench := self.workbench:
            bench.pick_file()

    def toggle_side(self) -> None:
        if bench := self.workbench:
            bench.toggle_side()

    def _restore_layout(self) -> None:
        geometry = QByteArray.fromBase64(preferences().recall("geometry", "").encode())
        if not self.restoreGeometry(geometry):
            room = self.screen().availableSize()
            self.resize(min(1360, room.width()), min(860, room.height()))
        width = min(max(preferences().recall("sidebar_width", _SIDEBAR_WIDTH), 0), self.sidebar.maximumWidth())
        self._splitter.setSizes([width, self.width() - width])
        self.sidebar.setHidden(preferences().recall("sidebar_hidden", False))
        self._splitter.splitterMoved.connect(lambda: preferences().remember("sidebar_width", self.sidebar.width()))

    def quit(self) -> None:
        self._quitting = True
        self.close()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange:
            self.away.note_presence(self.isActiveWindow())
        super().changeEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.away.note_presence(False)
        preferences().remember("geometry", bytes(self.saveGeometry().toBase64().data()).decode())
        if self._quitting or not (preferences().values.stay_in_tray and self.notifier.tray):
            self.closed.emit()

    async def finish(self) -> None:
        """Saves drafts and lets go of every engine. Their work goes on; only the demo's ends."""
        with suppress(TimeoutError):
            drafts = (page.finish() for page in self._pages.values())
            saving = asyncio.gather(*drafts, finish_removals(self), return_exceptions=True)
            await asyncio.wait_for(saving, _SAVE_SECONDS)
        self.workspace.link_removed.disconnect(self._drop_pages)
        await self.demo.close()
        await self.workspace.close()
