"""Writes `formats/<today's format>.sql`, a store with every table filled: `python -m tests.store.write_format`.

A new table gets a row in `fill`. Run this once, when a format is released.
A released format's file is never written again.
"""

import asyncio
import shlex
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from quarterdeck.api.methods import conversations, library, requests, tasks
from quarterdeck.domain.base import Phrase
from quarterdeck.domain.memory import Writer
from quarterdeck.domain.roles import Role
from quarterdeck.domain.triggers import ScheduleSource
from quarterdeck.domain.verdicts import Review, Verdict
from quarterdeck.maintenance.backups import DATABASE_NAME
from quarterdeck.store.schema import FORMAT
from quarterdeck.store.tables import memory, pulls, triggers, usage
from quarterdeck.store.tables.tasks import TaskRow
from tests.support.engine import Deck

FORMATS = Path(__file__).with_name("formats")
TASKS = [{"title": "Cart", "brief": "Write the cart", "key": "cart"}, {"title": "登录页", "brief": "Write the login"}]
SCRIPT = [
    {
        "when": "请修复",
        "coordinator": True,
        "times": 1,
        "steps": [{"plan": ["Split it"]}, {"mcp": "start_tasks", "arguments": {"tasks": TASKS}}, {"say": "Started."}],
    },
    {"when": "the cart", "steps": [{"think": "Easy."}, {"write": "cart.py", "text": "x"}, {"usage": 9, "cost": 0.5}]},
    {"when": "the login", "steps": [{"ask": "Run make", "command": "make"}, {"write": "login.py.bak", "text": "y"}]},
]


async def fill(deck):
    deck.agent.script(SCRIPT)
    project = await deck.add_project(check="true", coordinator_name="Bosun", max_workers=1)
    lead = await deck.say("请修复login页面的登录问题")
    await deck.settle()
    [request] = await deck.call(requests.Inbox())
    await deck.call(requests.Answer(request=request.id, option="allow", always=True))
    await deck.settle()
    await deck.call(tasks.MergeTask(project="shop", task="T1"))
    second = await deck.call(tasks.GetTask(project="shop", task="T2"))
    await deck.call(library.SaveRole(role=Role(name="Poet", prompt_prefix="Rhyme.")))
    await deck.call(library.SaveToolServer(name="docs", command=["docs-server"], secrets={"KEY": "not-a-key"}))
    await deck.call(conversations.SaveDraft(place=lead, text="Half a thought"))
    await deck.settle()
    await deck.engine.search.catch_up()

    def add_the_rest(tx):
        owner, source = {"project": project.id}, ScheduleSource(when="0 9 * * *", zone="UTC")
        proposed = {"path": "risks.md", "text": "Tides.", "version": "", "patch": "+Tides.", "at": tx.now}
        tx.add(memory.ProposalRow(**owner, **proposed, conversation=lead, writer=Writer(kind="worker", task="T2")))
        tx.merge(memory.SeenRow(conversation=lead, path="risks.md", version=""))
        tx.merge(usage.AllowanceRow(**owner, day="2026-01-01", granted={"max_daily_cost": 1.5}))
        login = tx.get(TaskRow, second.conversation)
        login.verdict = Verdict(ready=False, text="It leaves a backup file.", commit=login.head)
        login.review = Review(ready=True, text="It reads well.", commit=login.head, agent="scripted", task="T3")
        tx.add(pulls.PullRow(conversation=second.conversation))
        tx.insert(
            triggers.TriggerRow(**owner, id="t1", name="Morning", instruction="Look", source=source, state="paused")
        )
        tx.add(triggers.FiringRow(trigger="t1", key="1", at=tx.now, title=Phrase.of("lanes.queued")))

    await deck.engine.store.write(add_the_rest)


def dump(database):
    """Not `iterdump`, which cannot recreate a full-text index."""
    objects = database.execute("SELECT type, name, sql FROM sqlite_master WHERE sql NOT NULL ORDER BY rowid").fetchall()
    made_by_sqlite = ("search_index_", "sqlite_")
    yield from (f"{' '.join(sql.split())};" for _, name, sql in objects if not name.startswith(made_by_sqlite))
    for kind, name, _ in objects:
        if kind == "table" and name not in ("search_index", "sqlite_sequence"):
            values = " || ',' || ".join(f'quote("{row[1]}")' for row in database.execute(f"PRAGMA table_info({name})"))
            yield from (
                f"REPLACE INTO {name} VALUES ({row});" for (row,) in database.execute(f"SELECT {values} FROM {name}")
            )


async def sample_of_today(folder):
    deck = Deck(folder)
    (program := folder / "scripted-agent").write_text(f"#!/bin/sh\nexec {shlex.join(deck.agent.command())}\n")
    program.chmod(0o755)
    deck.agent.command = lambda: [str(program)]  # so that no path of this Python is stored
    await deck.start()
    try:
        await fill(deck)
    finally:
        await deck.stop()
    with closing(sqlite3.connect(deck.home / DATABASE_NAME)) as database:
        database.execute("INSERT INTO processes VALUES (2147483647, 1.0, '')")
        return "\n".join(dump(database)).replace(str(folder), "/example") + "\n"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        text = asyncio.run(sample_of_today(Path(scratch).resolve()))
    (FORMATS / f"{FORMAT}.sql").write_text(text, encoding="utf-8")
