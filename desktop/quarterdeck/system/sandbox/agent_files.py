"""An agent's own files in a sandbox: the person's settings and sign-in, and sessions that belong to the project."""

import json
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from quarterdeck.system.atomic import write_atomically
from quarterdeck.system.no_links import open_without_links
from quarterdeck.system.sandbox.spec import AgentFiles, expand, expand_all
from quarterdeck.system.sandbox.view import Mount, View, real

_TOKEN_FIELDS = ("access", "refresh", "expires")
_SIGN_IN_BYTES = 1 << 20


class AgentFolders:
    """One agent's files, as one project's sandboxes have them. Its methods block."""

    def __init__(self, files: AgentFiles, project_folder: Path, environment: Mapping[str, str]) -> None:
        self._files = files
        self._environment = environment
        self._kept = real(project_folder) / "agents" / files.name
        self._folders = list(expand_all(self._files.folders, environment))

    def _path(self, pattern: str) -> Path | None:
        return expand(pattern, self._environment, self._folders[0])

    def _paths(self, patterns: tuple[str, ...]) -> list[Path]:
        return list(filter(None, map(self._path, patterns)))

    def variables(self) -> dict[str, str]:
        return {name: str(self._path(pattern)) for name, pattern in self._files.variables.items()}

    def add_to(self, view: View) -> None:
        files = self._files
        for folder in self._folders:
            view.put(folder, Mount("scratch"))
        for path in self._paths(files.settings):
            view.show(path)
        for pattern, original in files.copied.items():
            place = self._path(pattern)
            source = self._path(original)
            if place and source and source.is_file():
                view.put(place, Mount("scratch", data=source.read_bytes()))
        for path in self._paths(files.sessions):
            (self._kept / path.name).mkdir(parents=True, exist_ok=True)
            view.put(path, Mount("write", self._kept / path.name))
        for path in self._paths(files.sign_in):
            view.show(path, "write")
        self.share_sign_in()
        for path in filter(Path.is_file, self._paths(files.guarded_sign_in)):
            view.put(path, Mount("write", self._kept / path.name))

    def share_sign_in(self) -> None:
        """Gives the person any token that was renewed in a sandbox, and the sandbox the person's file."""
        for path in filter(Path.is_file, self._paths(self._files.guarded_sign_in)):
            self._kept.mkdir(parents=True, exist_ok=True)
            copy = self._kept / path.name
            copy.touch(mode=0o600)
            with copy.open("r+b") as file:  # in place, since running agents have this very file mounted
                theirs = path.read_bytes()
                ours = file.read(_SIGN_IN_BYTES)
                if renewed := _with_renewed_tokens(theirs, ours):
                    write_atomically(real(path), renewed, private=True)
                    theirs = renewed
                if ours != theirs:
                    file.truncate(file.seek(0))
                    file.write(theirs)

    def bring_session(self, session: str, *, inside: bool) -> None:
        """Copies a session that was last used on the other side: the setting was changed, or a worker is forked."""
        for outer in map(real, self._paths(self._files.sessions)):
            inner = self._kept / outer.name
            source, target = (outer, inner) if inside else (inner, outer)
            for folder, _, names in os.walk(source):
                for file in (Path(folder, name) for name in names if session in os.path.join(folder, name)):
                    with suppress(OSError):
                        _copy_if_newer(file, target / file.relative_to(source))


def _copy_if_newer(source: Path, target: Path) -> None:
    changed = source.lstat().st_mtime_ns
    if os.path.lexists(target) and target.lstat().st_mtime_ns >= changed:
        return
    with open_without_links(source, "rb") as reading, open_without_links(target, "wb") as writing:
        shutil.copyfileobj(reading, writing)
        writing.flush()
        os.utime(writing.fileno(), ns=(changed, changed))


def _with_renewed_tokens(theirs: bytes, ours: bytes) -> bytes | None:
    """Both files hold an entry for each provider. None if ours has nothing newer."""
    with suppress(ValueError, AttributeError, RecursionError):
        known = json.loads(theirs)
        used = json.loads(ours)
        renewed = [provider for provider, entry in known.items() if _is_renewal(entry, used.get(provider))]
        for provider in renewed:
            known[provider] |= {name: used[provider][name] for name in _TOKEN_FIELDS}
        if renewed:
            return json.dumps(known, indent=2).encode()
    return None


def _is_renewal(old: Any, new: Any) -> bool:
    match old, new:
        case {"type": "oauth", "expires": int(before)}, {
            "access": str(access),
            "refresh": str(),
            "expires": int(after),
        }:
            return after > before and not access.startswith(("!", "$"))  # these would be run or expanded
    return False
