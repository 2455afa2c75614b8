"""Switches off the MCP servers that Codex would take from its settings files. It has no one switch for them."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path

from quarterdeck.agents.patterns import merged
from quarterdeck.agents.session import Access
from quarterdeck.domain.base import Json
from quarterdeck.domain.errors import KnownError
from quarterdeck.system.decoding import decode_text


def override(variable: str, access: Access, cwd: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """A coordinator gets none of them, and a worker none that the repository names. Blocks."""
    if access in ("ask", "trust"):
        return {}
    own_folder = environment.get("CODEX_HOME") or Path(environment.get("HOME") or Path.home(), ".codex")
    persons = _servers_in(Path(own_folder))
    names = {name for folder in _up_to_repository(cwd) for name in _servers_in(folder / ".codex")}
    settings: Json = {}
    if access == "read_only":
        names |= persons
        settings["features"] = {"apps": False, "plugins": False}  # these bring servers too
    if names:
        settings["mcp_servers"] = {name: {"enabled": False} for name in sorted(names)}
    if not settings:
        return {}
    try:
        given = dict(json.loads(environment.get(variable) or "{}"))
    except (ValueError, TypeError) as error:
        raise KnownError("agents.SETTINGS_UNREADABLE", path=variable, cause=error) from error
    return {variable: json.dumps(merged(given, settings))}


def _up_to_repository(cwd: Path) -> list[Path]:
    folders = [cwd, *cwd.parents]
    root = next((folder for folder in folders if (folder / ".git").exists()), cwd)
    return folders[: folders.index(root) + 1]


def _servers_in(folder: Path) -> set[str]:
    file = folder / "config.toml"
    if not file.is_file():
        return set()
    try:
        return set(tomllib.loads(decode_text(file.read_bytes(), str(file))).get("mcp_servers", {}))
    except (OSError, ValueError, TypeError) as error:
        raise KnownError("agents.SETTINGS_UNREADABLE", path=file, cause=error) from error
