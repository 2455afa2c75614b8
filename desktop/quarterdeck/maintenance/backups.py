"""A data folder's contents as one zip file. Needs no engine, since a damaged store is when it is wanted most."""

import json
import shutil
import sqlite3
import tempfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from quarterdeck.domain.errors import KnownError
from quarterdeck.system.atomic import move_into_place
from quarterdeck.system.keyring_entries import read_entry

DATABASE_NAME = "quarterdeck.db"
LOCK_NAME = "engine.lock"
# Worktrees and clones are left out: their commits are in the repositories.
_KEPT = ("conversations", "attachments", "memory", "settings.json", DATABASE_NAME)


def copy_database(source: Path, target: Path) -> None:
    """A consistent copy, even while the engine writes."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(source)) as reader, closing(sqlite3.connect(target)) as writer:
        reader.backup(writer)


def back_up(
    home: Path, target: Path | None = None, on_keys_left_out: Callable[[str], object] = lambda agent: None
) -> Path:
    if not (home / DATABASE_NAME).is_file():
        raise KnownError("backups.NOTHING_TO_BACK_UP", folder=home)
    if target is None or target.is_dir():
        target = (target or home / "backups") / f"quarterdeck-{time.strftime('%Y%m%d-%H%M%S')}.zip"
    if target.exists():
        raise KnownError("backups.BACKUP_EXISTS", path=target)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            database = Path(scratch, DATABASE_NAME)
            draft = Path(scratch, "draft.zip")
            copy_database(home / DATABASE_NAME, database)  # first, so that every file it refers to is already there
            _check_database(database, home / DATABASE_NAME)
            for agent in _put_keys_back(database):
                on_keys_left_out(agent)
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
                archive.write(database, DATABASE_NAME)
                for path in _files(home):
                    with suppress(FileNotFoundError):  # git's lock files come and go
                        archive.write(path, path.relative_to(home))
            draft.chmod(0o600)  # it holds every conversation, and the keys given to agents
            move_into_place(draft, target)
    except (OSError, sqlite3.Error) as error:
        raise KnownError("backups.BACKUP_FAILED", path=target, cause=error) from error
    return target


def restore(home: Path, source: Path) -> Path:
    """Returns the folder that now holds what was there before."""
    try:
        with FileLock(home / LOCK_NAME, timeout=0, mode=0o600), tempfile.TemporaryDirectory(dir=home) as scratch:
            _unpack(source, Path(scratch))
            (home / "backups").mkdir(exist_ok=True)
            aside = Path(tempfile.mkdtemp(prefix=time.strftime("before-restore-%Y%m%d-"), dir=home / "backups"))
            for name in (f"{DATABASE_NAME}-wal", f"{DATABASE_NAME}-shm", *_KEPT):
                if source.suffix != ".db" or name.startswith(DATABASE_NAME):
                    _swap(home / name, Path(scratch, name), aside / name)
            return aside
    except Timeout:
        raise KnownError("backups.ENGINE_RUNNING") from None
    except OSError as error:
        raise KnownError("backups.RESTORE_FAILED", path=source, cause=error.strerror or error) from error


def _put_keys_back(copy: Path) -> list[str]:
    """A backup must work on a machine with another keyring. Returns the agents whose keys could not be read."""
    left_out = []
    with closing(sqlite3.connect(copy)) as database, database:
        database.row_factory = sqlite3.Row
        for agent in map(dict, database.execute("SELECT * FROM agents").fetchall()):
            if not (entry := agent.get("keyring_entry")):  # the first format has no such column
                continue
            if (keys := read_entry(entry)) is None:
                left_out.append(agent["name"])
                continue
            env = json.dumps(json.loads(agent["env"]) | json.loads(keys))
            database.execute("UPDATE agents SET env = ?, keyring_entry = NULL WHERE name = ?", (env, agent["name"]))
    return left_out


def _files(home: Path) -> Iterator[Path]:
    """Git's objects are listed after its refs have been read, so that no ref points at a missing object."""
    for objects in (False, True):
        for name in _KEPT[:-1]:
            for path in [home / name, *(home / name).rglob("*")]:
                if ("objects" in path.relative_to(home).parts) == objects and path.exists() and not path.is_symlink():
                    yield path


def _unpack(source: Path, into: Path) -> None:
    try:
        if source.suffix == ".db":  # the copy that is made before an upgrade
            shutil.copyfile(source, into / DATABASE_NAME)
        else:
            with zipfile.ZipFile(source) as archive:
                archive.extractall(into, [name for name in archive.namelist() if name.partition("/")[0] in _KEPT])
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise KnownError("backups.NOT_A_BACKUP", path=source, cause=error) from error
    _check_database(into / DATABASE_NAME, source)


def _check_database(path: Path, shown: Path) -> None:
    try:
        with closing(sqlite3.connect(path)) as database:
            database.execute("SELECT version_num FROM alembic_version")
            verdict = database.execute("PRAGMA quick_check(1)").fetchone()[0]
    except sqlite3.Error as error:
        verdict = str(error)
    if verdict != "ok":
        raise KnownError("backups.NOT_A_BACKUP", path=shown, cause=verdict)


def _swap(current: Path, restored: Path, aside: Path) -> None:
    if current.exists():
        current.rename(aside)
    if restored.exists():
        restored.rename(current)
