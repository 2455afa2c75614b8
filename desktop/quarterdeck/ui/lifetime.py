"""The window's process from its first paint to a tidy exit."""

import asyncio
import gc
import logging
import signal
import sys
from contextlib import AsyncExitStack
from logging.handlers import RotatingFileHandler
from pathlib import Path
from threading import Thread
from types import TracebackType
from typing import Any

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtWidgets import QApplication
from shiboken6 import isValid

from quarterdeck import __version__
from quarterdeck.api.client import Client
from quarterdeck.domain.errors import KnownError
from quarterdeck.ui.frame.window import MainWindow, apply_preferences
from quarterdeck.ui.instance import Instance
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.loop import EventLoop
from quarterdeck.ui.machines.links import MachineLinks
from quarterdeck.ui.preferences import preferences
from quarterdeck.ui.shell.branding import app_icon
from quarterdeck.ui.widgets import current_toast

_log = logging.getLogger(__name__)


def run(app: QApplication, home: Path, instance: Instance, head_start: Thread, project: str | None, demo: bool) -> None:
    async def connect() -> Client:
        if head_start.is_alive():
            QTimer.singleShot(0, app, _load_ahead)
            await asyncio.to_thread(head_start.join)
        return await Client.connect(home)

    log = RotatingFileHandler(home / "logs" / "window.log", maxBytes=2**20, backupCount=2, encoding="utf-8", delay=True)
    logging.basicConfig(handlers=[log], format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    app.setApplicationName("Quarterdeck")
    app.setApplicationVersion(__version__)
    app.setDesktopFileName("quarterdeck")
    app.setQuitOnLastWindowClosed(False)
    with EventLoop(app) as loop:
        asyncio.set_event_loop(loop)
        ending = AsyncExitStack()
        opening = loop.create_task(_open(app, ending, EngineLink(connect), home, instance, project, demo))
        opening.add_done_callback(lambda task: task.exception() and loop.stop())
        loop.run_forever()  # the desktop may end this too, at log-out; the tidying below runs either way
        loop.run_until_complete(ending.aclose())
        app.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        loop.run_until_complete(asyncio.sleep(0))  # lets the deleted widgets' work see its cancellation
        opening.result()


def _load_ahead() -> None:
    """Uses the wait for a cold engine to load what the first project will need."""
    import markdown_it  # noqa: F401

    from quarterdeck.ui.chat import pane  # noqa: F401
    from quarterdeck.ui.frame import project_page  # noqa: F401


async def _open(
    app: QApplication,
    ending: AsyncExitStack,
    link: EngineLink,
    home: Path,
    instance: Instance,
    project: str | None,
    demo: bool,
) -> None:
    loop = asyncio.get_running_loop()
    if not demo:
        link.start()
    damage = preferences().load(home / "settings.json")
    ending.callback(preferences().forget_file)
    apply_preferences()
    app.setWindowIcon(app_icon())
    window = MainWindow(link)
    ending.callback(window.deleteLater)
    ending.push_async_callback(window.finish)
    window.closed.connect(loop.stop, Qt.ConnectionType.SingleShotConnection)
    _report_faults(window)
    window.on_launch(project, demo)
    if damage:
        window.show_error(damage)
    MachineLinks.of(window.workspace)
    gc.freeze()  # or each full collection would walk every imported module, and stall a frame
    gc.enable()
    await ending.enter_async_context(instance.listening(window.on_launch))
    if sys.platform != "win32":
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            loop.add_signal_handler(number, window.quit)


def _report_faults(window: MainWindow) -> None:
    """Our own bugs reach the log with their traceback, and the person as one toast."""

    def report(error: BaseException | None, message: str) -> None:
        _log.error("%s", message, exc_info=error)
        shown = current_toast(window) if isValid(window) else None
        text = KnownError("widgets.INTERNAL", cause=repr(error))
        if error and isValid(window) and not (shown and shown.label.text() == str(text)):
            QTimer.singleShot(0, window, lambda: window.show_error(text))  # never from inside a failed paint

    def on_uncaught(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        report(error, "Uncaught exception")

    def on_loop_error(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        report(context.get("exception"), context["message"])

    sys.excepthook = on_uncaught
    asyncio.get_running_loop().set_exception_handler(on_loop_error)
