"""What a dead engine leaves behind."""

import subprocess
import sys

from quarterdeck.store import schema
from quarterdeck.store.tables.log import ProcessRow
from quarterdeck.system.processes import STARTER, ProcessId, identify, is_running
from tests.soak.fork_server import next_format
from tests.support.engine import until

# Starts a `git` and another child, puts neither on record, and dies.
ENGINE = """
import subprocess, sys
from quarterdeck.system.processes import OWN_MARK, marked
options = dict(env=marked({"PATH": "/usr/bin:/bin"})[0], start_new_session=True, stdout=subprocess.DEVNULL)
child = subprocess.Popen(["sleep", "600"], **options)
subprocess.Popen(["git", "-c", "alias.slow=!" + sys.argv[1], "slow"], **options)
print(OWN_MARK, child.pid)
"""


async def record(deck, *processes):
    rows = [ProcessRow(pid=each.pid, started=each.started, mark=each.mark) for each in processes]
    await deck.engine.store.write(lambda tx: tx.add_all(rows))


async def test_a_dead_engines_git_may_finish_and_its_unrecorded_children_are_ended(deck, tmp_path):
    script = f"touch {tmp_path}/began; sleep 1; touch {tmp_path}/finished"
    output = subprocess.run([sys.executable, "-c", ENGINE, script], stdout=subprocess.PIPE, text=True, check=True)
    mark, pid = output.stdout.split()
    child = identify(int(pid))
    await until((tmp_path / "began").exists)
    await record(deck, ProcessId(0, -1, mark))
    await deck.engine.core.children.take_over()
    assert (tmp_path / "finished").exists()
    assert not is_running(child)


async def test_a_copy_of_a_folder_that_is_in_use_ends_none_of_its_processes(deck):
    with subprocess.Popen(["sleep", "600"]) as engine, subprocess.Popen(["sleep", "600"]) as agent:
        try:
            await record(deck, identify(engine.pid, STARTER + "OTHER"), identify(agent.pid))
            await deck.engine.core.children.take_over()
            assert (engine.poll(), agent.poll()) == (None, None)
        finally:
            engine.kill()
            agent.kill()


async def test_a_migration_that_rebuilds_tables_keeps_the_rows_that_refer_to_them(deck, tmp_path, monkeypatch):
    await deck.add_project()
    coordinator = await deck.say("Remember me")
    await deck.stop()
    for name, value in zip(("MIGRATIONS", "FORMAT"), next_format(tmp_path), strict=True):
        monkeypatch.setattr(schema, name, value)
    await deck.start()
    assert (tmp_path / "migrating").exists()
    assert [entry.text for entry in await deck.entries(coordinator)] == ["Remember me", "OK"]
    assert await deck.engine.store.write(lambda tx: tx.sql("PRAGMA foreign_keys").fetchone()) == (1,)
