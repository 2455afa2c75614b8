"""What the launcher takes out of the person's environment, and what it adds."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_PROXIES = ("http_proxy", "https_proxy", "all_proxy")
_SAY_A_VIRTUALENV_IS_ACTIVE = ("VIRTUAL_ENV_PROMPT", "POETRY_ACTIVE", "PIPENV_ACTIVE")
_EDITABLE_INSTALLS = ("*.pth", "__editable__*.py", "*.egg-link")


def with_loopback_exempt(environment: Mapping[str, str]) -> dict[str, str]:
    """A proxy cannot reach our tools, or a task's server. Programs disagree on which spelling they read."""
    # With no proxy named, NO_PROXY alone would make Python ignore the system's settings on macOS and Windows.
    if not any(value and name.lower() in _PROXIES for name, value in environment.items()):
        return dict(environment)
    listed = f"{environment.get('no_proxy', '')},{environment.get('NO_PROXY', '')}".replace(",", " ").split()
    exempt = "*" if "*" in listed else ",".join(dict.fromkeys([*listed, *_LOOPBACK]))
    return {**environment, "NO_PROXY": exempt, "no_proxy": exempt}


def without_checkouts(environment: Mapping[str, str], checkouts: Iterable[Path]) -> dict[str, str]:
    """Drops what would make a program use the code in these checkouts instead of its own folder's. Reads files."""
    home = Path(environment.get("HOME") or Path.home())
    # A repository of dotfiles holds everything that the person has installed.
    folders = [folder for folder in checkouts if not home.is_relative_to(folder)]
    if not folders:
        return dict(environment)
    folders += _bound_environments(environment, _mention_of(folders))
    mention = _mention_of(folders)

    def points_inside(text: str) -> bool:
        return bool(mention.search(text) or (os.path.isabs(text) and mention.match(os.path.realpath(text))))

    kept = {}
    for name, value in environment.items():
        if name.startswith("QUARTERDECK_"):
            kept[name] = value
        elif name.upper().endswith(("PATH", "_DIRS", "LIB")):
            others = [part for part in value.split(os.pathsep) if not points_inside(part)]
            if any(others) or not value:
                kept[name] = os.pathsep.join(others)
        elif not points_inside(value):
            kept[name] = value
    if "VIRTUAL_ENV" not in kept:
        for name in _SAY_A_VIRTUALENV_IS_ACTIVE:
            kept.pop(name, None)
    return kept


def _mention_of(folders: Sequence[Path]) -> re.Pattern[str]:
    """Matches a path in one of the folders, also within an option such as `-I/path` or `--require /path`."""
    names = "|".join(re.escape(name) for folder in folders for name in {str(folder), os.path.realpath(folder)})
    return re.compile(rf"""(?:(?<![\w.-])|(?<=-[IL]))(?:{names})(?=[/\\:;"'\r\n]| -|$)""")


def _bound_environments(environment: Mapping[str, str], mention: re.Pattern[str]) -> list[Path]:
    """Active Python environments kept elsewhere, as Poetry's are, into which a checkout is installed as editable."""
    prefixes = [environment.get("VIRTUAL_ENV")]
    if environment.get("CONDA_DEFAULT_ENV") != "base":  # which holds conda itself
        prefixes.append(environment.get("CONDA_PREFIX"))
    return [Path(prefix) for prefix in prefixes if prefix and _imports_from(Path(prefix), mention)]


def _imports_from(prefix: Path, mention: re.Pattern[str]) -> bool:
    for packages in [*prefix.glob("lib/*/site-packages"), prefix / "Lib" / "site-packages"]:
        for pattern in _EDITABLE_INSTALLS:
            for file in packages.glob(pattern):
                with suppress(OSError):
                    if mention.search(os.fsdecode(file.read_bytes())):
                        return True
    return False
