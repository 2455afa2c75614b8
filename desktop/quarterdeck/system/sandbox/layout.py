"""Decides what a sandbox shows: the system to read, and of the person's own files only what the work needs."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any

from quarterdeck.domain.secrets import has_password, secret_values
from quarterdeck.system.sandbox import programs
from quarterdeck.system.sandbox.agent_files import AgentFolders
from quarterdeck.system.sandbox.spec import Sandbox, expand_all, home_of
from quarterdeck.system.sandbox.view import Mount, View, real
from quarterdeck.text.assets import asset

_TEMPORARY = Path("/tmp")
_KEY_SETTING = re.compile(r"^[^=]*?(token|password|secret|_auth|authident|extraheader)\s*[=:]", re.IGNORECASE)
# A login shell resets the PATH, and the profile that would restore it is hidden.
_PROFILE = b'export PATH="$QUARTERDECK_PATH"\n'


@cache
def _lists() -> dict[str, Any]:
    return tomllib.loads(asset("resources/sandbox.toml").read_text(encoding="utf-8"))


def homes(environment: Mapping[str, str]) -> set[Path]:
    """An agent may have been given a home folder of its own."""
    return {home_of(environment), Path.home()}


def key_places(environment: Mapping[str, str]) -> list[Path]:
    return [real(path) for path in expand_all(_lists()["keys"], environment)]


def view_of(sandbox: Sandbox, environment: Mapping[str, str]) -> View:
    """`environment` is what the program would get outside. Blocks."""
    view = View()
    private = [*homes(environment), sandbox.data_folder, *expand_all(_lists()["hidden"], environment)]
    keys = key_places(environment)
    for path in (*private, *sandbox.hidden):
        view.hide(path)
    view.put(_TEMPORARY, Mount("scratch"))

    def is_too_broad(path: Path) -> bool:
        return any(each.is_relative_to(real(path)) for each in broad)

    broad = {real(path) for path in (*private, _TEMPORARY)}
    data_folder = real(sandbox.data_folder)
    for path in dict.fromkeys(_needed(sandbox, environment, view)):
        place = real(path)
        in_data_folder = place.is_relative_to(data_folder) and not place.is_relative_to(data_folder / "agents")
        if not (is_too_broad(path) or in_data_folder or any(map(place.is_relative_to, keys))):
            view.show(path)
    for path in (*keys, *sandbox.hidden):
        view.hide(path)
    for path in sandbox.repositories:
        if not any(real(home).is_relative_to(real(path)) for home in homes(environment)):  # one of dotfiles
            view.show(path)
        if (path / "lfs" / "tmp").is_dir():  # `git status` runs its filter, which writes there
            view.put(path / "lfs" / "tmp", Mount("scratch"))
    _add_settings(view, sandbox, environment)
    for path in sandbox.read:
        view.show(path)
    for path in sandbox.write:
        view.show(path, "write")
    _add_own_folders(view, sandbox)
    if sandbox.agent_files:
        AgentFolders(sandbox.agent_files, sandbox.project_folder, environment).add_to(view)
    for socket in _sockets():
        if socket not in view.mounts and view.access(socket) == "read":
            view.hide(socket)
    return view


def confined_environment(sandbox: Sandbox, environment: Mapping[str, str], given: Mapping[str, str]) -> dict[str, str]:
    """Without the person's keys, and with the project's caches. `given` was set for this program on purpose."""
    passed = (*sandbox.variables, *(sandbox.agent_files.keys if sandbox.agent_files else ()))

    def is_kept(name: str, value: str) -> bool:
        if name in given or any(fnmatchcase(name, pattern) for pattern in passed):
            return True
        return name not in _lists()["dropped_variables"] and not secret_values({name: value})

    kept = {name: value for name, value in environment.items() if is_kept(name, value)}
    kept |= {name: str(sandbox.caches / folder) for name, folder in _lists()["cache_variables"].items()}
    kept |= {"TMPDIR": str(_TEMPORARY), "QUARTERDECK_SANDBOX": "1", "QUARTERDECK_PATH": kept.get("PATH", os.defpath)}
    if sandbox.agent_files:
        kept |= AgentFolders(sandbox.agent_files, sandbox.project_folder, environment).variables()
    return kept


def _needed(sandbox: Sandbox, environment: Mapping[str, str], view: View) -> list[Path]:
    needed = [asset("resources"), *expand_all(_lists()["toolchains"], environment)]
    for folder in map(Path, filter(os.path.isabs, environment.get("PATH", "").split(os.pathsep))):
        # The system's folders hold thousands of links, and none leads to a hidden place.
        is_hidden = view.access(folder) != "read" or view.mount_over(folder).source is None
        needed += programs.of_folder(folder) if is_hidden else []
    for word in filter(os.path.isabs, sandbox.programs):
        needed += programs.of_file(Path(word))
    if sandbox.agent_files:
        needed += programs.of_quarterdeck()
    return needed


def _add_settings(view: View, sandbox: Sandbox, environment: Mapping[str, str]) -> None:
    places = {path: path for path in expand_all(_lists()["settings"], environment)}
    # Cargo's home is among the caches, but it also reads its settings from any folder above the one it works in.
    for path in expand_all(["${CARGO_HOME:-~/.cargo}/config.toml"], environment):
        places[sandbox.data_folder / ".cargo" / "config.toml"] = path
    for place, source in places.items():
        if os.path.isfile(source):
            with suppress(OSError):
                view.put(place, Mount("read", data=_without_keys(source.read_bytes())))
    for name in (".profile", ".zprofile"):
        profile = home_of(environment) / name
        if view.access(profile) == "hidden":
            view.mounts[real(profile.parent) / name] = Mount("read", data=_PROFILE)


def _without_keys(settings: bytes) -> bytes:
    lines = os.fsdecode(settings).splitlines(keepends=True)
    kept = []
    for line in lines:
        if not (_KEY_SETTING.match(line) or has_password(line)):
            kept.append(line)
        elif line.lstrip().startswith("["):  # what follows must not fall into the section before
            kept.append("[hidden]\n")
    return os.fsencode("".join(kept))


def _add_own_folders(view: View, sandbox: Sandbox) -> None:
    sandbox.caches.mkdir(parents=True, exist_ok=True)
    if sandbox.writable:
        view.show(sandbox.caches, "write")
    else:  # a coordinator runs nothing that a worker left there
        view.put(sandbox.caches, Mount("scratch"))
    view.show(sandbox.folder, "write" if sandbox.writable else "read")
    link = sandbox.folder / ".git"  # it tells the engine's git where the configuration is
    if not link.is_symlink():
        view.show(link)
    if sandbox.git_folder:
        _add_copy_of_git_folder(view, sandbox.git_folder)


def _add_copy_of_git_folder(view: View, folder: Path) -> None:
    """Tools such as pre-commit write an index and objects as they work. All that is dropped afterwards."""
    view.put(folder, Mount("scratch"))
    for path in folder.iterdir():
        if path.name == "COMMIT_EDITMSG":
            view.show(path, "write")
        elif path.is_file():
            view.put(path, Mount("scratch", data=path.read_bytes()))
        else:
            view.show(path)
    objects = folder.parent.parent / "objects"
    if objects.is_dir():
        originals = _TEMPORARY / ".git-objects"
        view.put(originals, Mount("read", real(objects)))
        view.put(objects, Mount("scratch"))
        view.put(objects / "info" / "alternates", Mount("scratch", data=os.fsencode(originals) + b"\n"))


def _sockets() -> Iterator[Path]:
    """A read-only mount does not stop a program from connecting to a socket in it."""
    with suppress(OSError):
        rows = os.fsdecode(Path("/proc/net/unix").read_bytes()).splitlines()
        for name in {row.split(maxsplit=7)[-1] for row in rows if " /" in row}:
            with suppress(OSError):
                if Path(name).is_socket():
                    yield real(Path(name))
