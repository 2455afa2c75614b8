"""Brings the database file to today's format. Alembic is loaded only when the file is behind."""

import sqlite3
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, Engine

from quarterdeck.domain.errors import KnownError
from quarterdeck.maintenance.backups import copy_database
from quarterdeck.store.tables import all_tables
from quarterdeck.system.requirements import sqlite_fault

if TYPE_CHECKING:
    from alembic.config import Config

FORMAT = "0002"  # the latest migration
MIGRATIONS = Path(__file__).with_name("migrations")


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def prepare(database: Engine, path: Path) -> None:
    """One transaction, so a crash half-way leaves the earlier format whole."""
    if fault := sqlite_fault():
        raise KnownError("store.SQLITE_TOO_OLD", found=sqlite3.sqlite_version, cause=fault)
    with database.connect() as connection:
        # Changing a table means copying it and dropping the old one. With foreign keys on, the drop would cascade to
        # every row that refers to it, and SQLite lets them be switched off only outside a transaction.
        driver = connection.connection.driver_connection
        assert driver is not None
        driver.execute("PRAGMA foreign_keys = OFF")
        try:
            _bring_up_to_date(connection, path)
        finally:
            driver.execute("PRAGMA foreign_keys = ON")


def _bring_up_to_date(connection: Connection, path: Path) -> None:
    tables = all_tables()
    with connection.begin():
        names = set(connection.exec_driver_sql("SELECT name FROM sqlite_master").scalars())
        if not names:
            tables.create_all(connection, checkfirst=False)
            connection.exec_driver_sql("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)")
            connection.exec_driver_sql("INSERT INTO alembic_version VALUES (?)", (FORMAT,))
            return
        if "alembic_version" not in names:
            raise KnownError("store.STORE_DAMAGED", path=path, cause="no format version")
        found = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar_one()
        if found > FORMAT:
            raise KnownError("store.STORE_TOO_NEW", path=path, found=found, known=FORMAT)
        if found < FORMAT:
            from alembic.command import upgrade

            copy_database(path, path.with_name("backups") / f"before-upgrade-from-{found}.db")
            upgrade(alembic_config(connection), "head")
            connection.exec_driver_sql("DELETE FROM cards")  # a cache, which the store fills again as it opens
            if broken := connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                raise KnownError("store.STORE_DAMAGED", path=path, cause=f"a row of {broken[0]} refers to nothing")
