"""Where an agent's program is, whether it has changed, and installing one of the catalogue's."""

import asyncio
import os
import shutil
import sys
from asyncio.subprocess import DEVNULL, PIPE, STDOUT
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path

from quarterdeck import __version__
from quarterdeck.agents.catalogue import CatalogueEntry
from quarterdeck.agents.install_folders import installed_program
from quarterdeck.agents.masking import Secrets
from quarterdeck.domain.errors import KnownError
from quarterdeck.system.launcher import Policy, Scope, environment, launch
from quarterdeck.system.login_shell import find_program, search_path
from quarterdeck.system.platforms import is_bundle
from quarterdeck.system.processes import ProcessId, end_tree
from quarterdeck.text.escapes import without_escapes

INSTALL_SECONDS = 900
_OUTPUT_CHARACTERS = 2000
_INSTALLER_MISSING = {"npm": "agents.NPM_MISSING", "uv": "registry.UV_MISSING"}


@dataclass(frozen=True)
class Located:
    """An agent's command, and whether its program was found."""

    command: list[str]
    found: bool
    fingerprint: str = ""  # changes with the command and with the program's file, so with its version
    adapter: str | None = None  # the one of our own that runs it


def _locate(command: list[str], path: str, installed: Path | None, adapter: str | None) -> Located:
    program = find_program(command[0], path) if command else None
    if installed and command and not program:
        program = installed_program(command[0], installed)
        command = [str(program or command[0]), *command[1:]]
    if program is None:
        return Located(command, found=False)
    facts: list[object] = [command, adapter, __version__] if adapter else [command]
    for file in [program, *map(Path, filter(os.path.isabs, command[1:2]))]:  # the second word may be a script
        with suppress(OSError, ValueError):
            if file.is_file():
                facts += [str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns]
    return Located(command, True, sha256(ascii(facts).encode()).hexdigest()[:16], adapter)


async def locate(
    command: list[str], env: dict[str, str], installed: Path | None, adapter: str | None = None
) -> Located:
    """The person's own copy of a program comes before the one that we put in `installed`."""
    return await asyncio.to_thread(_locate, command, env.get("PATH") or await search_path(), installed, adapter)


def install_command(entry: CatalogueEntry, folder: Path) -> list[str]:
    """Into a folder of ours, which needs no administrator and leaves the person's global packages alone."""
    wanted = [*entry.install_options, *entry.packages]
    if entry.installer == "pip":
        return [*_pip(), "install", "--target", str(folder), "--upgrade", "--only-binary", ":all:", *wanted]
    return ["npm", "install", "--prefix", str(folder), "--no-audit", "--no-fund", *wanted]


@cache
def _pip() -> list[str]:
    """A bundle has no pip of its own, and nor has an environment that pipx or uv made."""
    return ["pip3"] if is_bundle() or find_spec("pip") is None else [sys.executable, "-P", "-m", "pip"]


async def install(entry: CatalogueEntry, folder: Path, *, on_spawn: Callable[[ProcessId], Awaitable[None]]) -> None:
    await run_installer(install_command(entry, folder), entry.label, folder, env={}, on_spawn=on_spawn)


async def run_installer(
    command: list[str],
    label: str,
    folder: Path,
    *,
    env: dict[str, str],
    on_spawn: Callable[[ProcessId], Awaitable[None]],
) -> None:
    path = await search_path(refresh=True)
    name, *arguments = command
    installer = await asyncio.to_thread(find_program, name, path)
    if installer is None:
        raise KnownError(_INSTALLER_MISSING.get(name, "agents.PIP_MISSING"), agent=label)
    first_time = not await asyncio.to_thread(folder.exists)
    try:
        await asyncio.to_thread(folder.mkdir, parents=True, exist_ok=True)
        await _run([str(installer), *arguments], Policy("command", Scope(folder), env=env), on_spawn)
    except BaseException as error:
        if first_time:
            await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
        if isinstance(error, OSError):
            raise KnownError("agents.INSTALL_FAILED", agent=label, output=str(error) or repr(error)) from error
        raise


async def _run(command: list[str], policy: Policy, on_spawn: Callable[[ProcessId], Awaitable[None]]) -> None:
    process, identity = await launch(command, policy, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT)
    try:
        await on_spawn(identity)
        output, _ = await asyncio.wait_for(process.communicate(), INSTALL_SECONDS)
    finally:
        await end_tree(identity)
        await process.communicate()
    if process.returncode:
        secrets = Secrets()
        secrets.add_named(await environment(policy))
        text = secrets.mask_text(without_escapes(output.decode(errors="replace")))
        raise ChildProcessError(text[-_OUTPUT_CHARACTERS:].strip())
