"""What a released format stored opens, whole, in today's."""

import sqlite3
from contextlib import closing

import pytest

from quarterdeck.api.methods.conversations import GetDraft
from quarterdeck.api.methods.search import Search
from quarterdeck.api.methods.tasks import ListTasks
from quarterdeck.maintenance.backups import DATABASE_NAME
from quarterdeck.store.cards import views
from quarterdeck.store.columns import Row
from quarterdeck.store.tables import all_tables
from tests.store.write_format import FORMATS, sample_of_today


def load(path, text):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(f"BEGIN; {text} COMMIT;")
        return counts(database)


def counts(database):
    names = {name for (name,) in database.execute("SELECT name FROM sqlite_master")} & all_tables().tables.keys()
    return {name: database.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in names}


async def test_todays_format_has_a_sample_with_every_table_filled(deck, tmp_path_factory):
    sample = await sample_of_today(tmp_path_factory.mktemp("sample"))
    filled = load(":memory:", sample)
    assert {name for name, count in filled.items() if count} == all_tables().tables.keys()
    await assert_opens_whole(deck, sample)


@pytest.mark.parametrize("sample", sorted(FORMATS.glob("*.sql")), ids=lambda path: path.stem)
async def test_a_stored_format_opens_whole(deck, sample):
    await assert_opens_whole(deck, sample.read_text(encoding="utf-8"))


async def test_the_second_format_keeps_findings_verdicts_and_checkpoints(deck):
    await open_sample(deck, (FORMATS / "0002.sql").read_text(encoding="utf-8"))
    _, login = await deck.call(ListTasks(project="shop"))
    assert "stray_files" in {finding.kind for finding in login.findings}
    assert (login.verdict.text, login.review.text) == ("It leaves a backup file.", "It reads well.")
    assert login.turns == [1]


async def test_cached_cards_are_built_again_after_a_migration(deck):
    stale = """UPDATE cards SET view = json_set(view, '$.title', 'Stale');"""
    await open_sample(deck, (FORMATS / "0001.sql").read_text(encoding="utf-8") + stale)
    cards = await deck.engine.store.read(views)
    assert len(cards) == 3 and "Stale" not in {card.title for card in cards}


async def open_sample(deck, sample):
    await deck.stop()
    deck.home = deck.folder / "earlier"
    deck.home.mkdir()
    stored = load(deck.home / DATABASE_NAME, sample)
    await deck.start()
    return stored


async def assert_opens_whole(deck, sample):
    stored = await open_sample(deck, sample)
    tables = [table for table in Row.__subclasses__() if table.__tablename__ in stored.keys() - {"processes"}]
    for table in tables:  # loading a row reads every record in it
        assert len(await deck.engine.store.read(lambda tx, table=table: tx.all(table))) >= stored[table.__tablename__]
    project = await deck.project()
    assert (project.rules.coordinator_name, project.repositories[0].check) == ("Bosun", "true")
    tasks = await deck.call(ListTasks(project="shop"))
    assert [(task.title, task.state, task.check.passed) for task in tasks] == [
        ("Cart", "merged", True),
        ("登录页", "finished", True),
    ]
    entries = await deck.entries(project.coordinator)
    assert entries[0].text == "请修复login页面的登录问题" and {"plan", "tool", "agent", "wake"} <= {
        each.role for each in entries
    }
    assert (await deck.entries(tasks[1].conversation, "request"))[0].request.answer == "allow"
    assert [hit.position for hit in await deck.call(Search(text="登录问题"))] == [0]
    assert await deck.call(GetDraft(place=project.coordinator)) == "Half a thought"
