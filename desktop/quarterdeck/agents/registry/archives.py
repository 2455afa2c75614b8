"""Unpacks somebody else's archive. Nothing is written outside the folder, and no link leads out of it."""

import lzma
import os
import shutil
import stat
import tarfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.limits import KB, MB

TAR_ENDINGS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz")
UNPACKED_BYTES = 4096 * MB
_SMALLEST_ENTRY = 16 * KB  # what each counts for, so that their number is limited too
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError)


def inner_path(name: str) -> PurePosixPath | None:
    """None if it could lead out of a folder, on any system."""
    path = PurePosixPath(name.replace("\\", "/"))
    climbs = any(part.rstrip(". ") == "" for part in path.parts)  # Windows ignores spaces after ".."
    return None if path.is_absolute() or climbs or ":" in name else path


def unpack(archive: Path, folder: Path, *, zipped: bool) -> None:
    """`folder` is new. After a failure the caller deletes it."""
    writer = _Writer(folder)
    try:
        if zipped:
            _read_zip(archive, writer)
        else:
            _read_tar(archive, writer)
        writer.make_links()
    except _DAMAGE as error:
        raise KnownError("registry.ARCHIVE_DAMAGED", cause=" ".join(str(error).split())[:200]) from error


class _Writer:
    """Makes links last, so that no file is written through one."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._links: list[tuple[str, str]] = []
        self._size = 0

    def place(self, name: str, size: int = 0) -> Path:
        path = inner_path(name)
        if path is None:
            raise _escapes(name)
        self._size += max(size, _SMALLEST_ENTRY)
        if self._size > UNPACKED_BYTES:
            raise KnownError("registry.ARCHIVE_TOO_LARGE", limit=UNPACKED_BYTES // MB)
        return self._folder / path

    def folder(self, name: str) -> None:
        self.place(name).mkdir(parents=True, exist_ok=True)

    def file(self, name: str, content: IO[bytes], size: int, mode: int) -> None:
        path = self.place(name, size)
        path.parent.mkdir(parents=True, exist_ok=True)
        with content, path.open("wb") as output:
            shutil.copyfileobj(content, output)
        path.chmod(0o755 if mode & stat.S_IXUSR else 0o644)

    def link(self, name: str, target: str) -> None:
        self._links.append((name, target))

    def make_links(self) -> None:
        for name, target in self._links:
            path = self.place(name)
            self._require_inside(name, path.parent)
            self._require_inside(name, path.parent / target)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(target)
        for name, _ in self._links:  # a later link may have changed where an earlier one leads
            self._require_inside(name, self.place(name))

    def _require_inside(self, name: str, path: Path) -> None:
        if not Path(os.path.realpath(path)).is_relative_to(self._folder):
            raise _escapes(name)


def _read_zip(archive: Path, writer: _Writer) -> None:
    with zipfile.ZipFile(archive) as opened:
        for member in opened.infolist():
            mode = member.external_attr >> 16
            if member.is_dir():
                writer.folder(member.filename)
            elif stat.S_ISLNK(mode):
                with opened.open(member) as content:
                    writer.link(member.filename, os.fsdecode(content.read(4 * KB)))
            else:
                with opened.open(member) as content:
                    writer.file(member.filename, content, member.file_size, mode)


def _read_tar(archive: Path, writer: _Writer) -> None:
    with tarfile.open(archive) as opened:
        for member in opened:
            if member.isdir():
                writer.folder(member.name)
            elif member.issym():
                writer.link(member.name, member.linkname)
            elif member.islnk():
                original = writer.place(member.linkname)
                with original.open("rb") as copied:
                    writer.file(member.name, copied, original.stat().st_size, member.mode)
            elif content := opened.extractfile(member):
                writer.file(member.name, content, member.size, member.mode)
            else:  # a device or a pipe
                raise _escapes(member.name)


def _escapes(name: str) -> KnownError:
    return KnownError("registry.ARCHIVE_ESCAPES", name=ascii(name[:200]))
