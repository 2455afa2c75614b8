"""The memory's files on disk. Everything here blocks, so it runs on a thread."""

import hashlib
import os
import re
import stat
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.limits import KB, MEMORY_FILE_BYTES
from quarterdeck.domain.memory import USUAL_FILES, MemoryFile, MemoryText
from quarterdeck.system.atomic import write_atomically
from quarterdeck.system.decoding import decode_text
from quarterdeck.text.pasted import unquoted

NO_FILE = ""  # the version of a file that does not exist

_SUFFIXES = (".md", ".markdown", ".txt")
_NAME_BYTES = 200
_UNPORTABLE = re.compile(r'[<>:"|?*]')


@dataclass(frozen=True)
class Found:
    """A file in the memory's folder, with its content if that can be read."""

    file: MemoryFile
    content: MemoryText | None  # None when `file.problem` says why


def version_of(data: bytes) -> str:
    """Git's name for these bytes, so that any earlier version can be fetched by it."""
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest()


def checked_path(folder: Path, named: str) -> str:
    """The file that `named` means, relative to `folder` and certain to be inside it."""
    text = unquoted(named).replace("\\", "/")
    parts = [part for part in text.split("/") if part not in ("", ".")]
    if text.startswith(("/", "~/")) or PureWindowsPath(text).drive or ".." in parts:
        raise KnownError("memory.PATH_OUTSIDE", path=named)
    if not parts or not all(map(_is_name, parts)) or len(text.encode()) > _NAME_BYTES:
        raise KnownError("memory.PATH_INVALID", path=ascii(named)[1:-1][:80] if not named.isprintable() else named[:80])
    if not parts[-1].lower().endswith(_SUFFIXES):
        if re.search(r"\.[A-Za-z]{1,4}$", parts[-1]):
            raise KnownError("memory.NOT_MARKDOWN", path=named)
        parts[-1] += ".md"
    place = folder
    for part in parts:
        place /= _as_spelt_on_disk(place, part)
        if place.is_symlink():
            raise KnownError("memory.PATH_IS_LINK", path=named)
    path = place.relative_to(folder).as_posix()
    if _UNPORTABLE.search(path) and not place.exists():  # it could not be checked out on every machine
        raise KnownError("memory.PATH_INVALID", path=named)
    return path


def checked_text(path: str, text: str) -> str:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if re.search("[\0\ud800-\udfff]", text):
        raise KnownError("common.NOT_TEXT", name=path)
    _check_size(path, len(text.encode()))
    return text


def read(folder: Path, path: str) -> MemoryText | None:
    file = folder / path
    try:
        facts = file.lstat()
        if not stat.S_ISREG(facts.st_mode):
            raise KnownError("memory.PATH_IS_LINK" if file.is_symlink() else "memory.NOT_A_FILE", path=path)
        _check_size(path, facts.st_size)
        data = file.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise KnownError("memory.FILE_FAILED", path=path, cause=error.strerror) from error
    return MemoryText(path=path, text=decode_text(data, path), version=version_of(data))


def save(folder: Path, path: str, text: str | None) -> None:
    """Whole or not at all. `None` removes the file."""
    file = folder / path
    try:
        if text is None:
            file.unlink(missing_ok=True)
            return
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, text.encode(), draft_folder=folder / ".git")  # a draft must never be committed
    except OSError as error:
        raise KnownError("memory.FILE_FAILED", path=path, cause=error.strerror) from error


def scan(folder: Path) -> list[Found]:
    """Every file, the usual ones first."""
    found = []
    for path in sorted(_paths(folder), key=_order):
        try:
            facts = (folder / path).lstat()
        except OSError:
            continue  # an editor is replacing it
        file = MemoryFile(path=path, size=facts.st_size, changed_at=facts.st_mtime)
        try:
            found.append(Found(file, read(folder, path)))
        except KnownError as error:
            file.problem = Phrase.from_error(error)
            found.append(Found(file, None))
    return found


def read_all(folder: Path) -> list[MemoryText]:
    return [each.content for each in scan(folder) if each.content]


def is_memory_file(path: str) -> bool:
    return path.lower().endswith(_SUFFIXES) and all(map(_is_name, path.split("/")))


def _paths(folder: Path) -> Iterator[str]:
    for place, folders, names in os.walk(folder):
        folders[:] = filter(_is_name, folders)
        yield from filter(is_memory_file, (Path(place, name).relative_to(folder).as_posix() for name in names))


def _order(path: str) -> tuple[int, str]:
    name = path.casefold()
    return USUAL_FILES.index(name) if name in USUAL_FILES else len(USUAL_FILES), name


def _is_name(part: str) -> bool:
    """Hidden files are git's and editors'."""
    return not part.startswith((".", "~$")) and not any(unicodedata.category(each) in ("Cc", "Cs") for each in part)


def _as_spelt_on_disk(folder: Path, name: str) -> str:
    """Two names that differ only in case or composition are one file on macOS and Windows, so they are here too."""

    def folded(text: str) -> str:
        return unicodedata.normalize("NFC", text).casefold()

    names = os.listdir(folder) if folder.is_dir() else []
    return name if name in names else next((each for each in names if folded(each) == folded(name)), name)


def _check_size(path: str, size: int) -> None:
    if size > MEMORY_FILE_BYTES:
        raise KnownError("memory.FILE_TOO_LARGE", path=path, size=-(-size // KB), limit=MEMORY_FILE_BYTES // KB)
