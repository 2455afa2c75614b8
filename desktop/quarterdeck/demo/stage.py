"""Sets the demo up in a throwaway data folder with an engine of its own, and clears all of it away."""

import asyncio
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from quarterdeck.api.client import Client
from quarterdeck.api.methods.agents import AddAgent
from quarterdeck.api.methods.coordinators import Say
from quarterdeck.api.methods.engine import StopEngine
from quarterdeck.api.methods.projects import AddProject, GetProject, SetProject
from quarterdeck.demo import sample
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.projects import Project
from quarterdeck.system.platforms import own_command
from quarterdeck.system.processes import end_tree, identify, is_running
from quarterdeck.text.i18n import language, tr

AGENT = "scripted"
_PREFIX = "quarterdeck-demo-"
_STOP_SECONDS = 15


def new_home() -> Path:
    return Path(tempfile.mkdtemp(prefix=f"{_PREFIX}{os.getpid()}-")).resolve()


async def seed(client: Client, home: Path, *, paced: bool = True) -> Project:
    """Adds the sample project and says the first thing to its coordinator. Unpaced, the agent never pauses."""
    repository = home / "sample" / "harbour-tides"
    command = own_command("demo-agent", str(home / "scripted"), language(), "paced" if paced else "unpaced")
    agent, _ = await asyncio.gather(
        client.call(AddAgent(name=AGENT, command=command)), asyncio.to_thread(sample.create, repository)
    )
    if agent.problem:
        raise agent.problem.to_error()
    project = await client.call(AddProject(source=str(repository), name=tr("demo.site")))
    await client.call(SetProject(project=project.id, key="check", value=sample.CHECK))
    await client.call(Say(project=project.id, text=tr("demo.opening"), agent=AGENT))
    return await client.call(GetProject(project=project.id))


async def clear(home: Path) -> None:
    """Also clears what an earlier demo left because it was killed."""
    for folder in (home, *await asyncio.to_thread(_abandoned, home.parent)):
        await _stop_engine(folder)
        await asyncio.to_thread(shutil.rmtree, folder, onerror=_remove_read_only)


def _abandoned(parent: Path) -> list[Path]:
    found = []
    for folder in parent.glob(f"{_PREFIX}*-*"):
        with suppress(OSError, ValueError):
            status = folder.lstat()
            owner = int(folder.name.removeprefix(_PREFIX).partition("-")[0])
            is_ours = stat.S_ISDIR(status.st_mode) and (sys.platform == "win32" or status.st_uid == os.getuid())
            if is_ours and not psutil.pid_exists(owner):
                found.append(folder)
    return found


async def _stop_engine(home: Path) -> None:
    try:
        client = await Client.connect(home, start=False)
    except KnownError:  # it never started, or has gone
        return
    engine = identify(client.welcome.pid)
    async with client:
        with suppress(KnownError):
            await client.call(StopEngine())
    try:
        async with asyncio.timeout(_STOP_SECONDS):
            while is_running(engine):
                await asyncio.sleep(0.02)
    except TimeoutError:
        await end_tree(engine)


def _remove_read_only(remove: Callable[[str], object], path: str, _error: object) -> None:
    """Windows refuses to delete git's objects as they are."""
    if sys.platform == "win32":
        with suppress(OSError):
            os.chmod(path, stat.S_IWRITE)
            remove(path)
