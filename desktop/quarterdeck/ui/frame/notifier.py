"""Calls the person back: desktop notifications, and a tray icon that counts what needs them."""

import asyncio
import html
import shutil
from contextlib import suppress

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QApplication, QMenu, QSystemTrayIcon, QWidget

from quarterdeck.domain.conversations import Conversation
from quarterdeck.present.titles import title_of
from quarterdeck.system.platforms import child_environment
from quarterdeck.text.i18n import tr
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.preferences import preferences
from quarterdeck.ui.shell.branding import app_icon
from quarterdeck.ui.shell.workspace import Location, Workspace
from quarterdeck.ui.widgets import Tr, bind_text, spawn

_BURST_MS = 2500
_NAMED = 3
_Key = tuple[EngineLink, str, str]


class Notifier(QObject):
    """Watches the workspace for news, and owns the tray icon."""

    summoned = Signal()  # the window should come forward
    quit_requested = Signal()

    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        super().__init__(window)
        self._window = window
        self._workspace = workspace
        self._notable: dict[_Key, Conversation] = {}
        self._known_links: set[EngineLink] = set()
        self._news: list[_Key] = []
        self._announced: list[_Key] = []
        self._count = -1
        self.tray = self._make_tray() if QSystemTrayIcon.isSystemTrayAvailable() else None
        self.burst = QTimer(self, singleShot=True, interval=_BURST_MS)
        self.burst.timeout.connect(self._announce)
        workspace.changed.connect(self._on_changed)
        self._on_changed()

    def _make_tray(self) -> QSystemTrayIcon:
        tray = QSystemTrayIcon(app_icon(), self)
        menu = QMenu(self._window)
        for text, signal in ((Tr("shell.show_window"), self.summoned), (Tr("shell.quit"), self.quit_requested)):
            action = menu.addAction("")
            bind_text(action, action.setText, text)
            action.triggered.connect(signal)
        tray.setContextMenu(menu)
        tray.activated.connect(lambda reason: self.summoned.emit() if reason == reason.Trigger else None)
        tray.messageClicked.connect(self.open_announced)
        tray.show()
        return tray

    def _on_changed(self) -> None:
        notable: dict[_Key, Conversation] = {}
        for link in self._workspace.links:
            for each in link.conversations.values():
                # A card that waits for review got there because the person looked at it, which is no news.
                calls = each.mark in ("asking", "failed", "unread") and (each.on_board or each.leads)
                if calls and self._workspace.assignee(link) in (None, each.assignee):
                    notable[link, each.id, each.asking or each.mark] = each
        if not self._window.isActiveWindow():
            self._news += [key for key in notable if key not in self._notable and key[0] in self._known_links]
        self._notable = notable
        self._known_links = {link for link in self._workspace.links if link.loaded}
        if self._news and not self.burst.isActive():
            self.burst.start()
        self._show_count(len(self._workspace.waiting()))

    def _show_count(self, count: int) -> None:
        if count != self._count:
            self._count = count
            if self.tray:
                self.tray.setIcon(app_icon(count))
                bind_text(
                    self.tray, self.tray.setToolTip, Tr("shell.need_you", count=count) if count else "Quarterdeck"
                )

    def _announce(self) -> None:
        news = [key for key in dict.fromkeys(self._news) if key in self._notable]
        self._news = []
        if not news or not preferences().values.notifications or self._window.isActiveWindow():
            return
        self._announced, cards = news, [self._notable[key] for key in news]
        if len(cards) == 1:
            title = title_of(cards[0])
            body = str(cards[0].reason or tr("shell.has_answered"))
        else:
            title = tr("shell.updates", count=len(cards))
            body = "\n".join(map(title_of, cards[:_NAMED]))
        QApplication.alert(self._window)
        if self.tray and self.tray.supportsMessages():
            self.tray.showMessage(title, body.replace("<", "‹"), app_icon())  # some desktops read it as markup
        else:
            spawn(self, self._notify_without_tray(title, body), key="notification")

    async def _notify_without_tray(self, title: str, body: str) -> None:
        """GNOME has no tray. libnotify before 0.7.10 refuses `--action`."""
        program = await asyncio.to_thread(shutil.which, "notify-send")
        for options in ([f"--action=default={tr('shell.open')}"], []) if program else ():
            process = await asyncio.create_subprocess_exec(
                *(str(program), "--app-name=Quarterdeck", "--icon=quarterdeck", *options),
                *("--", title, html.escape(body, quote=False)),
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.DEVNULL,
                env=child_environment(),
            )
            try:
                chosen, _ = await process.communicate()
            finally:
                with suppress(ProcessLookupError):
                    process.kill()
            if process.returncode == 0:
                if chosen.strip() == b"default":
                    self.open_announced()
                return

    def open_announced(self) -> None:
        self.summoned.emit()
        if len(self._announced) == 1:
            link, conversation, _ = self._announced[0]
            spawn(self, self._workspace.open_by_id(link, conversation))
        else:
            self._workspace.go(Location("inbox"))
