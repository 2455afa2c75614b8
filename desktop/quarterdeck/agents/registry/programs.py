"""Puts an entry's program in its folder."""

import asyncio
import json
import re
import shutil
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path
from urllib.parse import urlsplit

from quarterdeck.agents.installation import run_installer
from quarterdeck.agents.registry.archives import TAR_ENDINGS, unpack
from quarterdeck.agents.registry.downloads import download
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.registry import RegistryAgent
from quarterdeck.system.login_shell import find_program
from quarterdeck.system.processes import ProcessId
from quarterdeck.system.shortages import shortage


async def install_entry(
    entry: RegistryAgent, folder: Path, *, on_spawn: Callable[[ProcessId], Awaitable[None]]
) -> list[str]:
    """Returns the agent's command. A first install that fails leaves nothing."""
    first_time = not await asyncio.to_thread(folder.exists)
    try:
        if entry.download:
            await _download(entry, entry.download, folder)
            return entry.command
        env = {"UV_TOOL_DIR": str(folder / "tools"), "UV_TOOL_BIN_DIR": str(folder / "bin")}
        await run_installer(entry.install_command or [], entry.name, folder, env=env, on_spawn=on_spawn)
        return [str(await asyncio.to_thread(_program_of_package, entry, folder)), *entry.command[1:]]
    except BaseException as error:
        if first_time:
            await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
        if isinstance(error, OSError):
            failed = KnownError("registry.NOT_UNPACKED", name=entry.name, cause=error.strerror or error)
            raise shortage(error, folder) or failed from error
        raise


async def _download(entry: RegistryAgent, address: str, folder: Path) -> None:
    await asyncio.to_thread(folder.parent.mkdir, parents=True, exist_ok=True)
    draft = Path(await asyncio.to_thread(tempfile.mkdtemp, prefix="draft-", dir=folder.parent))
    try:
        digest = await download(address, draft / "download")
        if entry.sha256 and digest != entry.sha256:
            raise KnownError("registry.CHECKSUM_MISMATCH", name=entry.name, expected=entry.sha256, found=digest)
        await asyncio.to_thread(_put_in_place, entry, urlsplit(address).path.lower(), draft, folder)
    finally:
        await asyncio.to_thread(shutil.rmtree, draft, ignore_errors=True)


def _put_in_place(entry: RegistryAgent, file_name: str, draft: Path, folder: Path) -> None:
    unpacked = draft / "unpacked"
    unpacked.mkdir()
    program = unpacked / Path(entry.command[0]).relative_to(folder)
    if file_name.endswith((".zip", *TAR_ENDINGS)):
        unpack(draft / "download", unpacked, zipped=file_name.endswith(".zip"))
    else:
        program.parent.mkdir(parents=True, exist_ok=True)
        (draft / "download").rename(program)
    if not program.is_file():
        raise KnownError("registry.PROGRAM_NOT_IN_IT", name=entry.name)
    program.chmod(0o755)  # a zip that was made on Windows has no modes
    if folder.exists():
        folder.rename(draft / "replaced")
    unpacked.rename(folder)


def _program_of_package(entry: RegistryAgent, folder: Path) -> Path:
    """As npx and uvx choose: the package's only program, or else the one that bears its name."""
    package = re.split(r"(?<=.)[@=\[]", entry.command[0])[0]
    name = package.rpartition("/")[2]
    programs = folder / "bin"
    if entry.source == "npm":
        programs = folder / "node_modules" / ".bin"
        declared = json.loads((folder / "node_modules" / package / "package.json").read_bytes()).get("bin")
        if isinstance(declared, dict) and len(set(map(str, declared.values()))) == 1:
            name = Path(next(iter(declared))).name
    if program := find_program(name, str(programs)):
        return program
    raise KnownError("registry.PROGRAM_NOT_IN_IT", name=entry.name)
