"""Opens the window. Qt is imported only after the checks that must come before it."""

import builtins
import gc
import os
import threading
from contextlib import suppress
from pathlib import Path

from quarterdeck.api.launch import reach
from quarterdeck.domain.errors import KnownError
from quarterdeck.system import preflight
from quarterdeck.system.platforms import data_folder


def main(project: str | None = None, demo: bool = False) -> int:
    """`project` is a name or an absolute path. Raises KnownError if the window cannot open."""
    gc.disable()  # the start makes little garbage and many objects; `lifetime` turns it back on
    preflight.require_libraries(preflight.needed_libraries(os.environ))
    home = data_folder()
    head_start = threading.Thread(target=None if demo else _start_engine, args=[home], daemon=True)
    head_start.start()

    from quarterdeck.ui.instance import Instance

    # PySide would read and keep the source of every module that we import, looking for `from __feature__`.
    builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)
    instance = Instance(home)
    if not instance.claim(project, demo):
        return 0

    from PySide6.QtWidgets import QApplication

    from quarterdeck.ui.lifetime import run

    with preflight.usable_input_method():
        app = QApplication(["quarterdeck"])
        app.inputMethod().locale()  # makes Qt choose its input method now
    run(app, home, instance, head_start, project, demo)
    return 0


def _start_engine(home: Path) -> None:
    """A cold engine starts while Qt is still loading."""
    with suppress(KnownError):  # the link meets the same failure, and shows it
        reach(home).close()
