"""The database. Every change is one transaction on one thread: the facts, and their entries in the event log."""

import asyncio
import errno
import logging
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Self, TypeVar

from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.exc import DBAPIError

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import Logged
from quarterdeck.domain.limits import MB
from quarterdeck.maintenance.backups import DATABASE_NAME
from quarterdeck.maintenance.integrity import create_if_missing, require_not_emptied
from quarterdeck.store import event_log, receipts, schema
from quarterdeck.store.announcements import Announcement, read_off
from quarterdeck.store.bus import Bus
from quarterdeck.store.cards import announce_changes, build_missing_cards
from quarterdeck.store.transaction import Tx
from quarterdeck.system.shortages import probe

T = TypeVar("T")

_LOCK_WAIT_SECONDS = 20
_WAL_BYTES = 8 * MB  # what it shrinks to after a large transaction
_PASSING_FAULTS = {"STORE_LOCKED", "DISK_FULL"}
_SUBJECT = """
    SELECT c.project, c.kind, t.evidence IS NULL AND t.reviews IS NULL AND t.phase IN ('queued', 'working', 'checking')
    FROM conversations AS c LEFT JOIN tasks AS t ON t.conversation = c.id WHERE c.id = ?
"""

log = logging.getLogger(__name__)


class Store:
    """Runs reads and writes on the database's threads, and publishes what each write changed."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.bus = Bus()
        self._path = home / DATABASE_NAME
        self._loop = asyncio.get_running_loop()
        self._reading = _connect(self._path)
        self._writing = self._reading.execution_options(begin="BEGIN IMMEDIATE")  # shares the compiled statements
        self._writer = ThreadPoolExecutor(1, "store-write")
        self._readers = ThreadPoolExecutor(3, "store-read")

    @classmethod
    async def open(cls, home: Path) -> Self:
        store = cls(home)
        try:
            await store._loop.run_in_executor(store._writer, store._prepare)
        except BaseException:
            await store.close()
            raise
        return store

    async def close(self) -> None:
        for threads in (self._writer, self._readers):
            await asyncio.to_thread(threads.shutdown)
        self._reading.dispose()

    async def read(self, query: Callable[[Tx], T]) -> T:
        """`query` sees one consistent state and never waits for a writer."""
        return await self._loop.run_in_executor(self._readers, self._read, query)

    async def write(self, change: Callable[[Tx], T]) -> T:
        """Changes run one at a time, in the order asked, and are made even if the caller is cancelled."""
        return await asyncio.shield(self._loop.run_in_executor(self._writer, self._write, change, receipts.pending()))

    async def write_eventually(self, change: Callable[[Tx], T]) -> T:
        """For facts that nobody could send again: outlasts a full disk and another program's lock."""
        while True:
            try:
                return await self.write(change)
            except KnownError as error:
                if error.code not in _PASSING_FAULTS:
                    raise
                log.warning("Will try again: %s", error.in_english())
            await asyncio.sleep(1)

    async def events(self, after: int, limit: int) -> list[Logged]:
        return await self.read(lambda tx: event_log.page(tx, after, limit))

    def _prepare(self) -> None:
        require_not_emptied(self._path)
        with _explained(self._path):
            create_if_missing(self._path)
            schema.prepare(self._writing, self._path)
        self._write(build_missing_cards)

    def _read(self, query: Callable[[Tx], T]) -> T:
        with _explained(self._path), Tx(self._reading, self.home) as tx:
            tx.autoflush = False
            return query(tx)

    def _write(self, change: Callable[[Tx], T], receipt: receipts.PendingReceipt | None = None) -> T:
        with _explained(self._path), Tx(self._writing, self.home) as tx:
            result = change(tx)
            announce_changes(tx)
            logged = [event_log.append(tx, each) for each in tx.events]
            announcements = _announcements(tx)
            if receipt:
                receipt.record(tx, result)
            tx.commit()
        self._loop.call_soon_threadsafe(self._announce, tx, logged, announcements)
        return result

    def _announce(self, tx: Tx, logged: list[Logged], announcements: list[Announcement]) -> None:
        for callback in tx.callbacks:
            try:
                callback()
            except Exception:
                log.exception("A step after a commit failed")
        for signal in tx.signals:
            self.bus.signal(signal)
        for announced, entry in zip(tx.events, logged, strict=True):
            self.bus.publish(announced, entry)
        for announcement in announcements:
            self.bus.announce(announcement)


@event.listens_for(Tx, "before_flush")
def _note_touched(tx: Tx, *_: object) -> None:
    changed = (row for row in tx.dirty if tx.is_modified(row))
    tx.touched.update((id(row), row) for row in (*tx.new, *changed, *tx.deleted))


@event.listens_for(Tx, "before_flush")
def _note_what_happened(tx: Tx, *_: object) -> None:
    deleted = tx.deleted
    for row in (*tx.new, *tx.dirty, *deleted):
        tx.happened.update(dict.fromkeys(read_off(row, deleted=row in deleted)))


def _announcements(tx: Tx) -> list[Announcement]:
    announcements = []
    for announcement, conversation in tx.happened:
        if found := tx.sql(_SUBJECT, conversation).fetchone():
            project, kind, precedes_result = found
            announcements.append(announcement(conversation, project, kind, bool(precedes_result)))
    return announcements


@event.listens_for(Tx, "loaded_as_persistent")
def _keep_loaded(tx: Tx, row: object) -> None:
    tx.loaded.append(row)


def _connect(path: Path) -> Engine:
    url = URL.create("sqlite", database=str(path))
    database = create_engine(url, connect_args={"timeout": _LOCK_WAIT_SECONDS}, hide_parameters=True)

    @event.listens_for(database, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.isolation_level = None  # we say when a transaction begins, DDL included
        for pragma in (
            "journal_mode = WAL",
            "synchronous = FULL",
            "fullfsync = ON",  # on macOS a plain fsync leaves the data in the drive's cache
            "foreign_keys = ON",
            f"journal_size_limit = {_WAL_BYTES}",
        ):
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(database, "begin")
    def start(connection: Connection) -> None:
        connection.exec_driver_sql(connection.get_execution_options().get("begin", "BEGIN"))

    return database


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (DBAPIError, sqlite3.Error) as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        match getattr(cause, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_BUSY:
                raise KnownError("store.STORE_LOCKED", path=path) from error
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                raise KnownError("store.DISK_FULL", path=path.parent, cause=cause) from error
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                raise KnownError("store.STORE_DAMAGED", path=path, cause=cause) from error
            case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY:
                raise probe(path.parent) or KnownError("store.STORE_UNWRITABLE", path=path, cause=cause) from error
        raise
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise KnownError("store.DISK_FULL", path=path.parent, cause=error.strerror) from error
        raise
