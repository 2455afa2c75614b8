"""Tells whether the database is whole, without changing it. Needs no engine."""

import sqlite3
from contextlib import closing
from pathlib import Path

from quarterdeck.domain.errors import KnownError


def create_if_missing(path: Path) -> None:
    """SQLite makes the file empty at first. After a crash just then, it would pass for one that was emptied."""
    if path.exists():
        return
    draft = path.with_suffix(".new")
    with closing(sqlite3.connect(draft)) as database:
        database.execute("PRAGMA journal_mode = WAL")
    path.with_name(f"{path.name}-wal").unlink(missing_ok=True)  # of a database that was moved away
    draft.replace(path)


def require_not_emptied(path: Path) -> None:
    """SQLite would take an empty file for a new database, and delete the write-ahead log beside it."""
    being_created = path.with_name(f"{path.name}-journal").exists()
    if path.is_file() and not path.stat().st_size and not being_created:
        raise KnownError("system.STORE_DAMAGED", path=path)


def require_whole(path: Path) -> None:
    """Reads every page, so it finds damage that the engine has not met yet."""
    require_not_emptied(path)
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            verdict = database.execute("PRAGMA integrity_check(1)").fetchone()[0]
    except sqlite3.Error as error:
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise KnownError("system.STORE_UNREADABLE", path=path, cause=error) from error
        verdict = str(error)
    if verdict != "ok":
        raise KnownError("store.STORE_DAMAGED", path=path, cause=verdict.splitlines()[-1])
