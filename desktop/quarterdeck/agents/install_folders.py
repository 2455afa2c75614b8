"""Where the agents that we install are. Adapters use this too, so it imports little."""

import shutil
from pathlib import Path

# A wheel's script runs only where its package can be imported, so we run the native program that the wheel holds.
_IN_WHEELS = {"dsh": "deepseek_harness_runtime/runtime/deepseek-harness-sdk-runtime-*"}


def install_folder(home: Path, name: str) -> Path:
    return home / "agents" / name


def installed_program(name: str, folder: Path) -> Path | None:
    if name in _IN_WHEELS:
        return min(folder.glob(_IN_WHEELS[name]), key=lambda path: len(path.name), default=None)  # helpers add a suffix
    found = shutil.which(name, path=folder / "node_modules" / ".bin")
    return Path(found).absolute() if found else None


def registry_folder(home: Path) -> Path:
    """Holds `ID/VERSION_PLAN/` for each agent from the ACP registry."""
    return home / "agents" / "registry"
