"""Reads the registry's file, and works out what installing each entry would fetch and run."""

import hashlib
import platform
import sys
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from quarterdeck.agents.registry.archives import inner_path
from quarterdeck.agents.registry.downloads import is_safe_address
from quarterdeck.domain.base import Phrase
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.registry import RegistryAgent

_PROCESSORS = {"amd64": "x86_64", "arm64": "aarch64"}
_SYSTEM_INSTALLERS = (".dmg", ".pkg", ".deb", ".rpm", ".msi")


def _printable(text: str) -> str:
    """What a person agrees to run must have nothing hidden in it."""
    if not text.isprintable():
        raise ValueError("unprintable")
    return text


def _safe_address(address: str) -> str:
    if not is_safe_address(address) or urlsplit(address).path.lower().endswith(_SYSTEM_INSTALLERS):
        raise ValueError("not a safe address")
    return address


def _inside(command: str) -> str:
    path = inner_path(command)
    if path is None or not path.parts:
        raise ValueError("not a file in the archive")
    return str(path)


_Word = Annotated[str, Field(max_length=2000), AfterValidator(_printable)]
_Prose = Annotated[str, AfterValidator(lambda text: " ".join(text.split())[:400])]


class _Start(BaseModel):
    model_config = ConfigDict(defer_build=True)

    args: list[_Word] = []
    env: dict[Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")], _Word] = {}


class _Binary(_Start):
    archive: Annotated[_Word, AfterValidator(_safe_address)]
    cmd: Annotated[_Word, AfterValidator(_inside)]
    sha256: str | None = Field(None, pattern=r"^[0-9a-fA-F]{64}$")


# A package's name and version, and never an option, a path or an address, which the installers would also take.
class _NpmPackage(_Start):
    package: str = Field(pattern=r"^(@[a-z0-9][a-z0-9._-]*/)?[a-z0-9][a-z0-9._-]*(@[A-Za-z0-9][A-Za-z0-9.+-]*)?$")


class _PythonPackage(_Start):
    package: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*(\[[a-z0-9,_-]+\])?((@|==)[A-Za-z0-9][A-Za-z0-9.+]*)?$")


class _Distribution(BaseModel):
    binary: dict[str, _Binary] = {}
    npx: _NpmPackage | None = None
    uvx: _PythonPackage | None = None


class _Entry(BaseModel):
    id: str = Field(pattern=r"^[a-z][a-z0-9-]{0,49}$")
    name: Annotated[str, Field(min_length=1, max_length=100), AfterValidator(_printable)]
    version: str = Field(pattern=r"^[0-9]+\.[0-9]+\.[0-9]+[A-Za-z0-9.+-]{0,40}$")
    description: _Prose
    authors: list[_Prose] = []
    license: _Prose = ""
    website: _Word = ""
    repository: _Word = ""
    distribution: _Distribution


class _File(BaseModel):
    agents: list[Any]


def this_platform() -> str:
    processor = platform.machine().lower()
    return f"{'windows' if sys.platform == 'win32' else sys.platform}-{_PROCESSORS.get(processor, processor)}"


def folder_of(entry: RegistryAgent, root: Path) -> Path:
    """An update gets a folder of its own, so that a running agent keeps its files."""
    return root / entry.id / f"{entry.version}_{entry.plan[:8]}"


def read_entries(data: bytes, address: str, root: Path) -> list[RegistryAgent]:
    """By name. A malformed entry is listed with its problem, and spoils no other."""
    try:
        listed = _File.model_validate_json(data.removeprefix(b"\xef\xbb\xbf")).agents
    except ValidationError as error:
        raise KnownError("registry.REGISTRY_MALFORMED", address=address) from error
    entries: dict[str, RegistryAgent] = {}
    for number, raw in enumerate(listed, 1):
        entry = _read_entry(raw, number, root)
        entries[entry.id] = _malformed(entry.id, "id") if entry.id in entries else entry
    return sorted(entries.values(), key=lambda entry: (entry.problem is not None, entry.name.casefold()))


def _malformed(name: str, field: str) -> RegistryAgent:
    return RegistryAgent(id=name, name=name, problem=Phrase.of("registry.ENTRY_MALFORMED", name=name, field=field))


def _read_entry(raw: Any, number: int, root: Path) -> RegistryAgent:
    try:
        read = _Entry.model_validate(raw)
    except ValidationError as error:
        places = [each["loc"] for each in error.errors()]
        name = raw["id"] if places[0] and ("id",) not in places else f"#{number}"
        return _malformed(name, ascii(".".join(map(str, places[0])) or "id")[1:-1][:100])
    ways = read.distribution
    entry = RegistryAgent(**read.model_dump(exclude={"distribution", "repository"}))
    entry.website = read.website or read.repository
    start = ways.binary.get(this_platform()) or ways.npx or ways.uvx
    if start is None:
        entry.problem = Phrase.of("registry.NOT_FOR_THIS_SYSTEM", name=entry.name, system=this_platform())
        return entry
    entry.plan = hashlib.sha256(ascii([read.id, read.version, start]).encode()).hexdigest()
    entry.env = start.env
    folder = folder_of(entry, root)
    if isinstance(start, _Binary):
        entry.source = "download"
        entry.download = start.archive
        entry.sha256 = start.sha256 and start.sha256.lower()
        entry.command = [str(folder / start.cmd), *start.args]
        return entry
    entry.command = [start.package, *start.args]
    if isinstance(start, _NpmPackage):
        entry.source = "npm"
        entry.install_command = ["npm", "install", "--prefix", str(folder), "--no-audit", "--no-fund", start.package]
    else:
        entry.source = "uv"
        entry.install_command = ["uv", "tool", "install", start.package]
    return entry
