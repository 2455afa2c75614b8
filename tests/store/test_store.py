import sqlite3
from contextlib import closing

import pytest
from alembic.command import upgrade
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.projects import Repository
from quarterdeck.maintenance.backups import DATABASE_NAME
from quarterdeck.store import schema
from quarterdeck.store.store import Store
from quarterdeck.store.tables.projects import ProjectRow
from tests.support.engine import refused


def project(name):
    return ProjectRow(name=name, repositories=[Repository(name=name, path=f"/{name}", base="main")])


def shape(path):
    with closing(sqlite3.connect(path)) as database:
        tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        pragmas = ("table_info", "foreign_key_list")
        found = {
            (name, pragma): {row[1:] for row in database.execute(f"PRAGMA {pragma}({name})")}
            for name in tables
            for pragma in pragmas
        }
        rest = "SELECT sql FROM sqlite_master WHERE type != 'table' OR sql LIKE '%VIRTUAL%'"
        counting = "SELECT name FROM sqlite_master WHERE sql LIKE '%AUTOINCREMENT%'"
        return found, set(database.execute(rest)), set(database.execute(counting))


async def test_the_migrations_build_the_same_database_as_the_tables(tmp_path):
    await (await Store.open(tmp_path)).close()
    migrated = create_engine(f"sqlite:///{tmp_path / 'migrated.db'}")
    with migrated.begin() as connection:
        config = schema.alembic_config(connection)
        upgrade(config, "head")
    migrated.dispose()
    assert shape(tmp_path / "migrated.db") == shape(tmp_path / DATABASE_NAME)
    assert ScriptDirectory.from_config(config).get_current_head() == schema.FORMAT


async def test_a_newer_format_is_refused_and_left_alone(tmp_path):
    await (await Store.open(tmp_path)).close()
    with closing(sqlite3.connect(tmp_path / DATABASE_NAME)) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    before = (tmp_path / DATABASE_NAME).read_bytes()
    with refused("STORE_TOO_NEW"):
        await Store.open(tmp_path)
    assert (tmp_path / DATABASE_NAME).read_bytes() == before


async def test_a_damaged_database_is_named_and_never_replaced(tmp_path):
    (tmp_path / DATABASE_NAME).write_bytes(b"not a database" * 100)
    with refused("STORE_DAMAGED"):
        await Store.open(tmp_path)
    assert (tmp_path / DATABASE_NAME).read_bytes() == b"not a database" * 100


@pytest.fixture
async def store(tmp_path):
    store = await Store.open(tmp_path)
    yield store
    await store.close()


async def test_a_change_and_its_event_are_saved_together_or_not_at_all(store):
    def half(tx):
        tx.insert(project("lost"))
        raise KnownError("common.TITLE_EMPTY")

    heard = []
    store.bus.follow(heard.append)
    with refused("TITLE_EMPTY"):
        await store.write(half)
    await store.write(lambda tx: tx.insert(project("kept")))
    assert [row.name for row in await store.read(lambda tx: tx.all(ProjectRow))] == ["kept"]
    assert [(each.seq, each.type, each.data["project"]["name"]) for each in heard] == [(1, "project.changed", "kept")]
    assert await store.events(0, 10) == heard


async def test_a_full_disk_is_named_and_costs_nothing_that_was_acknowledged(store):
    await store.write(lambda tx: tx.insert(project("kept")))
    await store.write(lambda tx: tx.sql("PRAGMA max_page_count = 1").fetchall())
    with refused("DISK_FULL"):
        await store.write(lambda tx: tx.insert(project("x" * 100_000)))
    await store.write(lambda tx: tx.sql("PRAGMA max_page_count = 100000").fetchall())
    await store.write(lambda tx: tx.insert(project("later")))
    assert {row.name for row in await store.read(lambda tx: tx.all(ProjectRow))} == {"kept", "later"}
