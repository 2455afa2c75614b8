"""The engine's process: holds the data folder, serves it, and leaves when nobody needs it."""

import asyncio
import gc
import json
import logging
import os
import signal
import sys
from collections.abc import Coroutine
from contextlib import AsyncExitStack, suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from quarterdeck import __version__
from quarterdeck.api.address import make_private, unusable
from quarterdeck.api.launch import FOLDER_TAKEN
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.limits import MB
from quarterdeck.maintenance.backups import LOCK_NAME
from quarterdeck.system.platforms import data_folder
from quarterdeck.system.shortages import shortage

if TYPE_CHECKING:
    from quarterdeck.server.api_server import ApiServer

IDLE_SECONDS = 120.0

log = logging.getLogger(__name__)


def run(*, detached: bool) -> int:
    """A detached engine was started by a client, to which it reports a failed start."""
    gc.disable()  # the start makes little garbage and many objects
    try:
        _hold_and_serve(data_folder(), detached)
    except KnownError as error:
        if not detached:
            raise
        print(json.dumps(error.to_wire()), file=sys.stderr)
        return FOLDER_TAKEN if error.key == "api.ALREADY_RUNNING" else 1
    return 0


def _hold_and_serve(home: Path, detached: bool) -> None:
    make_private(home)
    lock = FileLock(home / LOCK_NAME, mode=0o600)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise KnownError("api.ALREADY_RUNNING", folder=home) from None
    except OSError as error:
        raise unusable(home, error) from error
    try:
        _start_logging(home / "logs")
        asyncio.run(_serve(home, detached))
    except Exception as error:
        log.exception("The engine failed")
        if named := shortage(error, home):
            raise named from error
        raise
    finally:
        lock.release()


def rotating_log(folder: Path) -> logging.Handler:
    return RotatingFileHandler(
        folder / "engine.log", maxBytes=5 * MB, backupCount=3, encoding="utf-8", errors="backslashreplace"
    )


def _start_logging(folder: Path) -> None:
    logging.basicConfig(handlers=[rotating_log(folder)], format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("quarterdeck").setLevel(logging.INFO)
    logging.captureWarnings(True)
    if sys.platform == "win32":
        for leftover in folder.glob("start-*.log"):
            with suppress(OSError):
                leftover.unlink()


async def _serve(home: Path, detached: bool) -> None:
    # Imported with the lock in hand, so that the losers of a race leave at once.
    from quarterdeck.engine.engine import Engine
    from quarterdeck.server.api_server import ApiServer
    from quarterdeck.server.peers import folder_mark
    from quarterdeck.server.tools_endpoint import McpEndpoint

    os.environ[folder_mark(home)] = "1"
    signalled = asyncio.Event()
    loop = asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        if sys.platform == "win32":
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(signalled.set))
        else:
            loop.add_signal_handler(number, signalled.set)
    if sys.platform != "win32":
        loop.add_signal_handler(signal.SIGHUP, signalled.set)

    async with AsyncExitStack() as stack:
        tools = McpEndpoint()
        stack.push_async_callback(tools.close)
        engine = await Engine.open(home, tools)
        stack.push_async_callback(engine.close)
        tools.attach(engine)
        server = await ApiServer.start(engine, home)
        stack.push_async_callback(server.close)
        gc.freeze()  # or each full collection would walk every imported module
        gc.enable()
        log.info("Engine %s started as process %d", __version__, os.getpid())

        endings: list[Coroutine[None, None, object]] = [signalled.wait(), server.stop_asked.wait()]
        if detached:  # one that the person or the system started stays until it is stopped
            endings.append(_unneeded(server, _idle_seconds()))
        done, waiting = await asyncio.wait(map(asyncio.create_task, endings), return_when=asyncio.FIRST_COMPLETED)
        for task in waiting:
            task.cancel()
        for task in done:
            task.result()
        if signalled.is_set():
            server.ask_to_stop()
    log.info("Engine stopped")


def _idle_seconds() -> float:
    try:
        return max(float(os.environ["QUARTERDECK_IDLE_SECONDS"]), 0.1)
    except (KeyError, ValueError):
        return IDLE_SECONDS


async def _unneeded(server: "ApiServer", idle_seconds: float) -> None:
    """Returns after a spell with no client that ends with no work. While a client stays, no timer runs."""
    changed = asyncio.Event()
    server.on_clients_changed = changed.set
    while True:
        changed.clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(changed.wait(), None if server.has_clients else idle_seconds)
            continue
        try:
            needed = await server.engine.has_work()
        except KnownError:  # a store that cannot be read just now is no proof of idleness
            continue
        if not (needed or server.commands.busy or changed.is_set()):
            return
